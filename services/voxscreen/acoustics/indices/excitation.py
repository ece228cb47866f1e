"""The glottal-to-noise excitation ratio (Michaelis, Gramss and Strube, 1997).

A closing glottis excites every band at once, so their envelopes rise together. Breath noise does not.
"""

import numpy as np

from voxscreen.acoustics.audio.framing import (
    TINY,
    Samples,
    batches,
    frames,
    padded,
    quick_size,
    row_means,
    spectra,
)
from voxscreen.acoustics.audio.resampling import resample

_RATE_HZ = 10_000
_ORDER = 13
_STEP = _RATE_HZ // 100
_WINDOW = 6 * _STEP
_GAUSSIAN = np.exp(-48 * np.linspace(-0.5, 0.5, _WINDOW) ** 2).astype(np.float32)
_BAND_HZ = 1000
_LOWER_EDGES_HZ = np.arange(0, 4001, 80)
# Bands are compared from half their width apart. The nearest such pair is always the most alike.
_BANDS_APART = 7


def glottal_to_noise_ratio(samples: Samples, rate_hz: int) -> float:
    """The best correlation between two bands' envelopes, from 0 to 1."""
    flat = _whitened(resample(samples, rate_hz, _RATE_HZ))
    size = quick_size(len(flat))
    spectrum = spectra(flat, size)
    taper = np.hanning(size * _BAND_HZ // _RATE_HZ).astype(np.float32)
    # Each band is moved down to 0 Hz, where half as many samples hold its envelope.
    envelopes = np.empty((len(_LOWER_EDGES_HZ), len(flat) // 2), np.float32)
    # numpy transforms four rows side by side.
    for batch in batches(len(envelopes), 4):
        bands = np.zeros((4, size // 2), np.complex64)
        for band, first in zip(bands, _LOWER_EDGES_HZ[batch] * size // _RATE_HZ, strict=False):
            band[: len(taper)] = spectrum[first : first + len(taper)] * taper
        waves = np.fft.ifft(bands, norm="ortho")
        np.abs(waves[: batch.stop - batch.start, : envelopes.shape[1]], out=envelopes[batch])
    envelopes -= row_means(envelopes)
    envelopes /= np.sqrt(np.vecdot(envelopes, envelopes))[:, None] + TINY
    lower, upper = envelopes[:-_BANDS_APART], envelopes[_BANDS_APART:]
    return max(
        float(np.vecdot(lower[:, 1:-1], upper[:, lag:][:, : lower.shape[1] - 2]).max()) for lag in range(3)
    )


def _whitened(samples: Samples) -> Samples:
    """What is left of each 10 ms after linear prediction."""
    count = len(samples) // _STEP
    rows = frames(padded(samples, (_WINDOW - _STEP) // 2, _WINDOW), _WINDOW, _STEP)[:count].astype(np.float64)
    rows *= _GAUSSIAN
    lags = np.arange(_ORDER + 1)
    products = np.column_stack([np.vecdot(rows[:, lag:], rows[:, : _WINDOW - lag]) for lag in lags])
    products[:, 0] += 1e-12 * products[:, 0] + TINY
    weights = np.linalg.solve(products[:, np.abs(lags[1:, None] - lags[1:])], products[:, 1:, None])
    past = frames(padded(samples, _ORDER, 0), _ORDER, 1)[: count * _STEP].reshape(count, _STEP, _ORDER)
    return np.asarray(samples[: count * _STEP] - (past @ weights[:, ::-1]).ravel(), np.float32)
