"""Reports as text for the terminal. Plain strings, so that users' text is never read as markup."""

import textwrap
from collections.abc import Sequence
from itertools import groupby

import typer

from voxscreen.cli.terminal import printable
from voxscreen.results.measures import CHANNELS
from voxscreen.results.readings import CHANNEL_NAMES, Reading, cautions, readings, rounded
from voxscreen.results.report import ModelFacts, Report

_WIDTH = 88
_COLOURS = {"healthy": "green", "borderline": "yellow", "pathological": "red", "retake": "cyan"}
_LISTED = {
    "f0_hz": "F0 Hz",
    "jitter_local_pct": "Jitter %",
    "shimmer_local_pct": "Shimmer %",
    "hnr_db": "HNR dB",
    "cpps_db": "CPPS dB",
}
_LONGEST_NAME_COLUMN = 48


def in_full(recording: str, report: Report, facts: ModelFacts, sex: str) -> str:
    """One recording: the outcome, what to do differently, the scores, and each measure by its range."""
    headline = f"{printable(recording)}: {_outcome(report.outcome)}"
    if report.probability is not None:
        headline += f"\nProbability of pathology {report.probability:.2f}"
    # These thresholds are those of the voice alone.
    if report.scores.voice and not report.scores.egg:
        headline += (
            f" (healthy below {facts.healthy_below:.2f}, pathological from {facts.pathological_from:.2f})"
        )
    remarks = [f"{CHANNEL_NAMES[problem.channel]}: {problem.message}" for problem in report.problems]
    remarks += cautions(report)
    if report.subtype:
        remarks.append(report.subtype.message)
    blocks = [headline, *map(_paragraph, remarks), _scores(report), *_measures(report, facts, sex)]
    return "\n\n".join(filter(None, [*blocks, caveat(facts)]))


def caveat(facts: ModelFacts) -> str:
    return _paragraph(f"A screening aid, not a diagnosis. {facts.error_rates} Model {facts.version}.")


class Listing:
    """Many recordings, one line each, printed as they come."""

    def __init__(self, recordings: Sequence[str]) -> None:
        longest = max(len(printable(name)) for name in (*recordings, "Recording"))
        self._name_width = min(longest, _LONGEST_NAME_COLUMN)

    def header(self) -> str:
        cells = ["Recording".ljust(self._name_width), f"{'Outcome':12}", "Probability", *_LISTED.values()]
        return typer.style("  ".join([*cells, "Notes"]), bold=True)

    def line(self, recording: str, result: Report | str) -> str:
        name = printable(recording).ljust(self._name_width)
        if isinstance(result, str):
            return f"{name}  {_outcome('error', 12)}  {printable(result)}"
        measures = result.voice_measures or result.egg_measures
        unreliable = getattr(measures, "unreliable", ())
        values = [
            (_number(measure, getattr(measures, measure, None)) + "?" * (measure in unreliable)).rjust(
                len(title)
            )
            for measure, title in _LISTED.items()
        ]
        notes = [f"{problem.channel}: {problem.code}" for problem in result.problems]
        if result.subtype:
            notes.append(f"closer to {result.subtype.closer_to}")
        probability = _number("probability", result.probability).rjust(len("Probability"))
        return "  ".join(
            [name, _outcome(result.outcome, 12), probability, *values, "; ".join(notes)]
        ).rstrip()


def table(rows: Sequence[Sequence[str]], alignments: str) -> str:
    """Columns under a bold first row. `alignments` has a < or a > for each."""
    cells = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    header, *lines = (
        "  ".join(f"{cell:{side}{width}}" for cell, side, width in zip(row, alignments, widths, strict=True))
        for row in cells
    )
    return "\n".join([typer.style(header.rstrip(), bold=True), *map(str.rstrip, lines)])


def _scores(report: Report) -> str:
    rows = [
        [
            CHANNEL_NAMES[channel],
            *(
                f"{v:.2f}"
                for v in (score.probability, score.weight, score.glcm_probability, score.csd_probability)
            ),
        ]
        for channel in CHANNELS
        if (score := report.scores.of(channel))
    ]
    return (
        table([["Channel", "Probability", "Weight", "Co-occurrence", "CSD"], *rows], "<>>>>") if rows else ""
    )


def _measures(report: Report, facts: ModelFacts, sex: str) -> list[str]:
    heading = "Healthy range" if sex == "any" else f"Healthy range ({sex})"
    return [
        table([[f"{CHANNEL_NAMES[channel]} measure", "Value", "", heading, ""], *map(_row, own)], "<><<<")
        for channel, own in groupby(readings(report, facts, sex), lambda reading: reading.measure.channel)
    ]


def _row(reading: Reading) -> list[str]:
    outside = reading.position if reading.position in ("low", "high") else ""
    remark = "unreliable on this signal type" if reading.unreliable else outside or ""
    return [
        reading.measure.label,
        reading.value_text or "-",
        reading.measure.unit,
        reading.range_text,
        remark,
    ]


def _number(name: str, value: float | None) -> str:
    return "-" if value is None else rounded(name, value)


def _outcome(outcome: str, width: int = 0) -> str:
    return typer.style(outcome.ljust(width), fg=_COLOURS.get(outcome, "magenta"), bold=True)


def _paragraph(text: str) -> str:
    return textwrap.fill(printable(text), _WIDTH, break_on_hyphens=False)
