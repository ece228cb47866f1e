"""Reports as text for the terminal. Plain strings, so that users' text is never read as markup."""

import textwrap
from collections.abc import Sequence
from itertools import groupby
from typing import TYPE_CHECKING

import typer

from voxscreen.cli.terminal import printable
from voxscreen.results import minors
from voxscreen.results.readings import CHANNEL_NAMES, Reading, cautions, readings, rounded
from voxscreen.results.report import CapeV, ModelFacts, Report
from voxscreen.results.summary import Summary, probability_text, summarise

if TYPE_CHECKING:
    from voxscreen.training.batch.running import Screened
    from voxscreen.training.evaluation.tables import Table

_WIDTH = 88
_COLOURS = {"healthy": "green", "borderline": "yellow", "pathological": "red", "retake": "cyan"}
_LISTED = {
    "f0_hz": " F0 Hz",
    "jitter_local_pct": "Jitter %",
    "shimmer_local_pct": "Shimmer %",
    "hnr_db": "HNR dB",
    "cpps_db": "CPPS dB",
}
_LONGEST_NAME_COLUMN = 48
MARKS = "* outside the healthy range  ? unreliable on this signal type"


def in_full(
    recording: str, report: Report, facts: ModelFacts, sex: str, age_years: float | None = None
) -> str:
    """One recording: the outcome, what to do differently, the scores, and each measure by its range."""
    headline = f"{printable(recording)}: {_outcome(report.outcome)}"
    summary = summarise(report, facts)
    if summary.probability:
        headline += f"\nProbability of pathology {summary.probability} ({', '.join(summary.thresholds)})"
    remarks = [f"{CHANNEL_NAMES[problem.channel]}: {problem.message}" for problem in report.problems]
    remarks += cautions(report)
    remarks += filter(None, [minors.CAUTION if minors.is_minor(age_years) else None, summary.explanation])
    blocks = [
        headline,
        *map(paragraph, remarks),
        _scores(summary),
        _cape_v(report),
        *_measures(report, facts, sex, age_years),
    ]
    return "\n\n".join(filter(None, [*blocks, caveat(facts, summary.error_rates)]))


def caveat(facts: ModelFacts, error_rates: str | None = None) -> str:
    return paragraph(
        f"A screening aid, not a diagnosis. {error_rates or facts.error_rates} Model {facts.version}."
    )


class Listing:
    """Many recordings, one line each, printed as they come."""

    def __init__(self, recordings: Sequence[str]) -> None:
        longest = max(len(printable(name)) for name in (*recordings, "Recording"))
        self._name_width = min(longest, _LONGEST_NAME_COLUMN)

    def header(self) -> str:
        cells = ["Recording".ljust(self._name_width), f"{'Outcome':12}", "Probability", *_LISTED.values()]
        return typer.style("  ".join([*cells, "Notes"]), bold=True)

    def line(self, screened: "Screened") -> str:
        name, result = printable(screened.recording).ljust(self._name_width), screened.report
        if result is None:
            return f"{name}  {_outcome('error', 12)}  {printable(screened.error or '')}"
        channel = "voice" if result.voice_measures else "speech" if result.speech_measures else "egg"
        measures, outside = getattr(result, f"{channel}_measures"), screened.outside_range
        values = []
        for measure, title in _LISTED.items():
            unreliable = measure in getattr(measures, "unreliable", ())
            mark = "?" if unreliable else "*" if f"{channel}_{measure}" in outside else " "
            values.append((_number(measure, getattr(measures, measure, None)) + mark).rjust(len(title)))
        notes = [f"{problem.channel}: {problem.code}" for problem in result.problems]
        probability = ("-" if result.probability is None else probability_text(result.probability)).rjust(
            len("Probability")
        )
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


def figures(results: "Table", *, intervals: bool = False) -> str:
    """With `intervals`, each row has a second line for them."""
    title = printable(results.title)
    if not results.has_results:
        return f"{title}\nNot measured: this needs {results.needs}."
    rows = [[results.row_title, *(column.title for column in results.columns)]]
    for name, row in results.rows.items():
        values, ranges = zip(*(column.show(row[column.key]) for column in results.columns), strict=True)
        rows += [[name, *values], *([["  95% interval", *ranges]] if intervals and any(ranges) else [])]
    return f"{title}\n{table(rows, '<' + '>' * len(results.columns))}"


def _scores(summary: Summary) -> str:
    rows = [[line.label, line.probability, line.weight] for line in summary.scores]
    return table([["Channel", "Probability", "Weight"], *rows], "<>>") if len(rows) > 1 else ""


def _cape_v(report: Report) -> str:
    rows = [
        [
            CapeV.model_fields[scale].title or scale,
            f"{found.estimate:.0f}",
            f"{found.low:.0f} to {found.high:.0f}",
        ]
        for scale, found in report.cape_v or ()
        if found
    ]
    return table([["Estimated CAPE-V", "Of 100", "90% interval"], *rows], "<><") if rows else ""


def _measures(report: Report, facts: ModelFacts, sex: str, age_years: float | None = None) -> list[str]:
    heading = "Healthy range" if sex == "any" else f"Healthy range ({sex})"
    return [
        table([[f"{CHANNEL_NAMES[channel]} measure", "Value", "", heading, ""], *map(_row, own)], "<><<<")
        for channel, own in groupby(
            readings(report, facts, sex, age_years), lambda reading: reading.measure.channel
        )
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


def paragraph(text: str) -> str:
    return textwrap.fill(printable(text), _WIDTH, break_on_hyphens=False)
