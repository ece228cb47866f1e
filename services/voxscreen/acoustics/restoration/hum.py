"""Finds the steady lines of the mains or a motor, and subtracts them.

Between a clear voice's first harmonics, and below them, the noise lies 50 to 70 dB under the vowel. A hum
30 dB under it is therefore the loudest thing in the very place where breath noise is measured.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from voxscreen.acoustics.audio.framing import (
    RATE_HZ,
    TINY,
    Samples,
    Values,
    frames,
    median,
    power_spectra,
    ramp,
    variance,
)
from voxscreen.acoustics.audio.resampling import resample

MAINS_HZ = (50, 60)

_RATE_HZ = 4000
_LOWEST_HZ, _HIGHEST_HZ = 40, 1700
_MAINS_TOLERANCE = 0.02
_MOST_LINES = 24
_APART_HZ = 3
_HOP = 80
_TAPER = np.hanning(6 * _HOP + 1)[:-1]
_SHORTEST_S, _LONGEST_S = 0.25, 4
# A line's power over the median around it, which noise alone seldom reaches.
_PROMINENCE = 10 ** (15 / 10)
_SIDE_BINS = np.arange(5, 23, 2)
# In nepers and radians. The lines of a voice, even of one with two pitches, stray by more.
_STEADY = 0.15
# Shares of the vowel's power. Clinics' trimmed vowels have fainter lines, which models were fitted with.
_AUDIBLE_IN_VOWEL, _AUDIBLE_IN_PAUSE = 10 ** (-34 / 10), 10 ** (-42 / 10)
_HIDDEN_WITHIN, _HIDDEN_FACTOR = 0.05, 3
_NEGLIGIBLE = 10 ** (-65 / 10)
# Anything louder may be all that there is, and is for the quality checks to name.
_LOUDEST = 0.4
# Hum changes over seconds. The long tails let a pause speak for a line that the voice covers.
_SLOW = (1 + np.linspace(-6, 6, 12 * _RATE_HZ // _HOP + 1) ** 2) ** -2


def without_hum(samples: Samples, vowel: slice, pause: slice, f0_hz: float | None) -> Samples:
    """`samples` itself if it has no audible hum. The pause may be empty, and the vowel have no pitch."""
    power, held = variance(samples[vowel]), _slowed(samples[vowel])
    hz, levels = _lines(held, _NEGLIGIBLE * power)
    foreign = ~_of_the_voice(hz, f0_hz, len(held) / _RATE_HZ)
    hz, levels = hz[foreign], levels[foreign]
    steady = _steady(held, hz, np.flatnonzero(levels > _AUDIBLE_IN_VOWEL * power / 20))
    hz, levels = hz[steady], levels[steady]
    audible = levels @ _with_hidden(hz, f0_hz) > _AUDIBLE_IN_VOWEL * power

    if len(paused := _slowed(samples[pause])):
        paused_hz, paused_levels = _lines(paused, _NEGLIGIBLE * power)
        steady = _steady(paused, paused_hz, np.arange(len(paused_hz)))
        audible |= paused_levels[steady].sum() > _AUDIBLE_IN_PAUSE * power
        hz, levels = np.append(hz, paused_hz[steady]), np.append(levels, paused_levels[steady])
    if not audible or levels.max() > _LOUDEST * power:
        return samples
    hum = _hum(resample(samples, RATE_HZ, _RATE_HZ), hz[np.argsort(-levels)].tolist(), float(levels.max()))
    return samples - resample(np.pad(hum, (0, 1)), _RATE_HZ, RATE_HZ)[: len(samples)]


def _slowed(samples: Samples) -> Samples:
    """At the low rate. Empty if it is too short to show a line."""
    if len(samples) < _SHORTEST_S * RATE_HZ:
        return samples[:0]
    return resample(samples[: _LONGEST_S * RATE_HZ], RATE_HZ, _RATE_HZ)


def _hum(low: Samples, heard_hz: list[float], strongest: float) -> Values:
    """The lines that were heard, strongest first, and the rest of their family."""
    hum, found = np.zeros_like(low), list[float]()
    for line_hz in heard_hz[:_MOST_LINES]:
        if all(abs(line_hz - other) > _APART_HZ for other in found):
            line, exact_hz = _follow(low - hum, line_hz, search_hz=_APART_HZ / 2)
            hum += line
            found.append(exact_hz)
    # Harmonics that lie beside the voice's cannot be seen, but the others tell where they are.
    for line_hz in _family(found)[:_MOST_LINES]:
        if all(abs(line_hz - other) > _APART_HZ for other in found):
            line, _ = _follow(low - hum, line_hz, search_hz=0)
            if line.var() < 2 * strongest:
                hum += line
    return hum


def _lines(samples: Samples, least: float) -> tuple[Values, Values]:
    """The frequency and power of each peak over `least` that is as narrow as this length of sound allows."""
    if not len(samples):
        return np.empty(0), np.empty(0)
    size = 2 << len(samples).bit_length()
    taper = 1 + np.cos(np.pi * ramp(len(samples)))
    power = power_spectra(samples * taper, size) * (2 * size / taper.sum() ** 2)
    first, last = _LOWEST_HZ * size // _RATE_HZ, _HIGHEST_HZ * size // _RATE_HZ
    before, middle, after = (power[first + i : last + i] for i in (-1, 0, 1))
    peaks = first + ((middle > least) & (middle > before) & (middle >= after)).nonzero()[0]
    offsets = np.rint(_SIDE_BINS * size / len(samples) / 2).astype(np.intp)
    below, above = median(power.take(peaks[:, None] + np.array([[-offsets], [offsets]]), mode="clip"))
    peaks = peaks[power[peaks] > _PROMINENCE * (below + above) / 2]
    return peaks * _RATE_HZ / size, power[peaks]


def _of_the_voice(hz: Values, f0_hz: float | None, duration_s: float) -> NDArray[np.bool_]:
    """On a harmonic, or on a subharmonic, which is a sign of disorder unless it is the mains' own."""
    if f0_hz is None or not len(hz):
        return np.zeros(len(hz), bool)
    harmonic, half, third = (np.abs(hz - np.rint(hz / step) * step) for step in f0_hz / np.arange(1, 4))
    mains = np.abs(hz[:, None] / np.outer(MAINS_HZ, (1, 2)).ravel() - 1).min(axis=1) < _MAINS_TOLERANCE
    near_hz = 1 / duration_s + 0.01 * hz
    return np.asarray((harmonic < 2 * near_hz) | ((np.minimum(half, third) < near_hz) & ~mains))


