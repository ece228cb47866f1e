"""What a clinician hears and sees of a recording."""

import base64
from typing import Any, NamedTuple

import numpy as np

from voxscreen.acoustics.audio.decoding import Sound, decode
from voxscreen.acoustics.audio.encoding import wav_bytes
from voxscreen.acoustics.audio.framing import RATE_HZ, Samples, decibels, frames, padded, power_spectra
from voxscreen.acoustics.audio.resampling import resample
from voxscreen.acoustics.measures.contact import cycle_shapes
from voxscreen.acoustics.measures.vowel import Vowel
from voxscreen.acoustics.quality.sides import distinct_sides, find_layout
from voxscreen.acoustics.speech.checks import best_side
from voxscreen.acoustics.speech.longest_phonation import find_tries
from voxscreen.results.measures import Channel

_PLAYBACK_PEAK = 0.9
_MOST_COLUMNS = 600
_WINDOW = 512
_RANGE_DB = 70
_CYCLES = 6


def playback_wav(data: bytes, channel: Channel) -> bytes:
    """The whole of that channel as a 16-bit mono WAV, at a level that can be heard."""
    sound = decode(data)
    distinct = distinct_sides(sound)
    index = distinct[0] if len(distinct) == 1 else _measured(sound, channel).side
    return wav_bytes(_PLAYBACK_PEAK * _scaled(sound, index), sound.rate_hz)


def plots(data: bytes, channel: Channel) -> dict[str, Any]:
    """JSON-ready, and at most about 220 kB however long the recording is.

    duration_s: the length that the waveform and the spectrogram span
    waveform: {low, high}, the extremes of up to 600 equal slices, within ±1
    spectrogram: {columns, rows, max_hz, range_db, data}. `data` is base64 of rows × columns bytes laid out
        as an image: the first row is `max_hz` and the last 0 Hz; 255 is the loudest, 0 is `range_db` below
    vowel: {start_s, end_s} of the stretch that was measured, or None if the recording needs a retake.
        For speech it spans the phrases, and for the longest phonation the best try
    cycles: for a usable EGG, up to 6 cycles of 128 points from 0 to 1 with contact upward; otherwise empty
    """
    sound = decode(data)
    side, span_s, egg = _measured(sound, channel)
    samples = _scaled(sound, side)
    slices = np.linspace(0, len(samples), min(_MOST_COLUMNS, len(samples)), endpoint=False).astype(np.intp)
    return {
        "duration_s": sound.duration_s,
        "waveform": {
            "low": np.minimum.reduceat(samples, slices).astype(float).round(3).tolist(),
            "high": np.maximum.reduceat(samples, slices).astype(float).round(3).tolist(),
        },
        "spectrogram": _spectrogram(resample(samples, sound.rate_hz, RATE_HZ)),
        "vowel": span_s and {"start_s": span_s[0], "end_s": span_s[1]},
        "cycles": cycle_shapes(egg, _CYCLES).round(3).tolist() if egg else [],
    }


class _Measured(NamedTuple):
    side: int
    span_s: tuple[float, float] | None
    egg: Vowel | None = None


def _measured(sound: Sound, channel: Channel) -> _Measured:
    if channel == "speech":
        checked = best_side(sound)
        return _Measured(
            checked.index, checked.speech.span_s if checked.speech and not checked.fault else None
        )
    if channel == "phonation":
        tries = find_tries(sound)
        return _Measured(tries.side, next(iter(tries.spans_s), None))
    side = find_layout(sound).sides[channel]
    vowel = side.attempts(channel)[0].vowel
    return _Measured(
        side.index, (vowel.start_s, vowel.end_s) if vowel else None, vowel if channel == "egg" else None
    )


def _scaled(sound: Sound, index: int) -> Samples:
    samples: Samples = sound.sides[index] - sound.sides[index].mean()
    samples /= max(samples.max(), -samples.min(), 1e-30)
    return samples


def _spectrogram(samples: Samples) -> dict[str, Any]:
    hop = max(len(samples) // _MOST_COLUMNS + 1, _WINDOW // 8)
    rows = frames(padded(samples, _WINDOW // 2, _WINDOW // 2), _WINDOW, hop)
    levels = decibels(power_spectra(rows * np.hanning(_WINDOW).astype(np.float32), _WINDOW, _WINDOW // 2))
    shade = np.clip(1 + (levels - max(levels.max(), -100)) / _RANGE_DB, 0, 1)
    image = (255 * shade.T[::-1]).astype(np.uint8)
    return {
        "columns": image.shape[1],
        "rows": image.shape[0],
        "max_hz": RATE_HZ // 2,
        "range_db": _RANGE_DB,
        "data": base64.b64encode(image.tobytes()).decode(),
    }
