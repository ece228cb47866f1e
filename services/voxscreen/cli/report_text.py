"""Reports as text for the terminal. Plain strings, so that users' text is never read as markup."""

import textwrap
from collections.abc import Sequence

import typer

from voxscreen.cli.terminal import printable
from voxscreen.measures import CHANNELS, MEASURES, MeasureName
from voxscreen.report import ModelFacts, Report

_WIDTH = 88
_CHANNEL_NAMES = {"voice": "Voice", "egg": "EGG"}
_COLOURS = {"healthy": "green", "borderline": "yellow", "pathological": "red", "retake": "cyan"}
_DECIMALS = {"voice_breaks": 0, "signal_type": 0, "cape_v_severity": 0, "f0_hz": 1, "hnr_db": 1, "cpps_db": 1}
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
    remarks = [f"{_CHANNEL_NAMES[problem.channel]}: {problem.message}" for problem in report.problems]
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
            _CHANNEL_NAMES[channel],
            *(
                f"{v:.2f}"
                for v in (score.probability, score.weight, score.glcm_probability, score.csd_probability)
            ),
        ]
        for channel in CHANNELS
        if (score := getattr(report.scores, channel))
    ]
    return (
        table([["Channel", "Probability", "Weight", "Co-occurrence", "CSD"], *rows], "<>>>>") if rows else ""
    )


def _measures(report: Report, facts: ModelFacts, sex: str) -> list[str]:
    heading = "Healthy range" if sex == "any" else f"Healthy range ({sex})"
    return [
        table(
            [
                [f"{_CHANNEL_NAMES[channel]} measure", "Value", "", heading, ""],
                *(
                    _measure_row(
                        name, getattr(measures, name.name), getattr(measures, "unreliable", ()), facts, sex
                    )
                    for name in MEASURES
                    if name.channel == channel
                ),
            ],
            "<><<<",
        )
        for channel, measures in zip(CHANNELS, (report.voice_measures, report.egg_measures), strict=True)
        if measures
    ]


def _measure_row(
    name: MeasureName, value: float | None, unreliable: Sequence[str], facts: ModelFacts, sex: str
) -> list[str]:
    by_sex = {r.sex: r for r in facts.reference_ranges if (r.channel, r.measure) == (name.channel, name.name)}
    limits = next((by_sex[key] for wanted in (sex, "any") for key in by_sex if key == wanted), None)
    remark = ""
    if name.name in unreliable:
        remark = "unreliable on this signal type"
    elif limits and value is not None:
        remark = "low" if value < limits.low else "high" if value > limits.high else ""
    span = f"{_number(name.name, limits.low)} to {_number(name.name, limits.high)}" if limits else ""
    return [name.label, _number(name.name, value), name.unit, span, remark]


def _number(name: str, value: float | None) -> str:
    return "-" if value is None else f"{value:.{_DECIMALS.get(name, 2)}f}"


def _outcome(outcome: str, width: int = 0) -> str:
    return typer.style(outcome.ljust(width), fg=_COLOURS.get(outcome, "magenta"), bold=True)


def _paragraph(text: str) -> str:
    return textwrap.fill(printable(text), _WIDTH, break_on_hyphens=False)
