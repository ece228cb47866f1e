"""The one signal that both indices are computed on: the loud, voiced pieces of speech, and then the vowel."""

import numpy as np
from numpy.typing import NDArray

from voxscreen.acoustics.audio.framing import Samples, Values, decibels, frames, runs
from voxscreen.acoustics.audio.resampling import resample
from voxscreen.acoustics.speech.phrases import high_passed

JOINED_RATE_HZ = 24_000

_LOWEST_HZ = 34
_VOWEL_S = 3
_PIECE_S = 0.03
_LEAST_POWER_SHARE = 0.3
_MOST_CROSSINGS_HZ = 3000
_CROSSINGS_MARGIN_S = 0.0025

_INTENSITY_FROM_HZ = 80
_INTENSITY_WINDOW_S = 0.128
_INTENSITY_STEP_S = 0.003
_BLOCK = JOINED_RATE_HZ // 1000
_INTENSITY_TAPER = np.kaiser(round(_INTENSITY_WINDOW_S * 1000) + 1, 2 * np.pi**2 + 0.5)
_SILENCE_DB = -25
_SHORTEST_INTERVAL_S = 0.1


def joined(speech: Samples, speech_rate_hz: int, vowel: Samples, vowel_rate_hz: int) -> Samples | None:
    """At JOINED_RATE_HZ, with the two at their recorded levels. None if no piece of the speech is voiced."""
    speech, vowel = (
        high_passed(resample(samples, rate_hz, JOINED_RATE_HZ), JOINED_RATE_HZ, _LOWEST_HZ)
        for samples, rate_hz in ((speech, speech_rate_hz), (vowel, vowel_rate_hz))
    )
    pieces = _voiced_pieces(_without_silences(speech))
    if not len(pieces):
        return None
    whole = np.concatenate(
        (np.zeros(_BLOCK, np.float32), pieces.ravel(), vowel[-_VOWEL_S * JOINED_RATE_HZ :])
    )
    return np.asarray(whole / np.abs(whole).max())


def _without_silences(speech: Samples) -> Samples:
    times_s, level_db = _intensity(speech)
    sounding = level_db >= level_db.max() + _SILENCE_DB
    edges_s = np.concatenate(([0], times_s[1:], [len(speech) / JOINED_RATE_HZ]))
    for kind in (True, False):
        for start, end in runs(sounding == kind):
            if edges_s[end] - edges_s[start] < _SHORTEST_INTERVAL_S:
                sounding[start:end] = not kind
    edges = np.rint(edges_s * JOINED_RATE_HZ).astype(np.intp)
    return np.compress(sounding.repeat(np.diff(edges)), speech)


def _intensity(speech: Samples) -> tuple[Values, Values]:
    """Times centred in the recording, as Praat's are, and the level at each."""
    blocks = frames(high_passed(speech, JOINED_RATE_HZ, _INTENSITY_FROM_HZ, fade_hz=160), _BLOCK, _BLOCK)
    power = np.convolve(np.vecdot(blocks, blocks), _INTENSITY_TAPER, "same")
    duration_s = len(speech) / JOINED_RATE_HZ
    count = max(int((duration_s - _INTENSITY_WINDOW_S) / _INTENSITY_STEP_S) + 1, 1)
    times_s = duration_s / 2 + (np.arange(count) - (count - 1) / 2) * _INTENSITY_STEP_S
    return times_s, decibels(np.interp(times_s * 1000 - 0.5, np.arange(len(power)), power))


def _voiced_pieces(loud: Samples) -> Samples:
    """As (pieces, samples). The published script never reaches the last piece."""
    length = round(_PIECE_S * JOINED_RATE_HZ)
    pieces = frames(loud, length, length)[:-1]
    strong = np.vecdot(pieces, pieces) * len(loud) > _LEAST_POWER_SHARE * length * (loud @ loud)
    margin = round(_CROSSINGS_MARGIN_S * JOINED_RATE_HZ)
    signs: NDArray[np.bool_] = pieces[:, margin:-margin] < 0
    crossings_hz = np.diff(signs).mean(axis=1) * JOINED_RATE_HZ
    return np.compress(strong & (crossings_hz < _MOST_CROSSINGS_HZ), pieces, axis=0)
