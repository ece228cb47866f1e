"""Finds the table in a spreadsheet as people keep it: under a title, with gaps and their own headers."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import count, zip_longest
from pathlib import Path

from voxscreen.errors import ManifestError
from voxscreen.training.manifests.dialect import PLAIN, Dialect, spelling
from voxscreen.training.manifests.sheets import (
    ENCODING_REMEDY,
    SEPARATORS,
    Sheet,
    escaped,
    is_decoded,
    read_sheets,
)

Columns = Mapping[str, Sequence[str]]
"""Each column that is read, and the other headers that mean it."""

# In a manifest that has both, release 0.1.0 read the first of these.
_RELEASED = ("path", "file")
_MOST_ROW_NUMBERS = 10
_MOST_TITLE_ROWS = 100


class Mistakes:
    """Collects what is wrong in manifests, so that one run names all of it."""

    def __init__(self) -> None:
        self._rows: dict[tuple[Path | None, str], list[int]] = defaultdict(list)

    def __len__(self) -> int:
        return sum(map(len, self._rows.values()))

    def add(self, path: Path, number: int, cause: str) -> None:
        if number not in self._rows[path, cause][-1:]:
            self._rows[path, cause].append(number)

    @contextmanager
    def collecting(self) -> Iterator[None]:
        """For a mistake that stops the reading of one file."""
        try:
            yield
        except ManifestError as error:
            self._rows[None, str(error)].append(0)

    def lines(self) -> list[str]:
        """One for each cause, with all the rows that have it."""
        found = sorted(self._rows.items(), key=lambda item: (str(item[0][0]), item[1][0]))
        return [
            escaped(f"{path}, {_rows(rows)}: {cause}" if path else cause) for (path, cause), rows in found
        ]

    def check(self) -> None:
        if lines := self.lines():
            raise ManifestError(
                "\n  ".join([f"{len(lines)} things to mend:", *lines] if lines[1:] else lines)
            )


def _rows(numbers: Sequence[int]) -> str:
    shown, more = numbers[:_MOST_ROW_NUMBERS], len(numbers) - _MOST_ROW_NUMBERS
    listed = f"row{'s' * (len(numbers) > 1)} {', '.join(map(str, shown))}"
    return f"{listed} and {more} more" if more > 0 else listed


@dataclass(frozen=True)
class Row:
    path: Path
    number: int
    """As a spreadsheet numbers it, from 1."""
    cells: Mapping[str, str]
    """Every one, by its header as the file has it."""
    headers: Mapping[str, str]
    """Of the columns that are read and that the file has."""
    mistakes: Mistakes

    def __getitem__(self, column: str) -> str:
        return self.cells[self.headers[column]] if column in self.headers else ""

    @property
    def place(self) -> str:
        return f"{self.path}, row {self.number}"

    def refuse(self, cause: str) -> None:
        self.mistakes.add(self.path, self.number, cause)

    def is_text(self, column: str) -> bool:
        """Refuses a cell that is in an unnamed code page."""
        if not (decoded := is_decoded(self[column])):
            self.refuse(f"the column {self.headers[column]!r} is not Unicode text. {ENCODING_REMEDY}")
        return decoded


def read_rows(
    path: Path,
    columns: Columns,
    mistakes: Mistakes,
    *,
    any_of: Sequence[str],
    all_of: Sequence[str] = (),
    dialect: Dialect = PLAIN,
) -> list[Row]:
    """The rows under the header, which has one of the columns `any_of`. A broken row is only a mistake."""
    sheet, start = _find_header(path, read_sheets(path, dialect), columns, any_of, dialect)
    names, *records = ([_trimmed(cell) for cell in cells] for cells in sheet.rows[start:])
    # A column may have no header, but an empty one at the far side of the sheet is none at all.
    used = [i for i, column in enumerate(zip_longest(names, *records)) if i < len(names) and any(column)]
    distinct = apart(names[index] or f"column_{index + 1}" for index in used)
    header, headers = Row(path, start + 1, {}, {}, mistakes), {}
    for column in columns:
        matches = _matches([names[index] for index in used], column, columns, dialect)
        option = f"--column {column}=HEADER"
        if len(matches) == 1:
            headers[column] = distinct[matches[0]]
        elif len({spelling(names[used[match]]) for match in matches}) == 1:
            header.refuse(
                f"two columns are named {names[used[matches[0]]].casefold()!r}. Rename or remove one."
            )
        elif matches:
            either = " or ".join(repr(distinct[match]) for match in matches)
            header.refuse(f"the {column} could be in {either}. Say which with {option}.")
        elif column in all_of:
            header.refuse(
                f"there is no column named {dialect.columns.get(column) or column!r}. "
                f"Say which of {', '.join(map(repr, distinct))} holds the {column}, with {option}."
            )
    rows = []
    for number, cells in enumerate(records, start=start + 2):
        own = {name: "".join(cells[index : index + 1]) for name, index in zip(distinct, used, strict=True)}
        row = Row(path, number, own, headers, mistakes)
        if sheet.name is None and any(_holds_a_row(cell, len(names)) for cell in cells):
            row.refuse("a quote is left open, so that a cell runs on into the next rows.")
        elif any(cells[len(names) :]):
            row.refuse(
                f"it has {len(cells)} cells and the header has {len(names)}. "
                "Put quotes around a cell that holds the separator."
            )
        elif any(cells) and [cell.casefold() for cell in cells] != [name.casefold() for name in names]:
            rows.append(row)
    if sheet.cut_short:
        mistakes.add(path, len(sheet.rows) + 1, sheet.cut_short)
    return rows if headers.keys() & set(any_of) else []


def apart(names: Iterable[str]) -> list[str]:
    """Numbers each repeat, so that no two are the same in any letter case."""
    wanted, given = list(names), set[str]()
    taken = {name.casefold() for name in wanted}
    for index, name in enumerate(wanted):
        if name.casefold() in given:
            wanted[index] = next(new for n in count(2) if (new := f"{name}_{n}").casefold() not in taken)
            taken.add(wanted[index].casefold())
        given.add(name.casefold())
    return wanted


def _trimmed(cell: str) -> str:
    return re.sub(r"^[\s\ufeff\u200b]+|[\s\u200b]+$", "", cell)


def _matches(names: Sequence[str], column: str, columns: Columns, dialect: Dialect) -> list[int]:
    """A header that was named beats the column's own name, and that beats any other that means it."""
    if dialect.columns.get(column) == "":
        return []
    named = {spelling(header) for header in dialect.columns.values() if header}
    spelled = list(map(spelling, names))
    own = {spelling(dialect.columns[column])} if column in dialect.columns else set()
    ranks = [{column}, *({name} for name in _RELEASED if name in columns[column])]
    ranks.append(set(map(spelling, columns[column])))
    for wanted in (own, *(rank - named for rank in ranks)):
        if found := [index for index, name in enumerate(spelled) if name in wanted]:
            return found
    return []


