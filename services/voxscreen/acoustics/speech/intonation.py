"""The pitch of running speech, by Boersma's (1993) autocorrelation method.

Its windows are three periods long, so unlike the vowel's tracker it does not take a consonant for a voice.
"""

import numpy as np

from voxscreen.acoustics.audio.framing import (
    HOP,
    HOP_S,
    RATE_HZ,
    TINY,
    Samples,
    Values,
    batches,
    frames,
    padded,
    power_spectra,
    row_means,
    vertex,
)
from voxscreen.acoustics.measures.pitch import PitchTrack, best_path

_PERIODS = 3
_CANDIDATES = 6
_OCTAVE_COST = 0.01
_VOICING_THRESHOLD = 0.45
_SILENCE_THRESHOLD = 0.03


def track_intonation(samples: Samples, *, floor_hz: int = 60, ceiling_hz: int = 600) -> PitchTrack:
    """One frame for each 10 ms of (samples,) at RATE_HZ, centred on it."""
    longest = RATE_HZ // floor_hz
    length = _PERIODS * longest
    rows = frames(padded(samples, (length - HOP) // 2, length // 2), length)[: max(len(samples) // HOP, 1)]
    found = [_candidates(rows[batch], RATE_HZ // ceiling_hz, longest) for batch in batches(len(rows))]
    lags, heights, peaks = (np.concatenate(part) for part in zip(*found, strict=True))
    loudness = peaks / (np.abs(samples).max() + TINY)
    quietness = np.maximum(2 - loudness * ((1 + _VOICING_THRESHOLD) / _SILENCE_THRESHOLD), 0)
    choice = best_path(lags, heights, _VOICING_THRESHOLD + quietness, 1.0)
    chosen = lags[np.arange(len(lags)), np.minimum(choice, _CANDIDATES - 1)]
    return PitchTrack(
        times_s=(np.arange(len(rows)) + 0.5) * HOP_S,
        f0_hz=np.where(choice < _CANDIDATES, RATE_HZ / chosen, np.nan),
        strength=np.maximum(heights.max(axis=1), 0),
    )


def _candidates(rows: Samples, shortest: int, longest: int) -> tuple[Values, Values, Values]:
    """The lag and the height of each frame's best peaks, and the largest sample near its middle."""
    taper = np.hanning(rows.shape[1]).astype(np.float32)
    tapered = (rows - row_means(rows)) * taper
    correlation = _autocorrelation(tapered, longest + 2) / _autocorrelation(taper[None], longest + 2)
    before, middle, after = (correlation[:, shortest + i : longest + 1 + i] for i in (-1, 0, 1))
    offsets, heights = vertex(before, middle, after)
    heights = np.where((middle > before) & (middle >= after), 1 - np.abs(1 - heights), -1)
    lags = np.arange(shortest, longest + 1, dtype=np.float32)
    best = np.argpartition(_OCTAVE_COST * np.log2(lags) - heights, _CANDIDATES, axis=1)[:, :_CANDIDATES]
    return (
        lags[best] + np.take_along_axis(offsets, best, axis=1),
        np.take_along_axis(heights, best, axis=1),
        np.abs(tapered[:, longest:-longest]).max(axis=1),
    )


def _autocorrelation(rows: Samples, lags: int) -> Samples:
    size = -(-(rows.shape[1] + lags) // 128) * 128
    products = np.fft.irfft(power_spectra(rows, size).astype(np.complex64))[:, :lags]
    return np.asarray(products / (products[:, :1] + TINY), np.float32)
