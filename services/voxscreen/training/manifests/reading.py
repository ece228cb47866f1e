"""Reads manifests: tables that list recordings. docs/manifests.md describes the format."""

import hashlib
import os
import re
import shlex
import unicodedata
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, cast

from voxscreen.errors import ManifestError
from voxscreen.results.measures import CHANNELS
from voxscreen.training.manifests import svd
from voxscreen.training.manifests.dialect import COLUMNS, PLAIN, Dialect, is_empty, spelling, words
from voxscreen.training.manifests.entries import Entry, Label, Recording, Sex
from voxscreen.training.manifests.sheets import WORKBOOKS
from voxscreen.training.manifests.spreadsheet import Mistakes, Row, read_rows
from voxscreen.training.progress import Remark, warn

__all__ = ["Entry", "Recording", "manifest_in", "read_manifests", "read_recordings"]

_PATH_COLUMNS = ("voice", "egg", "speech", "phonation")
_SCREENING_COLUMNS = {column: COLUMNS[column] for column in (*_PATH_COLUMNS, "recording", "age", "sex")}
_RATINGS = ("severity", "breathiness", "roughness", "strain")
_TOTALS = re.compile(
    r"((grand |sub-?)?totals?|sum|summe|gesamt|count|mean|average|median|n ?=)(?![a-z_-]).*", re.IGNORECASE
)
_EXTENSION = re.compile(r"\.[a-z0-9]?[a-z][a-z0-9]{1,3}$", re.IGNORECASE)


def read_manifests(paths: Iterable[str | os.PathLike[str]], dialect: Dialect = PLAIN) -> list[Entry]:
    """The labelled recordings in manifests, folders that hold one, and SVD downloads.

    A recording that is listed twice comes once, with the channels of both listings. It takes its name and
    corpus from the longer manifest, so the order of the paths does not change the result.
    """
    manifests, mistakes, seen = [], Mistakes(), set[str]()
    for path in map(Path, paths):
        with mistakes.collecting():
            before = len(mistakes)
            if found := list(_read_labelled(path, dialect, mistakes)):
                manifests.append(found)
                seen.update(found[0][0].cells)
            elif len(mistakes) == before:
                raise ManifestError(f"{path} lists no recordings that have audio.")
    manifests.sort(key=lambda found: (-len(found), found[0][1].corpus))
    entries = _merge_repeats([listing for found in manifests for listing in found])
    mistakes.check()
    if not entries:
        raise ManifestError("Name at least one manifest.")
    _check_named_headers(dialect, seen)
    return entries


def read_recordings(path: Path, dialect: Dialect = PLAIN, remark: Remark = warn) -> list[Recording]:
    """The recordings to screen. Only a path column is needed, and the files need not exist."""
    path, mistakes, doubts = manifest_in(path) or path, Mistakes(), Mistakes()
    rows = _listed(read_rows(path, _SCREENING_COLUMNS, mistakes, any_of=_PATH_COLUMNS, dialect=dialect))
    # The sex only chooses the healthy ranges, so one that is not known need not stop the screening.
    found = [Recording(**_recording(row), sex=_sex(replace(row, mistakes=doubts), dialect)) for row in rows]
    mistakes.check()
    if not found:
        raise ManifestError(f"{path} lists no recordings.")
    _check_named_headers(dialect, rows[0].cells)
    for line in doubts.lines():
        remark(f"{line} Until then the healthy ranges are those of any sex.")
    return found


def manifest_in(folder: Path) -> Path | None:
    found = (folder / f"manifest{suffix}" for suffix in (".csv", *WORKBOOKS))
    return next(filter(os.path.isfile, found), None)


def _check_named_headers(dialect: Dialect, headers: Iterable[str]) -> None:
    """One manifest of several may lack a header that was named. If all do, it is mistyped."""
    spelled = set(map(spelling, headers))
    for column, header in dialect.columns.items():
        if header and spelling(header) not in spelled:
            raise ManifestError(f"--column {column}={header}: no manifest has that header.")


def _read_labelled(path: Path, dialect: Dialect, mistakes: Mistakes) -> Iterator[tuple[Row, Entry]]:
    path = manifest_in(path) or path
    if path.is_dir() or (path.name == svd.OVERVIEW):
        for overview in svd.find_overviews(path) if path.is_dir() else [path]:
            yield from svd.read_download(overview, mistakes)
        return
    corpus = path.absolute().parent.resolve().name if path.stem.casefold() == "manifest" else path.stem
    rows = read_rows(
        path, COLUMNS, mistakes, any_of=_PATH_COLUMNS, all_of=("speaker", "label"), dialect=dialect
    )
    for row in _listed(rows):
        before = len(mistakes)
        entry = _entry(row, corpus, dialect)
        if len(mistakes) == before and row["speaker"] and row["label"]:
            yield row, entry


def _listed(rows: Sequence[Row]) -> list[Row]:
    """Without the totals, wherever they stand, and the notes under the table. Neither names a file."""
    kept = [row for row in rows if _names_a_file(row) or not _TOTALS.fullmatch(_filled(row)[0])]
    while kept and len(kept[-1].cells) > 1 and len(_filled(kept[-1])) == 1 and not _names_a_file(kept[-1]):
        kept.pop()
    return kept


