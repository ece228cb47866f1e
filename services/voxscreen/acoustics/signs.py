"""Measurements that tell a usable recording from a faulty one. `quality` holds their limits."""

import numpy as np

from voxscreen.acoustics.framing import RATE_HZ, TINY, Samples, Values, decibels, frames, median
from voxscreen.acoustics.spectrum import BIN_HZ, band_db
from voxscreen.acoustics.vowel import Vowel

_LINE_WINDOW = RATE_HZ // 10
_LINE_HOP = _LINE_WINDOW // 4
_LINE_TAPER = np.hanning(_LINE_WINDOW)


def clipped_share(samples: Samples) -> float:
    """The share of samples piled up at a ceiling or a floor, whatever gain was applied afterwards."""
    ordered = np.sort(samples[:: len(samples) // 100_000 + 1])
    ordered -= ordered[len(ordered) // 2]
    return _piled_share(ordered) + _piled_share(-ordered[::-1])


def _piled_share(ordered: Samples) -> float:
    # A waveform's density thins out towards its peaks. A ceiling, even one blurred by a codec, is a bump.
    peak = ordered[-1 - len(ordered) // 2000]
    counts = np.diff(np.searchsorted(ordered, peak * np.linspace(0.51, 1.01, 11, dtype=np.float32)))
    return float((counts - 1.5 * np.minimum.accumulate(counts)).clip(0).sum() / len(ordered))


def purity_db(spectrum: Values) -> float:
    """How far the strongest spectral line stands above everything else together."""
    peak = int(spectrum.argmax())
    line = spectrum[max(peak - 3, 0) : peak + 4].sum()
    return float(decibels(line / (1 - line + 1e-12)))


def strongest_line(vowel: Vowel) -> tuple[float, float]:
    """Its frequency, and how far that typically strays, in percent. No person holds a pitch as mains does."""
    peak = max(int(vowel.spectrum.argmax()), 3)
    rows = frames(vowel.middle(4).samples, _LINE_WINDOW, _LINE_HOP)
    angles = 2 * np.pi * peak * BIN_HZ / RATE_HZ * np.arange(_LINE_WINDOW)
    parts = rows @ (np.stack((np.cos(angles), -np.sin(angles))) * _LINE_TAPER).T.astype(np.float32)
    line = parts[:, 0] + 1j * parts[:, 1]
    if len(line) < 3:
        return peak * BIN_HZ, 100.0
    turns = np.angle(line[1:] * line[:-1].conj() * np.exp(-1j * angles[_LINE_HOP])) / (2 * np.pi)
    hz = peak * BIN_HZ + turns * RATE_HZ / _LINE_HOP
    centre_hz = float(median(hz))
    return centre_hz, float(100 * median(np.abs(hz - centre_hz)) / centre_hz)


def formant_db(spectrum: Values) -> float:
    """How far the spectrum between 0.5 and 1.6 kHz rises above a straight slope from below it to above it.

    Hiss and rumble slope smoothly. A mouth open for "ah" resonates there, with or without a voice.
    """
    below, above = band_db(spectrum, 190, 440) - 24, band_db(spectrum, 1750, 3500) - 32.4
    middle = band_db(spectrum, 500, 1600) - 30.4
    return middle - (below + above) / 2


def hiss_db(spectrum: Values, bandwidth_hz: float) -> float:
    """The level that flat noise would have if it filled the spectrum up to its lowest valley."""
    width = round(250 / BIN_HZ)
    bands = spectrum[: int(0.85 * bandwidth_hz / 250) * width].reshape(-1, width).sum(axis=1)
    return float(decibels(bands[2:].min() * bandwidth_hz / 250))


def egg_likeness(vowel: Vowel) -> float:
    """Above 0 for an EGG, and below for sound from a microphone."""
    slopes = np.diff(vowel.samples)
    squares = slopes * slopes
    skew = np.dot(squares, slopes) / len(slopes) / (squares.mean() ** 1.5 + TINY)
    return float(skew - formant_db(vowel.spectrum) / 3 - 1)
