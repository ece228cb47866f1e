"""Descriptors from 64 ms frames: the spectrum's shape, periodicity, and tremor of pitch and loudness."""

from typing import NamedTuple

import numpy as np

from voxscreen.acoustics.audio.framing import (
    RATE_HZ,
    Samples,
    Values,
    frames,
    power_spectra,
    ramp,
    row_means,
    variance,
    vertex,
)
from voxscreen.acoustics.descriptors.bands import (
    TELEPHONE_TOP_HZ,
    TOP_HZ,
    Block,
    log,
    mel_steps_hz,
    modulation,
    weighted_sums,
)

_SIZE = 1024
_HOP = 192
_TAPER = np.hanning(_SIZE).astype(np.float32)
_BINS_HZ = np.arange(TOP_HZ * _SIZE // RATE_HZ) * RATE_HZ / _SIZE
_RUMBLE_BINS = 4
_TELEPHONE_BINS = TELEPHONE_TOP_HZ * _SIZE // RATE_HZ + 1

_EDGES_HZ = np.append(mel_steps_hz(80, TELEPHONE_TOP_HZ, 20), (3800, 4250, 4750, 5300, 5900, 6500, TOP_HZ))
_TRIANGLES = np.array(
    [np.interp(_BINS_HZ, _EDGES_HZ[i : i + 3], (0, 1, 0)) for i in range(len(_EDGES_HZ) - 2)]
)
_FILTERS = (_TRIANGLES / _TRIANGLES.sum(axis=1, keepdims=True)).astype(np.float32)

_LAGS = 300
_PERIODS = np.arange(RATE_HZ // 600, RATE_HZ // 60)
_UNTAPER = (np.correlate(_TAPER, _TAPER, "full")[_SIZE - 1 :][:_LAGS] / (_TAPER @ _TAPER)) ** -0.8
# The inverse transform as a row for each lag, since only a few lags are wanted of each frame.
_COSINES = np.cos(2 * np.pi / _SIZE * np.outer(np.arange(_LAGS), np.arange(_TELEPHONE_BINS)))
_COSINES = (_COSINES * np.minimum(np.arange(1, _TELEPHONE_BINS + 1), 2) / _SIZE**0.5).astype(np.float32)
# Twice the period correlates as well as the period does, so a longer one must earn its place.
_OCTAVE_COST = 0.04 * np.log2(_PERIODS)


class Contour(NamedTuple):
    """A pitch for every frame, held near the vowel's main pitch.

    The clinical pitch track drops unvoiced frames and follows octave jumps. Here both must stay in, as
    the noise between harmonics that marks a disordered voice.
    """

    positions: Values
    f0_hz: Values


def frame_blocks(samples: Samples) -> tuple[Contour, dict[str, Block]]:
    power = power_spectra(frames(samples, _SIZE, _HOP) * _TAPER, _SIZE, len(_BINS_HZ))
    power[:, :_RUMBLE_BINS] = 0
    energy = power[:, :_TELEPHONE_BINS].sum(axis=1)
    power /= energy.mean() + 1e-12
    mel = log(weighted_sums(power, _FILTERS))
    periods, strength, prominence = _periodicity(power[:, :_TELEPHONE_BINS])

    pitch = -np.log(periods)
    tracks = np.array([pitch, log(energy / (energy.mean() + 1e-12)), prominence], np.float32)
    ranks = np.array([0.1, 0.5, 0.9]) * (len(pitch) - 1)
    steps = np.arange(len(pitch))
    spread = np.array([variance(prominence) ** 0.5, variance(pitch) ** 0.5, np.abs(np.diff(pitch)).mean()])
    periodicity = (
        log(1 - np.clip(np.interp(ranks, steps, np.sort(strength)), 0, 0.999)),
        np.interp(ranks, steps, np.sort(prominence)),
        log(spread),
    )
    time = ramp(len(pitch))
    shapes = np.array([time, time**2 - np.mean(time**2)])
    drifting = np.array([20 * pitch, tracks[1], 10 * prominence, mel[:, 1], mel[:, 15]])
    return Contour(_SIZE / 2 + _HOP * steps.astype(np.float64), RATE_HZ / periods), {
        "spectrum": Block(mel.mean(axis=0), _EDGES_HZ[2:]),
        "periodicity": Block(np.concatenate(periodicity)),
        "tremor": Block(modulation(tracks, RATE_HZ / _HOP, (0, 2, 4, 8, 16, 32))),
        "drift": Block(np.arcsinh(3 * drifting @ shapes.T / np.vecdot(shapes, shapes))),
    }


def _periodicity(power: Values) -> tuple[Values, Values, Values]:
    """For each frame: its period in samples, its correlation at that period, and its cepstral peak."""
    # The exponent flattens the formants, so that no single strong harmonic decides the period.
    flattened = power**0.6
    flattened /= weighted_sums(flattened, _COSINES[:1]) + 1e-12
    typical = weighted_sums(flattened.mean(axis=0), _COSINES) * _UNTAPER
    usual = _PERIODS[np.argmax(typical[_PERIODS] - _OCTAVE_COST)]
    near = slice(int(0.85 * usual) - 1, min(int(1.18 * usual), _LAGS - 2) + 1)
    correlation = weighted_sums(flattened, _COSINES[near]) * _UNTAPER[near]
    best = 1 + correlation[:, 1:-1].argmax(axis=1)
    before, peaks, after = (correlation[np.arange(len(best)), best + i] for i in (-1, 0, 1))
    levels = log(power)
    cepstrum = weighted_sums(levels - row_means(levels), _COSINES[near][1:-1])
    return near.start + best + vertex(before, peaks, after)[0], peaks, cepstrum.max(axis=1) / _SIZE**0.5
