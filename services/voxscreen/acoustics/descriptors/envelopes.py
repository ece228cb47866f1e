"""Descriptors from the envelope of each band: how sharply the folds excite it, and when in the cycle.

Folds that close well strike every band once a cycle. Breath noise fills the time between the strikes.
"""

from functools import lru_cache

import numpy as np

from voxscreen.acoustics.audio.framing import RATE_HZ, Values, frames, ramp, row_means
from voxscreen.acoustics.descriptors.bands import TOP_HZ, Block, hann, log, modulation, weighted_sums
from voxscreen.acoustics.descriptors.harmonics import WINDOW_CYCLES, Harmonics, between_samples, unit

_BANDS_HZ = np.array([(80, 700), (500, 1500), (1200, 2300), (2200, 3400), (3400, 5200), (5200, TOP_HZ)])
_DECIMATION = 4
_POINTS = 32
_HOP_CYCLES = 2
_TAPER = hann(WINDOW_CYCLES * _POINTS)
_MULTIPLES_OF_F0 = np.array([0, 0.5, 1, 1.5, 2, 3])
_ANGLES = 2 * np.pi * np.outer(np.arange(len(_TAPER)) / _POINTS, _MULTIPLES_OF_F0)
# Real and imaginary parts side by side, so that one real product gives the few lines that are wanted.
_LINES = (_TAPER[:, None] * np.exp(-1j * _ANGLES)).astype(np.complex64).view(np.float32).T.copy()


def envelope_blocks(harmonics: Harmonics) -> dict[str, Block]:
    positions = harmonics.positions[:, :: harmonics.positions.shape[1] // _POINTS] / _DECIMATION
    envelopes = between_samples(_envelopes(harmonics), positions)
    windows = (frames(band.ravel(), len(_TAPER), _HOP_CYCLES * _POINTS) for band in envelopes)
    lines = np.array([weighted_sums(rows, _LINES) for rows in windows]).view(np.complex64)
    depth = np.abs(lines[..., 1:]) / (lines[..., :1].real + 1e-12)
    timing = (unit(lines[..., 2]) * harmonics.phases[::_HOP_CYCLES, 0].conj()).mean(axis=1)
    signed = harmonics.polarity * timing
    top_hz = _BANDS_HZ[:, 1].astype(np.float64)
    by_cycle = row_means(envelopes.reshape(-1, _POINTS)).reshape(len(envelopes), -1)
    flutter = modulation(log(by_cycle), harmonics.f0_hz, (0, 2.5, 5, 10, 20, 40))
    return {
        "strike_depth": Block(log(depth**2).mean(axis=1), top_hz),
        "strike_timing": Block(
            np.column_stack((signed.real, signed.imag, log(np.maximum(1 - np.abs(timing), 0)))), top_hz
        ),
        "flutter": Block(flutter, top_hz),
    }


def _envelopes(harmonics: Harmonics) -> Values:
    """(bands, samples / 4), with the formants levelled so that their ringing does not blur the strikes."""
    size = 2 * (len(harmonics.spectrum) - 1)
    levels = harmonics.levels.mean(axis=0)
    smooth = np.convolve(np.concatenate((levels[:1], levels, levels[-1:])), (0.25, 0.5, 0.25), "valid")
    bins, edges = _band_bins(size)
    hz = np.arange(bins[-1].stop) * (RATE_HZ / size)
    gain = np.exp(np.interp(hz, harmonics.frequencies_hz, -0.5 * smooth), dtype=np.float32)
    levelled = harmonics.spectrum[: len(gain)] * gain
    # numpy transforms four rows side by side, so eight take less time than six.
    shifted = np.zeros((8, size // _DECIMATION), np.complex64)
    for row, band, edge in zip(shifted, bins, edges, strict=False):
        np.multiply(levelled[band], edge, out=row[: len(edge)])
    return np.abs(np.fft.ifft(shifted, norm="ortho")[: len(bins)])


@lru_cache(maxsize=32)
def _band_bins(size: int) -> tuple[list[slice], list[Values]]:
    """Each band's bins, and the gain that softens its edges."""
    bins = [slice(low, high) for low, high in (_BANDS_HZ * size // RATE_HZ).tolist()]
    return bins, [np.minimum(1, 4 * (1 - np.abs(ramp(band.stop - band.start)))) for band in bins]
