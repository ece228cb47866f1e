"""Reads manifests: CSV files that list recordings. docs/command-line.md describes the format."""

import hashlib
import os
import re
import unicodedata
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from voxscreen.errors import ManifestError
from voxscreen.results.measures import CHANNELS
from voxscreen.training.manifests import svd
from voxscreen.training.manifests.entries import Entry, Label, Recording, Sex
from voxscreen.training.manifests.spreadsheet import Row, read_rows

__all__ = ["Entry", "Recording", "read_manifests", "read_recordings"]

_VOICE_COLUMNS = ("voice", "path", "file")
_OTHER_COLUMNS = ("egg", "speech", "phonation")
_PATH_COLUMNS = (*_VOICE_COLUMNS, *_OTHER_COLUMNS)
_LABELS: dict[str, Label] = {"healthy": "healthy", "pathological": "pathological"}
_SEXES: dict[str, Sex | None] = {
    "female": "female",
    "f": "female",
    "male": "male",
    "m": "male",
    "other": None,
}
_UNKNOWN = {"", "-", "?", "na", "n/a", "#n/a", "nan", "null", "none", "unknown"}


def read_manifests(paths: Iterable[str | os.PathLike[str]]) -> list[Entry]:
    """The labelled recordings in manifests, folders that hold a manifest.csv, and SVD downloads.

    A recording that is listed twice comes once, with the channels of both listings. It takes its name and
    corpus from the longer manifest, so the order of the paths does not change the result.
    """
    manifests = []
    for path in map(Path, paths):
        found = list(_read_labelled(path))
        if not found:
            raise ManifestError(f"{path} lists no recordings that have audio.")
        manifests.append(found)
    manifests.sort(key=lambda found: (-len(found), found[0][1].corpus))
    return _merge_repeats([listing for found in manifests for listing in found])


def read_recordings(path: Path) -> list[Recording]:
    """The recordings to screen. Only a path column is needed, and the files need not exist."""
    found = [_recording(row) for row in read_rows(path, any_of=_PATH_COLUMNS)]
    if not found:
        raise ManifestError(f"{path} lists no recordings.")
    return found


def _read_labelled(path: Path) -> Iterator[tuple[Row, Entry]]:
    if (path / "manifest.csv").is_file():
        path /= "manifest.csv"
    if path.is_dir() or (path.name == svd.OVERVIEW):
        for overview in svd.find_overviews(path) if path.is_dir() else [path]:
            yield from svd.read_download(overview)
        return
    corpus = path.absolute().parent.resolve().name if path.stem.casefold() == "manifest" else path.stem
    for row in read_rows(path, any_of=_PATH_COLUMNS, all_of=("speaker", "label")):
        yield row, _entry(row, corpus)


def _recording(row: Row) -> Recording:
    voice = next((row[column] for column in _VOICE_COLUMNS if column in row.cells), "")
    cells = [
        "" if cell.casefold() in _UNKNOWN else cell for cell in (voice, *(row[c] for c in _OTHER_COLUMNS))
    ]
    if not any(cells):
        raise row.error("it names neither a voice file, a speech file nor an EGG file.")
    voice_path, egg, speech, phonation = (_path(row, cell) for cell in cells)
    return Recording(
        row["recording"] or next(filter(None, cells)),
        voice_path,
        egg,
        speech,
        phonation,
        age=_number(row, "age", highest=120),
    )


def _path(row: Row, cell: str) -> Path | None:
    return row.path.parent / cell.replace("\\", "/") if cell else None


def _entry(row: Row, corpus: str) -> Entry:
    files = _recording(row)
    if not row["speaker"]:
        raise row.error("the speaker is empty. It keeps one person out of both training and test.")
    if (label := _LABELS.get(row["label"].casefold())) is None:
        raise row.error(f"the label is {row['label']!r}; it must be 'healthy' or 'pathological'.")
    if (sex := row["sex"].casefold()) not in _SEXES and sex not in _UNKNOWN:
        raise row.error(f"the sex is {row['sex']!r}; it must be 'female', 'male', 'other' or empty.")
    for path in files.paths:
        if not os.path.isfile(path):  # noqa: PTH113 (Path.is_file raises on an overlong name)
            raise row.error(f"there is no file {path}. Paths are relative to the manifest.")
    return Entry(
        recording=files.recording,
        speaker=_words(row["speaker"]).casefold(),
        corpus=corpus,
        label=label,
        sex=_SEXES.get(sex),
        age=files.age,
        diagnoses=tuple(
            name for name in map(_words, row["diagnoses"].split(";")) if name.casefold() not in _UNKNOWN
        ),
        severity=_number(row, "severity", highest=100),
        breathiness=_number(row, "breathiness", highest=100),
        roughness=_number(row, "roughness", highest=100),
        strain=_number(row, "strain", highest=100),
        task=row["task"].casefold(),
        voice=files.voice,
        egg=files.egg,
        speech=files.speech,
        phonation=files.phonation,
    )


def _words(cell: str) -> str:
    return " ".join(unicodedata.normalize("NFC", cell).split())


def _number(row: Row, column: str, *, highest: int) -> float | None:
    cell = row[column]
    if cell.casefold() in _UNKNOWN:
        return None
    # No value here reaches a thousand, so a comma can only be a decimal mark.
    if re.fullmatch(r"\+?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?", cell):
        value = float(cell.replace(",", "."))
        if value <= highest:
            return value
    raise row.error(f"the {column} is {cell!r}; it must be a number from 0 to {highest}, or empty.")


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
        for column in ("speaker", "label"):
            if getattr(first, column) != getattr(entry, column):
                raise row.error(f"it is the same audio as {first_row.place}, but the {column} differs.")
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
        raise row.error(f"{error.filename}: {error.strerror}.") from error
    # The SVD's numbers are its own, and a copy converted to another format keeps them.
    if entry.recording.startswith(f"{svd.CORPUS}-") and entry.speaker.startswith(f"{svd.CORPUS}-"):
        keys.append(entry.recording.removesuffix("-a_n"))
    return keys
