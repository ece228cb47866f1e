"""The words that a manifest may use, and the options that settle what it leaves ambiguous."""

import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, field

from voxscreen.errors import ManifestError

# Each column, and the other headers that plainly mean it.
COLUMNS: Mapping[str, tuple[str, ...]] = {
    "voice": (
        *("path", "file", "file name", "file path", "audio", "audio file", "audio path"),
        *("wav", "wav file", "voice file", "voice path", "recording file"),
    ),
    "egg": ("egg file", "egg path"),
    "speech": ("speech file", "speech path"),
    "phonation": ("phonation file", "phonation path"),
    "speaker": (
        *("speaker id", "patient", "patient id", "patient number", "patient no", "mrn"),
        *("subject", "subject id", "participant", "participant id"),
    ),
    "label": ("class", "group", "status"),
    "recording": ("recording id",),
    "sex": ("gender",),
    "age": ("age years", "age in years"),
    "diagnoses": ("diagnosis",),
    **dict.fromkeys(("severity", "breathiness", "roughness", "strain", "task"), ()),
}
LABELS: Mapping[str, tuple[str, ...]] = {
    "healthy": ("normal", "control", "healthy control", "normophonic", "gesund"),
    "pathological": ("pathologic", "pathology", "abnormal", "disordered", "dysphonic", "pathologisch"),
}
SEXES: Mapping[str, tuple[str, ...]] = {
    "female": ("f", "w", "woman", "weiblich"),
    "male": ("m", "man", "männlich"),
    "other": ("o", "u", "x", "d", "divers", "diverse", "non-binary", "unk", "unspecified", "not stated"),
}
_EMPTY = {"", "-", "–", "—", "?", "na", "n/a", "n.a.", "#n/a", "nan", "null", "none", "unknown"}


@dataclass(frozen=True, kw_only=True)
class Dialect:
    """How to read the manifests of one call. The commands have an option for each field."""

    columns: Mapping[str, str] = field(default_factory=dict)
    """The header that holds one of our columns, as in {"speaker": "Case"}. An empty header means none."""
    labels: Mapping[str, str] = field(default_factory=dict)
    """What a label stands for, as in {"0": "healthy", "1": "pathological"}."""
    sexes: Mapping[str, str] = field(default_factory=dict)
    """Likewise, as in {"1": "male", "2": "female"}."""
    encoding: str | None = None
    """Of CSV files that are not Unicode."""
    sheet: str | None = None
    """Of workbooks."""

    def __post_init__(self) -> None:
        for column in self.columns.keys() - COLUMNS.keys():
            raise ManifestError(f"--column cannot name {column!r}. The columns are {', '.join(COLUMNS)}.")
        for option, given, known in (("--label", self.labels, LABELS), ("--sex-code", self.sexes, SEXES)):
            for value, meaning in given.items():
                if meaning not in known:
                    raise ManifestError(f"{option} {value}= takes {' or '.join(known)}, not {meaning!r}.")

    def label(self, cell: str) -> str | None:
        return _meaning(cell, self.labels, LABELS)

    def sex(self, cell: str) -> str | None:
        return _meaning(cell, self.sexes, SEXES) or ("other" if is_empty(cell) else None)


PLAIN = Dialect()


def words(cell: str) -> str:
    return " ".join(unicodedata.normalize("NFC", cell).split())


def spelling(header: str) -> str:
    """What stays the same however a header is typed: `Patient ID`, `patient_id`, `PatientID`."""
    folded = unicodedata.normalize("NFKC", header).casefold()
    return "".join(filter(str.isalnum, folded)) or folded


def is_empty(cell: str) -> bool:
    return cell.casefold() in _EMPTY


def _meaning(cell: str, given: Mapping[str, str], known: Mapping[str, tuple[str, ...]]) -> str | None:
    # A column of whole numbers that has a gap comes out of pandas as 0.0 and 1.0.
    value = re.sub(r"(?<=\d)[.,]0+$", "", unicodedata.normalize("NFKC", words(cell)).casefold()).removesuffix(
        "."
    )
    for code, meaning in given.items():
        if words(str(code)).casefold() in (value, cell.casefold()):
            return meaning
    return next((meaning for meaning, others in known.items() if value in (meaning, *others)), None)