def _filled(row: Row) -> list[str]:
    return list(filter(None, row.cells.values()))


def _names_a_file(row: Row) -> bool:
    paths = filter(None, (_path(row, column) for column in _PATH_COLUMNS))
    return any(_EXTENSION.search(path.name) or os.path.isfile(path) for path in paths)  # noqa: PTH113


def _path(row: Row, column: str) -> Path | None:
    return None if is_empty(row[column]) else row.path.parent / row[column].replace("\\", "/")


def _recording(row: Row) -> dict[str, Any]:
    given = [column for column in _PATH_COLUMNS if not is_empty(row[column])]
    if not given:
        row.refuse("it names neither a voice file, a speech file nor an EGG file.")
    return {
        "recording": _text(row, "recording") or next((row[column] for column in given), ""),
        **{column: _path(row, column) if row.is_text(column) else None for column in _PATH_COLUMNS},
        "age": _number(row, "age", highest=120),
        "manifest": row.path,
        "cells": row.cells,
    }


def _entry(row: Row, corpus: str, dialect: Dialect) -> Entry:
    if "speaker" in row.headers and not row["speaker"]:
        row.refuse("the speaker is empty. It keeps one person out of both training and test.")
    if (label := dialect.label(row["label"])) is None and "label" in row.headers and row.is_text("label"):
        remedy = f"Say what it stands for with {_option('--label', row['label'], 'healthy', 'pathological')}."
        row.refuse(
            f"the label is {row['label']!r}; it must be 'healthy' or 'pathological'. {remedy}"
            if row["label"]
            else "the label is empty; it must be 'healthy' or 'pathological'."
        )
    entry = Entry(
        **_recording(row),
        **{rating: _number(row, rating, highest=100) for rating in _RATINGS},  # type: ignore[arg-type]
        speaker=words(_text(row, "speaker")).casefold(),
        corpus=corpus,
        label=cast(Label, label),
        sex=_sex(row, dialect),
        diagnoses=tuple(
            name for name in map(words, _text(row, "diagnoses").split(";")) if not is_empty(name)
        ),
        task=_text(row, "task").casefold(),
    )
    for path in entry.paths:
        if not os.path.isfile(path):  # noqa: PTH113 (Path.is_file raises on an overlong name)
            row.refuse(f"there is no file {path}. Paths are relative to the manifest.")
    return entry


def _text(row: Row, column: str) -> str:
    return row[column] if row.is_text(column) else ""


def _sex(row: Row, dialect: Dialect) -> Sex | None:
    if (sex := dialect.sex(_text(row, "sex"))) is None:
        option = _option("--sex-code", row["sex"], "female", "male", "other")
        row.refuse(f"the sex is {row['sex']!r}. Say what it stands for with {option}.")
    return None if sex == "other" else cast(Sex | None, sex)


def _option(name: str, value: str, first: str, *others: str) -> str:
    return f"{name} {shlex.quote(f'{value}={first}')}, or {' or '.join(f'={other}' for other in others)}"


def _number(row: Row, column: str, *, highest: int) -> float | None:
    cell = unicodedata.normalize("NFKC", _text(row, column))
    if is_empty(cell):
        return None
    # No value here reaches a thousand, so a comma can only be a decimal mark.
    if re.fullmatch(r"\+?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?", cell):
        value = float(cell.replace(",", "."))
        if value <= highest:
            return value
    row.refuse(f"the {column} is {cell!r}; it must be a number from 0 to {highest}, or empty.")
    return None


def _merge_repeats(listed: list[tuple[Row, Entry]]) -> list[Entry]:
    entries: list[Entry] = []
    first_listed: dict[Hashable, tuple[Row, int]] = {}
    for row, entry in listed:
        identities = _identities(row, entry)
        first_row, index = next(
            (first_listed[key] for key in identities if key in first_listed), (row, len(entries))
        )
        if index == len(entries):
            entries.append(entry)
        first = entries[index]
        if differing := [c for c in ("speaker", "label") if getattr(first, c) != getattr(entry, c)]:
            row.refuse(f"it is the same audio as {first_row.place}, but the {differing[0]} differs.")
        entries[index] = replace(first, **{c: getattr(first, c) or getattr(entry, c) for c in CHANNELS})
        first_listed.update(dict.fromkeys(identities, (first_row, index)))
    return entries


def _identities(row: Row, entry: Entry) -> list[Hashable]:
    """Names cannot tell recordings apart, since two clinics may both count from 1. Content can."""
    # One reading may be listed beside each of a sitting's vowels, and does not make them one recording.
    own = [path for path in (entry.voice, entry.egg) if path] or entry.paths
    try:
        keys: list[Hashable] = [hashlib.sha256(path.read_bytes()).digest() for path in own]
    except OSError as error:
        row.refuse(f"{error.filename}: {error.strerror}.")
        return []
    # The SVD's numbers are its own, and a copy converted to another format keeps them.
    if entry.recording.startswith(f"{svd.CORPUS}-") and entry.speaker.startswith(f"{svd.CORPUS}-"):
        keys.append(entry.recording.removesuffix("-a_n"))
    return keys
