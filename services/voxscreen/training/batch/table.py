"""Screened recordings as a table: one row for each, with its manifest's own columns."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from voxscreen.results.formulas import defused
from voxscreen.results.measures import MEASURES
from voxscreen.results.report import DECIMALS, CapeV, Rating, Scores
from voxscreen.training.batch.running import Screened
from voxscreen.training.manifests.sheets import ENCODING_REMEDY, escaped, is_decoded
from voxscreen.training.manifests.spreadsheet import apart
from voxscreen.training.progress import Remark, warn
from voxscreen.training.saving import PathLike, check_writable, write_whole

# Named as in the dashboard's export.
_NUMBERS = {
    **{f"{channel}_probability": ("scores", channel, "probability") for channel in Scores.model_fields},
    **{f"{measure.channel}_{measure.name}": (measure.group, measure.name) for measure in MEASURES},
    **{
        f"cape_v_{scale}_{part}": ("cape_v", scale, part)
        for scale in CapeV.model_fields
        for part in Rating.model_fields
    },
}
# A number, or a lone dash, is no formula.
_NUMBER = re.compile(r"[+-]?([\d.,]+([eE][+-]?\d+)?%?)?")


def table_rows(screened: Iterable[Screened], more: Sequence[Mapping[str, Any]] = ()) -> list[dict[str, Any]]:
    """Every row has every column, and None for what it lacks. `more` has further results for each."""
    header, *rows = _lines(list(screened), more)
    return [dict(zip(header, row, strict=True)) for row in rows]


def write_csv(
    screened: Iterable[Screened],
    path: PathLike,
    more: Sequence[Mapping[str, Any]] = (),
    remark: Remark = warn,
) -> None:
    """As UTF-8 that Excel knows for such, with an apostrophe before any text that it would run."""
    results, text = list(screened), io.StringIO()
    check_writable(Path(path), ".csv", inputs=(each.source.manifest for each in results))
    csv.writer(text).writerows(map(_safe, line) for line in _lines(results, more))
    if not is_decoded(text.getvalue()):
        own = {
            h: None for each in results for h, cell in each.source.cells.items() if not is_decoded(h + cell)
        }
        remark(
            rf"{path} has codes such as \xfc for bytes that are not Unicode text, in "
            + (
                f"the manifest's {escaped(', '.join(own))}. {ENCODING_REMEDY}"
                if own
                else "the names of files."
            )
        )
    write_whole(Path(path), escaped(text.getvalue()).encode("utf-8-sig"))


def _safe(cell: object) -> object:
    return defused(cell) if isinstance(cell, str) and not _NUMBER.fullmatch(cell) else cell


def _lines(screened: Sequence[Screened], more: Sequence[Mapping[str, Any]]) -> Iterator[list[Any]]:
    """The header, then the rows."""
    results = [
        {**added, **_results(each)}
        for each, added in zip(screened, more or [{}] * len(screened), strict=True)
    ]
    sizes = {name: len(block) for each in screened for name, block in each.descriptors.items()}
    ours = [*(results[0] if results else ()), *(f"{name}.{n}" for name in sizes for n in range(sizes[name]))]
    own = [
        header
        for header in {header: None for each in screened for header in each.source.cells}
        if header.casefold() != "recording"
        or any(each.source.cells.get(header) not in (None, "", each.recording) for each in screened)
    ]
    # Programs rely on the results' names, so it is the manifest's column that gives way.
    taken = {name.casefold() for name in ("recording", *ours)}
    yield ["recording", *apart(f"manifest_{h}" if h.casefold() in taken else h for h in own), *ours]
    for each, result in zip(screened, results, strict=True):
        blocks = (each.descriptors.get(name, [None] * size) for name, size in sizes.items())
        described = (value for block in blocks for value in block)
        yield [each.recording, *map(each.source.cells.get, own), *result.values(), *described]


def _results(screened: Screened) -> dict[str, Any]:
    report = screened.report
    measures = report and report.voice_measures
    return {
        "outcome": report and report.outcome,
        "probability": report and report.probability,
        "error": screened.error,
        "problems": " ".join(f"{p.channel}:{p.code}" for p in (report.problems if report else ())) or None,
        **{column: _number(report, path) for column, path in _NUMBERS.items()},
        "outside_range": " ".join(map(":".join, screened.outside_range.items())) or None,
        "unreliable": " ".join(measures.unreliable if measures else ()) or None,
        "closer_to": report and report.subtype and report.subtype.closer_to,
        "model_version": screened.facts.version,
    }


def _number(value: Any, path: Sequence[str]) -> float | None:
    for name in path:
        value = getattr(value, name, None)
    return None if value is None else round(value, DECIMALS)
