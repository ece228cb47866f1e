"""Descriptors from the harmonics, cycle by cycle: their strength, their phases, and the noise between them.

The vowel is first resampled so that every cycle has the same length. Each harmonic then sits on one bin
however the pitch wanders, and what is left between the bins is noise.
"""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from voxscreen.acoustics.audio.framing import RATE_HZ, Samples, Values, frames, median, quick_size
from voxscreen.acoustics.descriptors.bands import (
    TELEPHONE_TOP_HZ,
    TOP_HZ,
    Block,
    hann,
    log,
    mel_steps_hz,
    weighted_sums,
)
from voxscreen.acoustics.descriptors.frames import Contour

Phasors = NDArray[np.complexfloating[Any, Any]]

WINDOW_CYCLES = 4

_OVERSAMPLING = 4
_LONG_WINDOW_CYCLES = 12
_FIRST_HARMONICS = 8
_CENTRES_HZ = np.append(mel_steps_hz(250, 3100, 13), (3800, 4500, 5200, 5900, 6600))
_WIDTHS_HZ = np.gradient(_CENTRES_HZ)


@dataclass(frozen=True)
class Harmonics:
    f0_hz: float
    spectrum: Phasors
    """Of the whole vowel."""
    positions: Values
    """(cycles, points): where in the vowel each point of each cycle lies, in samples."""
    warped: Samples
    """The vowel at those points, end to end."""
    amplitudes: Phasors
    """(windows, harmonics), for a window of four cycles starting at every cycle."""
    levels: Values
    noise: Values
    """Log power on each harmonic, and half way to the one below, against the telephone band's total."""

    @cached_property
    def frequencies_hz(self) -> Values:
        return self.f0_hz * np.arange(1, self.amplitudes.shape[1] + 1)

    @cached_property
    def phases(self) -> Phasors:
        return unit(self.amplitudes)

    @cached_property
    def phase_steps(self) -> Phasors:
        """Each harmonic's phase less those of the one below and the first, which leaves the pulse's shape."""
        steps: Phasors = self.phases[:, 1:] * (self.phases[:, :-1] * self.phases[:, :1]).conj()
        return steps

    @cached_property
    def polarity(self) -> float:
        """From -1 to 1, and negated when the signal is. Near 0 when unclear, so noise cannot flip it."""
        steps = self.phase_steps[:, :_FIRST_HARMONICS].mean(axis=0)
        return float(
            np.tanh(2 * steps[:2].real.sum() - 1.4 * steps[2:6].imag.sum() + 0.6 * steps[2:].real.sum())
        )


def unit(values: Phasors) -> Phasors:
    scaled: Phasors = values * (1 / (np.abs(values) + np.float32(1e-12)))
    return scaled


def between_samples(signal: Values, positions: Values) -> Values:
    """Linear interpolation along the last axis."""
    before = positions.astype(np.intp)
    earlier = signal.take(before, axis=-1, mode="clip")
    between: Values = signal.take(before + 1, axis=-1, mode="clip")
    between -= earlier
    between *= (positions - before).astype(np.float32)
    between += earlier
    return between