def _holds_a_row(cell: str, columns: int) -> bool:
    later_lines = cell.splitlines()[1:]
    return any(line.count(mark) >= columns - 1 for line in later_lines for mark in SEPARATORS)


def _find_header(
    path: Path, sheets: Sequence[Sheet], columns: Columns, any_of: Sequence[str], dialect: Dialect
) -> tuple[Sheet, int]:
    def known(cells: Sequence[str], among: Iterable[str]) -> int:
        return sum(bool(_matches(cells, column, columns, dialect)) for column in among)

    def best_row(sheet: Sheet, among: Iterable[str]) -> int | None:
        first = next(
            (index for index, cells in enumerate(sheet.rows[:_MOST_TITLE_ROWS]) if known(cells, among)), None
        )
        if first is None:
            return None
        # A title such as "File: voices.xlsx", or a band over several headers, may name a column too.
        near = [
            index for index in range(len(sheet.rows))[first : first + 10] if known(sheet.rows[index], among)
        ]
        return max(near, key=lambda index: known(sheet.rows[index], columns))

    found = [(sheet, row) for sheet in sheets if (row := best_row(sheet, any_of)) is not None]
    if not found:
        rows = (cells for sheet in sheets for cells in sheet.rows[:10])
        likeliest = max(rows, key=lambda cells: (known(cells, columns), sum(map(bool, cells))), default=[])
        headers = ", ".join(repr(cell[:40]) for cell in likeliest[:30] if cell)
        raise ManifestError(
            f"{path} has no column named {' or '.join(repr(dialect.columns.get(c) or c) for c in any_of)}. "
            "It needs a row that names the columns. "
            f"Say which holds the files with --column {any_of[0]}=HEADER."
            + (f" It has {headers}." if headers and headers.isprintable() and "\\x" not in headers else "")
        )
    if len(names := [repr(sheet.name) for sheet, _ in found if sheet.name is not None]) > 1:
        raise ManifestError(f"{path} lists recordings in {' and '.join(names)}. Say which with --sheet NAME.")
    return max(found, key=lambda each: (known(each[0].rows[each[1]], columns), len(each[0].rows[each[1]])))
