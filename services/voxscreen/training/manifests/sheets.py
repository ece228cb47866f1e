"""A CSV file or a workbook as rows of text."""

import csv
import io
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, time
from json import detect_encoding
from pathlib import Path

from voxscreen.errors import ManifestError
from voxscreen.training.manifests.dialect import Dialect

SEPARATORS = ",;\t|"
WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
ENCODING_REMEDY = "Name its code page, as in --encoding cp1252, or save it from the spreadsheet as CSV UTF-8."


@dataclass(frozen=True)
class Sheet:
    name: str | None
    """None for a CSV file."""
    rows: list[list[str]]
    cut_short: str | None = None
    """Why the row after the last cannot be read."""


def read_sheets(path: Path, dialect: Dialect) -> list[Sheet]:
    """A workbook's sheets, or a CSV file as it reads with each of the separators."""
    try:
        data = path.read_bytes()
    except OSError as error:
        raise ManifestError(f"{path}: {error.strerror}.") from error
    if path.suffix.casefold() in WORKBOOKS:
        return list(_workbook(path, data, dialect.sheet))
    try:
        # A byte that is no text is kept as it is, and matters only if its cell is used.
        text = data.decode(dialect.encoding or detect_encoding(data), "surrogateescape")
    except LookupError as error:
        raise ManifestError(
            f"--encoding {dialect.encoding} is not known. Windows' usual one is cp1252."
        ) from error
    except UnicodeError as error:
        raise ManifestError(f"{path} cannot be read as text. {ENCODING_REMEDY}") from error
    return [_split(text, separator) for separator in SEPARATORS]


def is_decoded(text: str) -> bool:
    return escaped(text) == text


def escaped(text: str) -> str:
    r"""With each byte that was no text written out, as in `M\xfcller`."""
    return text.encode("utf-8", "surrogateescape").decode("utf-8", "backslashreplace")


def _split(text: str, separator: str) -> Sheet:
    rows: list[list[str]] = []
    try:
        rows += csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    except csv.Error as error:
        return Sheet(None, rows, f"this is not CSV, or a quote is left open ({error}).")
    return Sheet(None, rows)


def _workbook(path: Path, data: bytes, wanted: str | None) -> Iterator[Sheet]:
    import python_calamine as calamine

    knows_merges = path.suffix.casefold() != ".ods"
    try:
        book = calamine.CalamineWorkbook.from_filelike(io.BytesIO(data))
        names = [
            sheet.name
            for sheet in book.sheets_metadata
            if sheet.typ == calamine.SheetTypeEnum.WorkSheet
            and (
                sheet.name.casefold() == wanted.casefold()
                if wanted
                else sheet.visible == calamine.SheetVisibleEnum.Visible
            )
        ]
        if wanted and not names:
            raise ManifestError(f"{path} has no sheet {wanted!r}. It has {', '.join(book.sheet_names)}.")
        for name in names:
            sheet = book.get_sheet_by_name(name, load_merged_cells=knows_merges)
            rows = [list(map(_text, row)) for row in sheet.to_python(False, preserve_errors=True)]
            # A patient's cell that is merged over their visits holds for each of them.
            for (top, column), (bottom, _) in sheet.merged_cell_ranges if knows_merges else ():
                for row in rows[top + 1 : bottom + 1]:
                    row[column : column + 1] = rows[top][column : column + 1]
            yield Sheet(name, rows)
    except calamine.CalamineError as error:
        raise ManifestError(
            f"{path} cannot be opened as a workbook ({error}). "
            "Save it again as .xlsx with no password, or as CSV."
        ) from error


def _text(cell: object) -> str:
    if isinstance(cell, float):
        # A workbook knows no integers, and shows 15 digits.
        return f"{cell:.15g}"
    if isinstance(cell, datetime) and cell.time() == time():
        return str(cell.date())
    return str(getattr(cell, "value", cell))
