"""The pitch of running speech, by Boersma's (1993) autocorrelation method.

Its windows are three periods long, so unlike the vowel's tracker it does not take a consonant for a voice.
"""

from functools import cache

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
    quick_size,
    row_means,
    tapered,
    vertex,
)
from voxscreen.acoustics.measures.pitch import PitchTrack, best_f0_hz, best_peaks

_PERIODS = 3


def track_intonation(samples: Samples, *, floor_hz: int = 60, ceiling_hz: int = 600) -> PitchTrack:
    """One frame for each 10 ms of (samples,) at RATE_HZ, centred on it."""
    longest = RATE_HZ // floor_hz
    length = _PERIODS * longest
    rows = frames(padded(samples, (length - HOP) // 2, length // 2), length)[: max(len(samples) // HOP, 1)]
    found = [_candidates(rows[batch], RATE_HZ // ceiling_hz, longest) for batch in batches(len(rows))]
    lags, heights, peaks = (np.concatenate(part) for part in zip(*found, strict=True))
    return PitchTrack(
        times_s=(np.arange(len(rows)) + 0.5) * HOP_S,
        f0_hz=best_f0_hz(lags, heights, peaks / (np.abs(samples).max() + TINY), 1.0),
        strength=np.maximum(heights.max(axis=1), 0),
    )


def _candidates(rows: Samples, shortest: int, longest: int) -> tuple[Values, Values, Values]:
    """The lag and the height of each frame's best peaks, and the largest sample near its middle."""
    taper, own = _taper(longest)
    padded_rows = tapered(rows - row_means(rows), taper, quick_size(len(taper) + len(own)))
    correlation = _autocorrelation(padded_rows, len(own)) / own
    peaks = best_peaks(correlation, shortest, longest)
    offsets, heights = vertex(*(correlation.ravel()[peaks.places + i] for i in (-1, 0, 1)))
    return (
        *peaks.as_candidates(peaks.places % len(own) + offsets, heights),
        np.abs(padded_rows[:, longest : len(taper) - longest]).max(axis=1),
    )


@cache
def _taper(longest: int) -> tuple[Samples, Samples]:
    """And its own autocorrelation."""
    taper = np.hanning(_PERIODS * longest).astype(np.float32)
    return taper, _autocorrelation(padded(taper, 0, len(taper))[None], longest + 2)[0]


def _autocorrelation(rows: Samples, lags: int) -> Samples:
    products = np.fft.irfft(power_spectra(rows, rows.shape[1]).astype(np.complex64))[:, :lags]
    return np.asarray(products / (products[:, :1] + TINY), np.float32)