def _with_hidden(hz: Values, f0_hz: float | None) -> Values:
    """What each line's power counts for: more when the voice would hide the line an octave above."""
    return np.where(np.abs(2 * hz / (f0_hz or np.inf) - 1) < _HIDDEN_WITHIN, _HIDDEN_FACTOR, 1.0)


def _steady(samples: Samples, hz: Values, worth_testing: NDArray[np.intp]) -> NDArray[np.intp]:
    """Which lines have one level and one frequency in the first, the middle and the last half."""
    tested = worth_testing[:_MOST_LINES]
    if not len(tested):
        return tested
    length = len(samples) // 4 * 2
    halves = frames(samples, length, length // 2)[:3] * np.hanning(length).astype(np.float32)
    angles = np.outer(hz[tested], np.arange(length) * (2 * np.pi / _RATE_HZ)).astype(np.float32)
    lines = np.vecdot(halves[:, None], np.cos(angles)) + 1j * np.vecdot(halves[:, None], np.sin(angles))
    steps = (lines[1:] + TINY) / (lines[:-1] + TINY)
    bend = np.abs(np.angle(steps[1] / steps[0])) / 2
    return tested.compress(np.maximum(np.abs(np.log(np.abs(steps))).max(axis=0), bend) < _STEADY)


def _family(found: list[float]) -> list[float]:
    """The multiples of the mains if the strongest line is one of them, and otherwise of the lowest line."""
    base_hz = min(found)
    for mains_hz in MAINS_HZ:
        multiple = max(round(found[0] / mains_hz), 1)
        if abs(found[0] / multiple / mains_hz - 1) < _MAINS_TOLERANCE:
            base_hz = found[0] / multiple
    return list(np.arange(base_hz, _HIGHEST_HZ, base_hz))


def _follow(low: Samples, hz: float, search_hz: float) -> tuple[Values, float]:
    """The line near `hz` as samples, and its frequency. It is read most where the voice covers it least."""
    rows, probe = frames(low, len(_TAPER), _HOP), _turning(-hz, len(_TAPER)) * (2 * _TAPER / _TAPER.sum())
    heard = np.vecdot(rows, probe.real.copy()) + 1j * np.vecdot(rows, probe.imag.copy())
    heard *= _turning(-hz * _HOP, len(rows))
    times_s = (np.arange(len(heard)) * _HOP + len(_TAPER) / 2) / _RATE_HZ
    ends = np.hanning(len(heard) + 2)[1:-1] ** 0.5
    size = 32 << len(heard).bit_length()
    offsets_hz = np.fft.fftfreq(size, _HOP / _RATE_HZ)
    line, offset_hz = np.zeros(len(heard), complex), 0.0
    for _ in range(3):
        weights = ends / (_smoothed(np.abs(heard - line) ** 2, np.ones(9)) + TINY)
        if search_hz:
            fit = np.abs(np.fft.fft(weights * heard, size)) * (np.abs(offsets_hz) <= search_hz)
            offset_hz = float(offsets_hz[fit.argmax()])
        drift = np.exp(2j * np.pi * offset_hz * times_s)
        amplitude = _smoothed(weights * heard / drift, _SLOW) / _smoothed(weights, _SLOW)
        line = amplitude * drift
    hz += offset_hz
    # Within each hop the line's amplitude runs straight from its start to its end.
    edges = np.interp(np.arange(len(low) // _HOP + 2) * _HOP / _RATE_HZ, times_s, amplitude)
    at_starts, within = _turning(hz * _HOP, len(edges) - 1), _turning(hz, _HOP)
    wave = np.outer(edges[:-1] * at_starts, within)
    wave += np.outer(np.diff(edges) * at_starts, within * np.arange(_HOP) / _HOP)
    return wave.ravel()[: len(low)].real, hz


def _turning(hz: float, length: int) -> NDArray[np.complex128]:
    return np.asarray(np.exp(2j * np.pi * hz / _RATE_HZ * np.arange(length)))


def _smoothed(values: NDArray[Any], kernel: Values) -> NDArray[Any]:
    spare = max(len(kernel) // 2 - len(values), 0)
    kernel = kernel[spare : len(kernel) - spare]
    return np.convolve(values, kernel)[len(kernel) // 2 :][: len(values)]
