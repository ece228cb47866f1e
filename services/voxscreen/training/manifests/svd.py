"""Reads the unzipped download of the Saarbrücken Voice Database in place of a manifest."""

import unicodedata
from collections.abc import Iterator
from datetime import date
from pathlib import Path

from voxscreen.errors import ManifestError, UnreadableAudio
from voxscreen.training.manifests.entries import Entry, Label, Sex
from voxscreen.training.manifests.spreadsheet import Mistakes, Row, read_rows

OVERVIEW = "overview.csv"
CORPUS = "svd"

_LABELS: dict[str, Label] = {"n": "healthy", "p": "pathological"}
_SEXES: dict[str, Sex] = {"w": "female", "m": "male"}
_ADULT_YEARS = 18
_SINGERS = {"Gesangsstimme", "Sängerstimme"}
_CHANNELS_SWAPPED = {"139", "141"}


def read_download(overview: Path, mistakes: Mistakes) -> Iterator[tuple[Row, Entry]]:
    """The /a/ at normal pitch and the sentence, of each recording that has audio.

    Left out: minors, singers with no disorder, corrupt files, and recordings with voice and EGG swapped.
    """
    columns = ("aufnahmetyp", "sprecherid", "aufnahmedatum", "geburtsdatum", "geschlecht", "pathologien")
    read = dict.fromkeys(("aufnahmeid", *columns), ())
    for row in read_rows(overview, read, mistakes, any_of=["aufnahmeid"], all_of=columns):
        if len(row.headers) < len(read) or not row.is_text("pathologien"):
            continue
        number, age = row["aufnahmeid"], _age(row)
        names = unicodedata.normalize("NFC", row["pathologien"]).split(",")
        diagnoses = {name.strip() for name in names} - {""}
        is_minor = age is not None and age < _ADULT_YEARS
        if is_minor or number in _CHANNELS_SWAPPED or (diagnoses and diagnoses <= _SINGERS):
            continue
        folder = overview.parent / number / "vowels"
        voice, egg = _if_sound(folder / f"{number}-a_n.nsp"), _if_sound(folder / f"{number}-a_n-egg.egg")
        speech = _if_sound(overview.parent / number / "sentences" / f"{number}-phrase.nsp")
        if not (voice or egg or speech):
            continue
        if (label := _LABELS.get(row["aufnahmetyp"].casefold())) is None:
            row.refuse(f"AufnahmeTyp is {row['aufnahmetyp']!r}; it must be 'n' or 'p'.")
            continue
        if not row["sprecherid"]:
            row.refuse("SprecherID is empty.")
        entry = Entry(
            recording=f"{CORPUS}-{number}",
            speaker=f"{CORPUS}-{row['sprecherid']}",
            corpus=CORPUS,
            label=label,
            sex=_SEXES.get(row["geschlecht"].casefold()),
            age=age,
            diagnoses=tuple(sorted(diagnoses)),
            voice=voice,
            egg=egg,
            speech=speech,
            manifest=overview,
            cells=row.cells,
        )
        yield row, entry


def find_overviews(folder: Path) -> list[Path]:
    """The download comes whole, or as one archive for each diagnosis with an overview of its own."""
    for pattern in (OVERVIEW, f"*/{OVERVIEW}", f"*/*/{OVERVIEW}"):
        if found := sorted(folder.glob(pattern)):
            return found
    raise ManifestError(f"{folder} holds neither manifest.csv nor the SVD download's {OVERVIEW}.")


def _age(row: Row) -> int | None:
    if not (row["geburtsdatum"] and row["aufnahmedatum"]):
        return None
    try:
        born, recorded = date.fromisoformat(row["geburtsdatum"]), date.fromisoformat(row["aufnahmedatum"])
    except ValueError as error:
        row.refuse(f"dates must be written as in the download, such as 1997-11-20 ({error}).")
        return None
    return recorded.year - born.year - ((recorded.month, recorded.day) < (born.month, born.day))


def _if_sound(path: Path) -> Path | None:
    # Imported here, so that reading an ordinary manifest loads no decoder.
    from voxscreen.acoustics.inspection import inspect_audio

    try:
        inspect_audio(path.read_bytes())
    except (FileNotFoundError, UnreadableAudio):
        return None
    return path
