"""The long-term spectrum of a vowel, and what is read from it."""

import numpy as np

from voxscreen.acoustics.audio.framing import (
    RATE_HZ,
    Samples,
    Values,
    decibels,
    frames,
    median,
    power_spectra,
)

NARROW_BAND_BELOW_HZ = 7000

_SIZE = 1024
BIN_HZ = RATE_HZ / _SIZE
_TAPER = np.blackman(_SIZE).astype(np.float32)
_MOST_FRAMES = 64
_STEP_HZ = 250
_CLIFF_DB = 25
_TELEPHONE_DROP_DB = 33
_LINE_WINDOW = RATE_HZ // 10
_LINE_HOP = _LINE_WINDOW // 4
_LINE_TAPER = np.hanning(_LINE_WINDOW).astype(np.float32)
_OCTAVES_HZ = np.array([62.5, 500, 1000, 2000, 4000])


def long_term_spectrum(samples: Samples) -> Values:
    """The share of the power in each bin of BIN_HZ, from 0 to 8 kHz.

    From (samples,) at RATE_HZ to (512,), which adds up to 1. Two equal tones hold half of the power each:

    >>> phases = 2 * np.pi / RATE_HZ * np.arange(8000, dtype=np.float32)
    >>> spectrum = long_term_spectrum(np.sin(500 * phases) + np.sin(2000 * phases))
    >>> spectrum.shape, round(band_db(spectrum, 400, 600), 1)
    ((512,), -3.0)
    """
    rows = frames(samples, _SIZE, max(_SIZE // 2, len(samples) // _MOST_FRAMES))
    power = power_spectra(rows * _TAPER, _SIZE)[:, :-1].sum(axis=0, dtype=np.float64) + 1e-20
    return np.asarray(power / power.sum())


def strongest_line(samples: Samples, spectrum: Values) -> tuple[float, float]:
    """Its frequency, and how far that typically strays, in Hz. No person holds a pitch as mains does."""
    peak_hz = max(int(spectrum.argmax()), 3) * BIN_HZ
    rows = frames(samples[: 4 * RATE_HZ], _LINE_WINDOW, _LINE_HOP)
    if len(rows) < 3:
        return peak_hz, 100.0
    angles = (2 * np.pi * (peak_hz / RATE_HZ * np.arange(_LINE_WINDOW) % 1)).astype(np.float32)
    line = np.vecdot(rows, np.cos(angles) * _LINE_TAPER) - 1j * np.vecdot(rows, np.sin(angles) * _LINE_TAPER)
    turns = np.angle(line[1:] * line[:-1].conj() * np.exp(-1j * float(angles[_LINE_HOP]))) / (2 * np.pi)
    hz = peak_hz + turns.astype(np.float64) * RATE_HZ / _LINE_HOP
    centre_hz = float(median(hz))
    return centre_hz, float(median(np.abs(hz - centre_hz)))


def band_db(spectrum: Values, low_hz: float, high_hz: float) -> float:
    """The level of a band, relative to the whole."""
    return float(decibels(spectrum[round(low_hz / BIN_HZ) : round(high_hz / BIN_HZ)].sum()))


def bandwidth_hz(spectrum: Values, source_rate_hz: int) -> float:
    """The highest frequency that was recorded, up to 8 kHz. A call saved at 48 kHz still ends near 4 kHz.

    A filter leaves a cliff with nothing above it, where a voice only slopes and dips between formants.
    """
    levels = decibels(spectrum.reshape(-1, round(_STEP_HZ / BIN_HZ)).sum(axis=1))
    above = np.maximum.accumulate(levels[::-1])[::-1]
    edges = np.arange(3000 // _STEP_HZ, 7000 // _STEP_HZ)
    drops = np.minimum(levels[edges - 3], levels[edges - 2]) - above[edges + 1]
    cliff_hz = int(edges[drops.argmax()]) * _STEP_HZ if drops.max() > _CLIFF_DB else RATE_HZ
    # A telephone's filter, or a cheap resampler, takes a kilohertz to fall and leaves images higher up.
    drop_db = _mean_db(levels, 2500, 3500) - _mean_db(levels, 4750, 6500)
    if cliff_hz >= NARROW_BAND_BELOW_HZ and drop_db > _TELEPHONE_DROP_DB:
        cliff_hz = 4000
    return min(cliff_hz, source_rate_hz / 2, RATE_HZ / 2)


def _mean_db(levels: Values, low_hz: int, high_hz: int) -> float:
    return float(levels[low_hz // _STEP_HZ : high_hz // _STEP_HZ].mean())


def tilt_db_per_octave(spectrum: Values) -> float:
    """The slope of the power density through the four bands that end at 0.5, 1, 2 and 4 kHz."""
    edges = np.rint(_OCTAVES_HZ / BIN_HZ).astype(np.intp)
    density = decibels(np.add.reduceat(spectrum, edges)[:-1] / np.diff(edges))
    return float(density @ [-0.3, -0.1, 0.1, 0.3])