def track_harmonics(samples: Samples, contour: Contour) -> Harmonics:
    f0_hz = float(median(contour.f0_hz))
    # Enough points that nothing under half the sample rate folds back, even where the pitch dips.
    points = 32 * int(np.ceil(1.2 * RATE_HZ / f0_hz / 32))
    grid = np.arange(0, len(samples), 8)
    elapsed_cycles = np.cumsum(np.interp(grid, *contour)) * 8 / RATE_HZ
    cycles = int(elapsed_cycles[-1] - elapsed_cycles[0])
    positions = np.interp(np.arange(cycles * points) / points + elapsed_cycles[0], elapsed_cycles, grid)

    size = quick_size(len(samples) + 64)
    spectrum = np.fft.rfft(samples, size, norm="ortho")
    # One transform for each phase between two samples, since numpy does four rows side by side.
    fine: NDArray[Any] = np.empty(_OVERSAMPLING * size, np.float32)
    np.fft.irfft(spectrum * _advances(size), size, norm="ortho", out=fine.reshape(size, -1).T)
    warped = between_samples(fine, _OVERSAMPLING * positions).astype(np.float32, copy=False)

    window = WINDOW_CYCLES * points
    lines = np.fft.rfft(frames(warped, window, points) * hann(window), norm="ortho")
    count = max(_FIRST_HARMONICS + 1, int(TOP_HZ / f0_hz))
    amplitudes = np.ascontiguousarray(lines[:, WINDOW_CYCLES::WINDOW_CYCLES][:, :count])
    power = np.abs(amplitudes) ** 2
    noise = np.abs(lines[:, WINDOW_CYCLES // 2 :: WINDOW_CYCLES][:, :count]) ** 2
    total = power[:, : int(TELEPHONE_TOP_HZ / f0_hz)].sum(axis=1).mean() + 1e-12
    return Harmonics(
        f0_hz,
        spectrum,
        positions.reshape(cycles, points),
        warped,
        amplitudes,
        log(power / total),
        log(noise / total),
    )


@lru_cache(maxsize=32)
def _advances(size: int) -> Phasors:
    """What moves a signal on by each part of a sample, at the level of one that was padded with zeros."""
    turns = np.outer(np.arange(_OVERSAMPLING) / _OVERSAMPLING, np.fft.rfftfreq(size))
    return np.asarray(np.exp(2j * np.pi * turns) / _OVERSAMPLING**0.5, np.complex64)


def harmonic_blocks(harmonics: Harmonics) -> dict[str, Block]:
    bands = _band_weights(harmonics)
    levels, noise = harmonics.levels.mean(axis=0), harmonics.noise.mean(axis=0)
    clarity = np.sort(weighted_sums(harmonics.levels - harmonics.noise, bands), axis=0)
    tenth = len(clarity) // 10
    steps = harmonics.phase_steps
    shape = steps[:, :_FIRST_HARMONICS].mean(axis=0)
    curvature = (steps[:, 1:7] * steps[:, :6].conj()).mean(axis=0)
    phase_change = log(np.maximum(1 - np.abs((steps[2:] * steps[:-2].conj()).mean(axis=0)), 0))
    level_change = log(np.abs(harmonics.levels[3:] - harmonics.levels[:-3]).mean(axis=0))
    first = slice(_FIRST_HARMONICS)
    return {
        "pitch": Block(np.log([harmonics.f0_hz])),
        "first_levels": Block(levels[first]),
        "first_noise": Block(noise[first]),
        "first_clarity": Block((levels - noise)[first]),
        "first_level_change": Block(level_change[:6]),
        "levels": Block(bands @ levels, _CENTRES_HZ),
        "noise": Block(bands @ noise, _CENTRES_HZ),
        "clarity": Block(clarity.mean(axis=0), _CENTRES_HZ),
        "clarity_spread": Block(log(clarity.std(axis=0)), _CENTRES_HZ),
        "clarity_extremes": Block(clarity[[tenth, -1 - tenth], ::2].T, _CENTRES_HZ[::2]),
        "level_change": Block(bands @ level_change, _CENTRES_HZ),
        "phase_change": Block(bands @ np.append(phase_change[0], phase_change), _CENTRES_HZ),
        "pulse_shape": Block(harmonics.polarity * np.array([shape.real, shape.imag])),
        "pulse_curvature": Block(np.array([curvature.real, curvature.imag])),
        "pulse_spread": Block(log(np.maximum(1 - np.abs(shape), 0))),
        "skirts": Block(_skirts(harmonics)),
    }


def _band_weights(harmonics: Harmonics) -> Values:
    """(bands, harmonics), each row summing to one."""
    frequencies_hz = harmonics.frequencies_hz
    widths_hz = 0.6 * np.maximum(_WIDTHS_HZ, 0.7 * harmonics.f0_hz)
    weights = np.exp(
        -0.5 * np.minimum(((frequencies_hz - _CENTRES_HZ[:, None]) / widths_hz[:, None]) ** 2, 80)
    )
    weights[_CENTRES_HZ < TELEPHONE_TOP_HZ] *= frequencies_hz < TELEPHONE_TOP_HZ
    shares: Values = (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)
    return shares


def _skirts(harmonics: Harmonics) -> Values:
    """How far the first four harmonics spread: close by, further off, and into subharmonics."""
    points, steps = harmonics.positions.shape[1], _LONG_WINDOW_CYCLES
    rows = frames(harmonics.warped, steps * points, 4 * points) * hann(steps * points)
    lines = np.fft.rfft(rows, norm="ortho")[:, steps // 2 : steps // 2 + 4 * steps]
    power = np.abs(lines).reshape(-1, 4, steps) ** 2
    below_peak = log(power / (power[:, :, steps // 2, None] + 1e-20)).mean(axis=0)
    near, far = below_peak[:, [4, 8]].mean(axis=1), below_peak[:, [2, 3, 9, 10]].mean(axis=1)
    return np.array([near, far, below_peak[:, 0] - below_peak[:, 2]])
