"""The progress report's PDF. This chooses its words, and progress.typ lays them out."""

from collections import Counter
from collections.abc import Sequence
from datetime import UTC, datetime, time
from pathlib import Path
from typing import Any

from voxscreen.clinic.trends import words
from voxscreen.data_manager.exports.statements import DISCLAIMER, VERDICTS
from voxscreen.data_manager.patients.schemas import Patient
from voxscreen.data_manager.printing.lettering import Lettering
from voxscreen.data_manager.printing.pages import day_text, moment_text, typeset
from voxscreen.data_manager.trends.plotting import Axis, plot
from voxscreen.data_manager.trends.schemas import Compared, Milestone, SideBySide, Trend, TrendPoint
from voxscreen.runtime.fields import now

_DAY_S = 86_400
_MOST_CHANGES_NAMED = 8


def _days(compared: Sequence[Compared]) -> str:
    return ", ".join(dict.fromkeys(day_text(each.recorded_at) for each in compared))


def _noon(milestone: Milestone) -> float:
    return datetime.combine(milestone.day, time(12), UTC).timestamp()


def _time_axis(points: Sequence[TrendPoint], milestones: Sequence[Milestone]) -> Axis:
    moments = [point.recorded_at.timestamp() for point in points] or [now().timestamp()]
    reach = words.NEAR_DAYS * _DAY_S
    near = [noon for noon in map(_noon, milestones) if moments[0] - reach <= noon <= moments[-1] + reach]
    return Axis.around(moments + near, 4 * _DAY_S, 0.04)


def _notes(trend: Trend) -> list[str]:
    changed = [point for point in trend.points if point.changes]
    named = [f"{day_text(each.recorded_at)}, {words.recorded_with(each.changes)}" for each in changed]
    more = f"; and {len(named) - _MOST_CHANGES_NAMED} earlier" if len(named) > _MOST_CHANGES_NAMED else ""
    counts = Counter(point.left_out for point in trend.points)
    left_out = [f"{counts[code]} because {why}" for code, why in words.LEFT_OUT.items() if counts[code]]
    latest = "; ".join(named[-_MOST_CHANGES_NAMED:])
    notes = {
        f"Only like is joined to like. Recorded differently: {latest}{more}.": named,
        f"Not compared: {'; '.join(left_out)}.": left_out,
        f"Only the latest {len(trend.points):,} assessments are shown.": trend.next_cursor,
    }
    return [note for note, applies in notes.items() if applies]


def _pair(pair: SideBySide, trend: Trend) -> dict[str, Any]:
    def figure(text: str | None) -> str:
        return text.replace("-", "−") if text else "–"

    sides = [point for point in trend.points if point.id in (pair.first.id, pair.second.id)]
    notes = [
        f"{moment_text(side.recorded_at)} is not in the trend: {words.LEFT_OUT[side.left_out]}."
        for side in sides
        if side.left_out
    ]
    if pair.differences:
        how = words.recorded_with(pair.differences)
        notes.append(
            f"Not alike: the later visit had {how}, which can move a value with no change in the voice."
        )
    return {
        "dates": [moment_text(side.recorded_at) for side in sides],
        "findings": [
            ("Automatic screening", *((side.outcome or side.status).capitalize() for side in sides)),
            ("Clinician's verdict", *(VERDICTS.get(side.verdict or "", "Not reviewed") for side in sides)),
        ],
        "measures": [
            (
                each.label,
                figure(each.first),
                figure(each.second),
                None if each.differences else figure(each.difference),
                each.unit,
            )
            for each in pair.measures
        ],
        "notes": [*notes, "A dash: not recorded, or undefined. In brackets: unreliable for this signal."],
    }


def progress_report(patient: Patient, trend: Trend, pair: SideBySide | None, charted: Sequence[str]) -> bytes:
    lettering = Lettering()
    points = [point for point in trend.points if point.values and not point.date_uncertain]
    axis = _time_axis(points, trend.milestones)
    measures = {
        each.name: each for each in trend.measures if any(each.name in point.values for point in points)
    }
    ticks = (axis.low + (axis.high - axis.low) * share for share in (0.1, 0.5, 0.9))
    period = f"{day_text(points[0].recorded_at)} to {day_text(points[-1].recorded_at)}" if points else "–"
    content = {
        "details": [
            ("Born", day_text(patient.birth_date)),
            ("Sex", patient.sex.capitalize()),
            ("Recorded", period),
            ("Visits", str(len({point.visit for point in points if point.visit}))),
        ],
        "headline": trend.headline,
        "tone": "possible" if trend.possible_worsening else trend.change or "",
        "reasons": [
            (each.sentence, f"({_days(each.latest_assessments)} against {_days(each.baseline_assessments)})")
            for each in trend.reasons
        ],
        "x_ticks": [(axis.place(tick), day_text(datetime.fromtimestamp(tick, UTC))) for tick in ticks],
        "charts": [plot(measures[name], points, trend, axis) for name in charted if name in measures],
        "notes": _notes(trend),
        "milestones": [
            {
                "number": str(number),
                "x": x if 0 <= (x := axis.place(_noon(each))) <= 1 else None,
                "day": day_text(each.day),
                "kind": words.MILESTONES[each.kind],
                "note": lettering.prepare(each.note),
                "baseline": words.BASELINES.get(each.baseline or "", ""),
            }
            for number, each in enumerate(trend.milestones, 1)
        ],
        "pair": pair and _pair(pair, trend),
        "disclaimer": DISCLAIMER,
        "references": [f"Patient {patient.id}", f"Printed {moment_text(now())}"],
    }
    return typeset(Path(__file__).with_name("progress.typ"), patient, content, lettering)
