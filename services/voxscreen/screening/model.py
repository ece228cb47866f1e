"""A fitted model, and its file: a NumPy archive of plain arrays with a JSON header."""

import hashlib
import io
import json
import os
import zipfile
from collections.abc import Collection, Iterator
from dataclasses import dataclass, fields, is_dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from voxscreen.acoustics import blocks
from voxscreen.acoustics.audio.framing import Values
from voxscreen.errors import ModelError
from voxscreen.results.measures import Channel, Value
from voxscreen.results.report import ModelFacts, Thresholds
from voxscreen.screening.cape_v import CapeVModel
from voxscreen.screening.kernel_ridge import KernelRidge, Scaling
from voxscreen.screening.linear import Linear
from voxscreen.screening.published import Mixtures, NearestMean
from voxscreen.screening.recalibration import Curve, Recalibration
from voxscreen.screening.speech import Blend, SpeechModel

BUNDLED = Path(__file__).with_name("bundled.npz")
FORMAT_VERSION = 2


@dataclass(frozen=True)
class ChannelModel:
    """The regressors estimate the log odds of pathology at equal priors."""

    narrow: KernelRidge
    """Uses only the telephone band, so it can score any recording."""
    wide: KernelRidge | None
    """For voices recorded up to 7 kHz or beyond."""
    thresholds: Thresholds
    mixtures: Mixtures
    csd: NearestMean


@dataclass(frozen=True)
class SubtypeModel:
    edema_or_nodules: NearestMean
    accuracy: float


@dataclass(frozen=True)
class HeldOutScores:
    """Each training vowel's probability from regressors that never saw its speaker, for fair comparisons."""

    fingerprints: Values
    probabilities: Values


@dataclass(frozen=True)
class Model:
    """A part is None when the training data had too little for it."""

    voice: ChannelModel
    egg: ChannelModel | None
    egg_weight: float
    fused_thresholds: Thresholds
    subtype: SubtypeModel | None
    facts: ModelFacts
    severity: KernelRidge | None = None
    """Only in a model that release 0.1.0 fitted, which estimates overall severity with no interval."""
    held_out: HeldOutScores | None = None
    speech: SpeechModel | None = None
    cape_v: CapeVModel | None = None
    recalibration: Recalibration | None = None
    """The thresholds in `facts` are then the clinic's, and those of the parts stay as they were fitted."""
    speech_fitted_on: Values | None = None
    recalibrated_on: Values | None = None
    """This and the last are recordings' fingerprints, so that nobody measures the model on them unawares."""

    @property
    def version(self) -> str:
        return self.facts.version

    @property
    def block_names(self) -> list[str]:
        """The blocks of features that it reads: the published methods', and every part's `inputs`."""
        return sorted({*blocks.PUBLISHED, *_inputs(self)})

    def channel(self, channel: Channel) -> ChannelModel | None:
        return {"voice": self.voice, "egg": self.egg}.get(channel)

    def curve(self, channels: Collection[Channel]) -> Curve | None:
        return self.recalibration.curve(channels) if self.recalibration else None

    def fitted_thresholds(self, channels: Collection[Channel]) -> Thresholds:
        """On the scale of the channels' scores, which a recalibration leaves alone."""
        curve = self.curve(channels)
        return curve.fitted_thresholds if curve else self.facts.for_channels(channels).thresholds

    def named_by_content(self) -> "Model":
        """With a version that changes whenever anything in the model does."""
        unnamed = replace(self, facts=self.facts.model_copy(update={"version": ""}))
        digest = hashlib.sha256(b"".join(array.tobytes() for array in _arrays(unnamed).values()))
        version = f"{FORMAT_VERSION}-{digest.hexdigest()[:10]}"
        return replace(self, facts=self.facts.model_copy(update={"version": version}))

    def to_bytes(self) -> bytes:
        file = io.BytesIO()
        np.savez(file, allow_pickle=False, **_arrays(self))
        return file.getvalue()


ModelSource = Model | str | os.PathLike[str] | None


