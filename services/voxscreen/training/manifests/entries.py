"""What a manifest says about one recording."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

Label = Literal["healthy", "pathological"]
Sex = Literal["female", "male"]


@dataclass(frozen=True)
class Recording:
    """The files to screen. At least one is given."""

    recording: str
    voice: Path | None
    egg: Path | None
    speech: Path | None = None
    phonation: Path | None = None
    age: float | None = None
    sex: Sex | None = None
    manifest: Path | None = field(default=None, compare=False)
    cells: Mapping[str, str] = field(default_factory=dict, compare=False, repr=False)
    """Its whole row in that manifest, by header."""

    @property
    def paths(self) -> list[Path]:
        return [path for path in (self.voice, self.egg, self.speech, self.phonation) if path]


@dataclass(frozen=True, kw_only=True)
class Entry(Recording):
    """A labelled recording, to train or evaluate on."""

    speaker: str
    corpus: str
    label: Label
    diagnoses: tuple[str, ...] = ()
    severity: float | None = None
    breathiness: float | None = None
    roughness: float | None = None
    strain: float | None = None
    task: str = ""
    """The vowel and pitch where the manifest gives them, as the SVD names them: `a_n`, `i_h`."""

    @property
    def pathological(self) -> bool:
        return self.label == "pathological"

    @property
    def is_usual_vowel(self) -> bool:
        """An "ah" at normal pitch, as patients record it, unless the task names another of the SVD's."""
        return self.task == "a_n" or not re.fullmatch(r"[aiu]_(n|h|l|lhl)", self.task)
