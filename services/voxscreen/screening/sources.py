"""Whatever holds a recording, as a file's bytes. So every source is screened as its file would be."""

import os
from numbers import Real
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import ArrayLike

from voxscreen.acoustics.audio.decoding import check_rate, check_samples
from voxscreen.acoustics.audio.encoding import encode
from voxscreen.errors import UnreadableAudio
from voxscreen.results.measures import MAX_BYTES

Source = str | os.PathLike[str] | bytes | IO[bytes] | ArrayLike | tuple[Any, Any]

_SCALE_REMEDY = "Divide them by their full scale, and pass floats from -1 to 1."


def read_recording(source: Source | None, rate_hz: float | None = None) -> bytes | None:
    """`rate_hz` is for an array that does not come in a pair with its own."""
    if source is None:
        return None
    if isinstance(source, bytes | bytearray | memoryview):
        return bytes(source)
    if isinstance(source, str | os.PathLike):
        return _from_path(source)
    if hasattr(source, "read"):
        return _from_open_file(source)
    if isinstance(source, tuple) and len(source) == 2:
        # soundfile and librosa give the rate last, and SciPy first.
        samples, rate = source[::-1] if isinstance(source[0], Real) else source
        return _from_array(samples, rate)
    return _from_array(source, rate_hz)


def _from_path(path: str | os.PathLike[str]) -> bytes:
    try:
        with Path(path).open("rb") as file:
            # One byte past the limit is enough for decoding to refuse the file. A pipe has no size.
            return file.read(min(os.fstat(file.fileno()).st_size or MAX_BYTES, MAX_BYTES) + 1)
    except OSError as error:
        raise UnreadableAudio(f"Cannot read {path}: {error.strerror}.") from error
    except ValueError as error:
        raise UnreadableAudio(f"{path!r} is not a file name. Pass audio as bytes, not text.") from error


def _from_open_file(file: Any) -> bytes:
    """From its start, where the header is: a buffer that was just written stands at its end."""
    data = bytearray()
    try:
        if not isinstance(file.read(0), bytes):
            raise UnreadableAudio("The open file does not give bytes. Open it with the mode 'rb'.")
        if hasattr(file, "seekable") and file.seekable():
            file.seek(0)
        # A pipe gives what it has so far.
        while len(data) <= MAX_BYTES and (piece := file.read(MAX_BYTES + 1 - len(data))):
            data += piece
    except (OSError, ValueError) as error:
        raise UnreadableAudio(f"Cannot read the open file ({error}). Open it with the mode 'rb'.") from error
    return bytes(data)


def _from_array(array: Any, rate_hz: Any) -> bytes:
    try:
        samples = np.asarray(array)
    except (TypeError, ValueError, RuntimeError) as error:
        raise UnreadableAudio(f"The {type(array).__name__} is not an array of samples ({error}).") from error
    if not samples.ndim or samples.dtype.kind not in "fiu":
        raise UnreadableAudio(
            f"Cannot screen this {type(array).__name__}. "
            "Pass a path, a file's bytes, an open file, or an array of real numbers with its rate."
        )
    if not isinstance(rate_hz, Real) or not float(rate_hz).is_integer():
        given = "needs its sample rate" if rate_hz is None else f"cannot have the rate {rate_hz!r:.40}"
        raise UnreadableAudio(f"An array {given}. Give it in whole Hz, as in rate_hz=44100.")
    check_rate(rate := round(float(rate_hz)))
    if samples.ndim > 2 or (samples.ndim == 2 and min(samples.shape) > 2):
        raise UnreadableAudio(
            f"An array of the shape {samples.shape} is neither mono nor stereo. Pass one recording, "
            "as (samples,), (samples, 2) or (2, samples)."
        )
    sides = _full_scale(samples.T if len(samples) > samples.shape[-1] else samples)
    check_samples(sides)
    return encode(sides, rate, "wav-float")


def _full_scale(samples: np.ndarray) -> np.ndarray:
    """Integers are PCM, as a WAV file holds it."""
    kind, bits = samples.dtype.kind, 8 * samples.dtype.itemsize
    if kind == "f":
        with np.errstate(over="ignore"):
            return samples.astype(np.float32)
    if bits > (8 if kind == "u" else 32):
        raise UnreadableAudio(
            f"Samples of the type {samples.dtype} have no usual full scale. {_SCALE_REMEDY}"
        )
    values = samples.astype(np.float32) - (128 if kind == "u" else 0)
    if bits == 32 and 0 < np.abs(values).max(initial=0) <= 2**15:
        raise UnreadableAudio(f"These int32 samples are either 16-bit ones or nearly silent. {_SCALE_REMEDY}")
    return np.asarray(values * 2.0 ** (1 - bits), np.float32)
