"""Turns down the rumble of traffic or ventilation that lies below the voice's first harmonic."""

import numpy as np

from voxscreen.acoustics.audio.framing import RATE_HZ, TINY, Samples, frames, power_spectra

_SIZE = 2048
_TAPER = np.hanning(_SIZE).astype(np.float32)
_LOWEST_HZ = 30
# As shares of F0: the filter works fully up to the first, and not at all from the second.
_EDGE = (0.7, 0.85)
# Shares of the vowel's power. The second is usual in a clinic, where a model learns what silence is.
_AUDIBLE, _USUAL = 10 ** (-38 / 10), 10 ** (-46 / 10)


def without_rumble(samples: Samples, vowel: slice, pause: slice, f0_hz: float | None) -> Samples:
    """`samples` itself unless the pause rumbles. In the vowel, such sound may be a rough voice's own."""
    if f0_hz is None or len(samples[pause]) < 2 * _SIZE:
        return samples
    hz = np.arange(int(f0_hz * _SIZE / RATE_HZ) + 1) * RATE_HZ / _SIZE
    heard = power_spectra(frames(samples[pause], _SIZE, _SIZE // 2) * _TAPER, _SIZE, len(hz)).mean(axis=0)
    shares = 2 * heard / (np.mean(_TAPER**2) * _SIZE * samples[vowel].var() + TINY)
    below = (hz > _LOWEST_HZ) & (hz < _EDGE[0] * f0_hz)
    if shares[below].sum() < _AUDIBLE:
        return samples
    cut = np.maximum(1 - np.sqrt(_USUAL / below.sum() / (shares + TINY)), 0)
    cut *= np.interp(hz / f0_hz, _EDGE, (1, 0))
    size = 1 << (len(samples) + _SIZE).bit_length()
    spectrum = np.fft.rfft(samples, size, norm="ortho")
    spectrum *= 1 - np.interp(np.fft.rfftfreq(size, 1 / RATE_HZ), hz, cut)
    return np.fft.irfft(spectrum, norm="ortho")[: len(samples)].astype(np.float32)
