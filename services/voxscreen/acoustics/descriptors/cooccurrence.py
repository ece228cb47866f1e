"""Texture of the mel spectrogram, from "Enhanced Living by Assessing Voice Pathology Using a
Co-Occurrence Matrix". docs/methods.md gives the choices made where the paper is silent."""

from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from voxscreen.acoustics.descriptors.landmark import strongest_pulse

FRAME_S = 0.04
FILTERS = 24
LOWEST_CENTRE_HZ, HIGHEST_CENTRE_HZ = 200.0, 8000.0
LEVELS = 8
LEVEL_DB = 8.0
WINDOW_FRAMES = 12

MATRICES = ("time, distance 1", "time, distance 2", "frequency, distance 1", "frequency, distance 2")
STATISTICS = ("energy", "entropy", "contrast", "homogeneity")

_CELLS = LEVELS * LEVELS
_SQUARED_GAP = (np.subtract.outer(np.arange(LEVELS), np.arange(LEVELS)) ** 2).ravel()
_GAP_WEIGHTS = np.stack([_SQUARED_GAP, 1 / (1 + _SQUARED_GAP)], axis=1).astype(np.float32)
_TINY = np.float32(1e-30)


def cooccurrence_features(samples: NDArray[np.floating[Any]], rate_hz: int) -> NDArray[np.float32]:
    """The 16 features of each window of 12 frames, as (windows, 16).

    Column 4m + s holds STATISTICS[s] of MATRICES[m]. The window moves one frame at a time, and a
    vowel shorter than 12 frames is one shorter window. Gain, polarity and offset have no effect.
    """
    frame = round(FRAME_S * rate_hz)
    start = strongest_pulse(samples, rate_hz) % frame if len(samples) >= 2 * frame else 0
    return summarise(cooccurrence_matrices(quantise(mel_energies(samples[start:], rate_hz))))


def mel_energies(samples: NDArray[np.floating[Any]], rate_hz: int) -> NDArray[np.float32]:
    """The energy of each 40 ms frame in each mel filter, as (frames, 24), on an arbitrary scale."""
    taper, filters = _analysis(rate_hz)
    size = len(taper)
    count = max(len(samples) // size, 1)
    kept = samples[: count * size]
    kept = (kept - kept.mean()).astype(np.float32, copy=False)
    frames = (kept if len(kept) >= size else np.pad(kept, (0, size - len(kept)))).reshape(count, size)
    frames *= taper / max(frames.max(), -frames.min(), _TINY)
    spectra = np.fft.rfft(frames, norm="forward")[:, : len(filters)]
    energies: NDArray[np.float32] = np.abs(spectra) ** 2 @ filters
    return energies


def quantise(energies: NDArray[np.float32]) -> NDArray[np.intp]:
    """Levels 0 to 7 in steps of 8 dB, where level 7 reaches up to the vowel's strongest energy."""
    decades = np.log10(energies + _TINY)
    steps_down = ((decades.max() - decades) * (10 / LEVEL_DB)).astype(np.intp)
    levels: NDArray[np.intp] = np.maximum(LEVELS - 1 - steps_down, 0)
    return levels


def cooccurrence_matrices(levels: NDArray[np.intp]) -> NDArray[np.float32]:
    """P[w, m, i, j]: the share of pairs in window w where level j follows level i as MATRICES[m] says.

    From (frames, filters) to (windows, 4, 8, 8). A matrix with no pairs at all is zero. In the single frame
    [0, 0, 1, 1] the pairs along frequency at distance 1 are (0, 0), (0, 1) and (1, 1):

    >>> cooccurrence_matrices(np.array([[0, 0, 1, 1]]))[0, 2, :2, :2].round(2)
    array([[0.33, 0.33],
           [0.  , 0.33]], dtype=float32)
    """
    frames = len(levels)
    span = min(WINDOW_FRAMES, frames)
    windows = frames - span + 1
    first = levels * LEVELS + np.arange(0, frames * _CELLS, _CELLS)[:, None]
    pairs = (
        (first[:-1] + levels[1:], span - 1),
        (first[:-2] + levels[2:], span - 2),
        (first[:, :-1] + levels[:, 1:], span),
        (first[:, :-2] + levels[:, 2:], span),
    )
    shares = np.zeros((windows, len(MATRICES), _CELLS), np.float32)
    for m, (cells, rows) in enumerate(pairs):
        if rows > 0:
            # Each pair is counted once, in the frame where it starts. A window then sums its frames' counts.
            counts = np.bincount(cells.ravel(), minlength=frames * _CELLS).astype(np.float32)
            frame_bytes = _CELLS * counts.itemsize
            strides = (frame_bytes, frame_bytes, counts.itemsize)
            by_window = np.ndarray((windows, rows, _CELLS), np.float32, counts, 0, strides)
            np.matmul(np.full(rows, 1 / (rows * cells.shape[1]), np.float32), by_window, out=shares[:, m])
    return shares.reshape(windows, 4, LEVELS, LEVELS)


def summarise(matrices: NDArray[np.float32]) -> NDArray[np.float32]:
    """Energy ΣP², entropy −ΣP ln P, contrast Σ(i−j)²P and homogeneity ΣP/(1+(i−j)²), as (windows, 16).

    Three cells of 1/3, one of them beside the diagonal, give 1/3, ln 3, 1/3 and 5/6:

    >>> summarise(cooccurrence_matrices(np.array([[0, 0, 1, 1]])))[0, 8:12].round(2)
    array([0.33, 1.1 , 0.33, 0.83], dtype=float32)
    """
    shares = matrices.reshape(-1, _CELLS)
    features = np.empty((len(shares), 4), np.float32)
    features[:, 0] = np.vecdot(shares, shares)
    features[:, 1] = -np.vecdot(shares, np.log(shares + _TINY))
    features[:, 2:] = shares @ _GAP_WEIGHTS
    return features.reshape(len(matrices), -1)


@lru_cache(maxsize=16)
def _analysis(rate_hz: int) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """The Hann taper of one frame, and the triangular filters as (bins, 24)."""
    size = round(FRAME_S * rate_hz)
    low, high = _mel(np.array([LOWEST_CENTRE_HZ, HIGHEST_CENTRE_HZ]))
    centres, spacing = np.linspace(low, high, FILTERS, retstep=True)
    bins_hz = np.fft.rfftfreq(size, 1 / rate_hz)
    # The top filter stops at its centre, so that every rate from 16 kHz up gives the same features.
    bins = _mel(bins_hz[bins_hz <= HIGHEST_CENTRE_HZ])
    filters = np.maximum(1 - np.abs(bins[:, None] - centres) / spacing, 0)
    return np.hanning(size + 1)[:-1].astype(np.float32), filters.astype(np.float32)


def _mel(frequency_hz: NDArray[np.floating[Any]]) -> NDArray[np.floating[Any]]:
    return np.asarray(2595 * np.log10(1 + frequency_hz / 700))
