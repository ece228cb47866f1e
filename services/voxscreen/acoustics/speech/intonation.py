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
    quick_size,
    row_means,
    tapered,
    vertex,
)
from voxscreen.acoustics.measures.pitch import CEILING_HZ, FLOOR_HZ, PitchTrack, best_f0_hz, best_peaks

_SHORTEST, _LONGEST = RATE_HZ // CEILING_HZ, RATE_HZ // FLOOR_HZ
_LAGS = _LONGEST + 2
_WINDOW = 3 * _LONGEST
_FFT = quick_size(_WINDOW + _LAGS)
_TAPER = np.hanning(_WINDOW).astype(np.float32)
_TAPER_CORRELATION = np.correlate(_TAPER, _TAPER, "full")[_WINDOW - 1 :][:_LAGS] / (_TAPER @ _TAPER)


def track_intonation(samples: Samples) -> PitchTrack:
    """One frame for each 10 ms of (samples,) at RATE_HZ, centred on it."""
    rows = frames(padded(samples, (_WINDOW - HOP) // 2, _WINDOW // 2), _WINDOW)[: max(len(samples) // HOP, 1)]
    found = [_candidates(rows[batch]) for batch in batches(len(rows))]
    lags, heights, peaks = (np.concatenate(part) for part in zip(*found, strict=True))
    return PitchTrack(
        times_s=(np.arange(len(rows)) + 0.5) * HOP_S,
        f0_hz=best_f0_hz(lags, heights, peaks / (np.abs(samples).max() + TINY), 1.0),
        strength=np.maximum(heights.max(axis=1), 0),
    )


def _candidates(rows: Samples) -> tuple[Values, Values, Values]:
    """The lag and the height of each frame's best peaks, and the largest sample near its middle."""
    windows = tapered(rows - row_means(rows), _TAPER, _FFT)
    products = np.fft.irfft(power_spectra(windows, _FFT).astype(np.complex64))[:, :_LAGS]
    correlation = np.asarray(products / (products[:, :1] + TINY) / _TAPER_CORRELATION, np.float32)
    peaks = best_peaks(correlation, _SHORTEST, _LONGEST)
    offsets, heights = vertex(*(correlation.ravel()[peaks.places + i] for i in (-1, 0, 1)))
    return (
        *peaks.as_candidates(peaks.places % _LAGS + offsets, heights),
        np.abs(windows[:, _LONGEST : 2 * _LONGEST]).max(axis=1),
    )