def as_model(source: ModelSource) -> Model:
    return source if isinstance(source, Model) else load_model(source)


def load_model(path: str | os.PathLike[str] | None = None) -> Model:
    """A model's file, or the bundled one for None or "bundled". A file is read once until it changes."""
    file = BUNDLED if path is None or path == "bundled" else Path(path)
    try:
        status = file.stat()
        return _read(file.absolute(), status.st_mtime_ns, status.st_size)
    except OSError as error:
        raise ModelError(f"Cannot read the model {file}: {error.strerror}.") from error


@lru_cache(maxsize=4)
def _read(file: Path, *_identity: int) -> Model:
    remedy = "Fit it again with `voxscreen train`."
    try:
        with np.lib.npyio.NpzFile(io.BytesIO(file.read_bytes()), allow_pickle=False) as arrays:
            header = json.loads(arrays["header"].tobytes())
            if header["format_version"] == 1 and header["model"]["fields"].pop("feature_version") == "1.2":
                header["blocks"] = blocks.FIRST_RELEASE
            elif header["format_version"] != FORMAT_VERSION:
                raise ModelError(f"The model {file} is in another release's format. {remedy}")
            model = _unpack(header["model"], arrays)
            if not isinstance(model, Model):
                raise ModelError(f"{file} is not a voxscreen model. {remedy}")
            outdated = blocks.outdated({name: header["blocks"][name] for name in model.block_names})
    except (zipfile.BadZipFile, ValueError, KeyError, TypeError) as error:
        raise ModelError(f"{file} is damaged, or is not a voxscreen model. {remedy}") from error
    if outdated:
        raise ModelError(
            f"The model {file} reads features that this release does not extract in the same version: "
            f"{', '.join(outdated)}. {remedy}"
        )
    return model


# The only types that a file can name, so that loading one runs no code of its choosing.
_PARTS: dict[str, Any] = {
    "Machine" if part is KernelRidge else part.__name__: part
    for part in (
        Model,
        ChannelModel,
        SubtypeModel,
        HeldOutScores,
        SpeechModel,
        Blend,
        CapeVModel,
        Linear,
        KernelRidge,
        Scaling,
        Thresholds,
        Mixtures,
        NearestMean,
        ModelFacts,
        Recalibration,
    )
}


_PART_NAMES = {part: name for name, part in _PARTS.items()}


def _inputs(part: Any) -> Iterator[str]:
    yield from getattr(part, "inputs", ())
    if is_dataclass(part):
        for field in fields(part):
            yield from _inputs(getattr(part, field.name))


def _arrays(model: Model) -> dict[str, Any]:
    arrays: dict[str, Any] = {}
    header = {
        "format_version": FORMAT_VERSION,
        "blocks": {name: blocks.VERSIONS[name] for name in model.block_names},
        "model": _pack(model, "model", arrays),
    }
    return {"header": np.frombuffer(json.dumps(header, allow_nan=False).encode(), np.uint8), **arrays}


def _pack(value: Any, name: str, arrays: dict[str, Any]) -> Any:
    """As JSON, with each array moved into `arrays` under its path."""
    part = _PART_NAMES.get(type(value))
    if isinstance(value, np.ndarray):
        arrays[name] = value
        return {"array": name}
    if isinstance(value, Value):
        return {"part": part, "plain": value.model_dump(mode="json")}
    if part is None:
        return value
    names = [field.name for field in fields(value)] if is_dataclass(value) else value._fields
    return {
        "part": part,
        "fields": {key: _pack(getattr(value, key), f"{name}.{key}", arrays) for key in names},
    }


def _unpack(value: Any, arrays: Any) -> Any:
    match value:
        case {"array": name}:
            return arrays[name]
        case {"part": part, "plain": plain}:
            return _PARTS[part](**plain)
        case {"part": part, "fields": dict(packed)}:
            return _PARTS[part](**{key: _unpack(item, arrays) for key, item in packed.items()})
        case list():
            return tuple(value)
    return value
