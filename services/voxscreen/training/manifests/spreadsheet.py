"""Reads a CSV file as spreadsheets save it: any separator and letter case, titles and empty rows."""

import csv
import io
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from json import detect_encoding
from pathlib import Path

from voxscreen.errors import ManifestError

_SEPARATORS = ",;\t|"


@dataclass(frozen=True)
class Row:
    path: Path
    number: int
    """As a spreadsheet numbers it, from 1."""
    cells: Mapping[str, str]

    def __getitem__(self, column: str) -> str:
        return self.cells.get(column, "")

    @property
    def place(self) -> str:
        return f"{self.path}, row {self.number}"

    def error(self, cause: str) -> ManifestError:
        return ManifestError(f"{self.place}: {cause}")


def read_rows(path: Path, *, any_of: Sequence[str], all_of: Sequence[str] = ()) -> list[Row]:
    """The rows under the first row that names one of the columns `any_of`. Column names are lower case."""
    try:
        data = path.read_bytes()
        text = data.decode(detect_encoding(data))
    except OSError as error:
        raise ManifestError(f"{path}: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        row = Row(path, len(error.object[: error.start + 1].splitlines()), {})
        raise row.error("this is not Unicode text. In the spreadsheet, save it as CSV UTF-8.") from error
    headers = [found for mark in _SEPARATORS if (found := _find_header(path, text, mark, any_of))]
    if not headers:
        raise ManifestError(
            f"{path} has no column named {' or '.join(map(repr, any_of))}. "
            "Save it as CSV, with a row that names the columns."
        )
    header, names, records = max(headers, key=lambda found: len(found[1]))
    if missing := [name for name in all_of if name not in names]:
        raise header.error(f"there is no column named {' or '.join(map(repr, missing))}.")
    if repeated := [name for name in names if name and names.count(name) > 1]:
        raise header.error(f"two columns are named {repeated[0]!r}. Rename or remove one.")
    rows = []
    for number, cells in records:
        row = Row(path, number, dict(zip(names, cells, strict=False)))
        if any(_holds_a_row(cell, len(names)) for cell in cells):
            raise row.error("a quote is left open, so that a cell runs on into the next rows.")
        if any(cells[len(names) :]):
            raise row.error(
                f"it has {len(cells)} cells and the header has {len(names)}. "
                "Put quotes around a cell that holds the separator."
            )
        if any(cells) and [cell.casefold() for cell in cells] != names:
            rows.append(row)
    return rows


def _holds_a_row(cell: str, columns: int) -> bool:
    later_lines = cell.splitlines()[1:]
    return any(line.count(mark) >= columns - 1 for line in later_lines for mark in _SEPARATORS)


def _find_header(
    path: Path, text: str, separator: str, any_of: Sequence[str]
) -> tuple[Row, list[str], Iterator[tuple[int, list[str]]]] | None:
    records = _records(path, text, separator)
    for number, cells in records:
        names = [cell.casefold() for cell in cells]
        if any(name in any_of for name in names):
            return Row(path, number, {}), names, records
    return None


def _records(path: Path, text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    number = 0
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    try:
        for number, cells in enumerate(reader, start=1):
            yield number, [re.sub(r"^[\s\ufeff\u200b]+|[\s\u200b]+$", "", cell) for cell in cells]
    except csv.Error as error:
        raise Row(path, number + 1, {}).error(
            f"this is not CSV, or a quote is left open ({error})."
        ) from error
