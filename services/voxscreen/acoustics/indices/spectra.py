"""The indices' terms that are read from the spectrum of the joined signal."""

import math
from statistics import fmean
from typing import NamedTuple

import numpy as np

from voxscreen.acoustics.audio.framing import TINY, Samples, Values, decibels, frames, median, power_spectra
from voxscreen.acoustics.indices.joining import JOINED_RATE_HZ

TOP_HZ = 10_000

_SLOPE_SPLIT_HZ = 1000
_SURVEY_BIN_HZ, _SURVEY_STEP_HZ, _SURVEY_FRAMES = 50, 250, 300
_LOWEST_CLIFF_HZ = 2500
_CLIFF_DB = 22
_FRAME = JOINED_RATE_HZ // 10
_FFT = 4096
_HZ = np.fft.rfftfreq(_FFT, 1 / JOINED_RATE_HZ)
_BIN_HZ = JOINED_RATE_HZ / _FFT
_NOISE_FROM_HZ = 6000
_HARMONICS_HZ = (500, 1500)
_SEARCH_HZ = 20
_F0_HZ = (60, 400)
_CEPSTRUM_BINS = int(5000 / _BIN_HZ) + 1
_GAUSSIAN = np.exp(-48 * np.linspace(-0.5, 0.5, _FRAME - 1) ** 2).astype(np.float32)


class FrameTerms(NamedTuple):
    """Means over frames of 0.1 s."""

    high_frequency_noise: float
    hnr_dejonckere_db: float
    h1_h2_db: float


def reaches_the_top(samples: Samples, rate_hz: int) -> bool:
    """Whether there is sound up to TOP_HZ. A filter or a codec leaves a cliff, where a voice only slopes."""
    if rate_hz < 2 * TOP_HZ:
        return False
    size = 2 * rate_hz // _SURVEY_BIN_HZ
    rows = frames(samples, size, max(size, len(samples) // _SURVEY_FRAMES))
    power = power_spectra(rows * np.blackman(size).astype(np.float32), size).mean(axis=0)
    levels_db = decibels(power[: 2 * TOP_HZ // _SURVEY_BIN_HZ].reshape(TOP_HZ // _SURVEY_STEP_HZ, -1).mean(1))
    above_db = np.maximum.accumulate(levels_db[::-1])[::-1]
    first = _LOWEST_CLIFF_HZ // _SURVEY_STEP_HZ
    return bool((np.minimum(levels_db[:-3], levels_db[1:-2]) - above_db[3:])[first:].max() < _CLIFF_DB)


def slope_and_tilt_db(samples: Samples) -> tuple[float, float]:
    """The level above 1 kHz less that below: of the long-term spectrum, and of the line fitted to it."""
    size = 1 << max(len(samples), JOINED_RATE_HZ).bit_length()
    running = np.cumsum(power_spectra(samples, size)[::-1], dtype=np.float64)[::-1]
    hz = np.arange(TOP_HZ + 1)
    # Summed from the top down, so that the weak end of the spectrum is not lost in the sum's rounding.
    power = -np.diff(np.interp(hz * size / JOINED_RATE_HZ + 0.5, np.arange(len(running)), running))
    # Only the line's slope counts, since the result is a ratio.
    centred_hz = hz[1:-1] - TOP_HZ / 2
    line_db = hz[:-1] * (np.sum(centred_hz * decibels(power[1:])) / np.sum(centred_hz**2))
    slope, tilt = (
        float(decibels(values[_SLOPE_SPLIT_HZ:].mean() / values[:_SLOPE_SPLIT_HZ].mean()))
        for values in (power, 10 ** (line_db / 10))
    )
    return slope, tilt


def frame_terms(samples: Samples) -> FrameTerms:
    rows = frames(samples, _FRAME, _FRAME)
    rows = rows[rows.any(axis=1)]
    power = power_spectra(rows, _FFT)[:, _HZ <= TOP_HZ] + TINY
    power /= power.min(axis=1, keepdims=True)
    split = np.searchsorted(_HZ, _NOISE_FROM_HZ)
    noise = decibels(power[:, :split].mean(axis=1)) / decibels(power[:, split:].mean(axis=1))
    levels_db = decibels(power[:, _HZ[: power.shape[1]] < _HARMONICS_HZ[1] + 2 * _SEARCH_HZ]).tolist()
    harmonics = list(map(_harmonics, levels_db, _cepstral_f0_hz(rows).tolist()))
    return FrameTerms(float(noise.mean()), *np.mean(harmonics, axis=0).tolist())


def _cepstral_f0_hz(rows: Samples) -> Values:
    spectra = power_spectra(np.diff(rows) * _GAUSSIAN, _FFT, _CEPSTRUM_BINS)
    levels_db = decibels(
        np.square(np.fft.irfft(np.log(spectra + TINY).astype(np.complex64))[:, :_CEPSTRUM_BINS])
    )
    quefrency_rate_hz = 2 * _HZ[_CEPSTRUM_BINS - 1]
    half = round(quefrency_rate_hz * 0.025)
    slope = median(levels_db[:, half : 2 * half] - levels_db[:, :half]) / half
    lags = np.arange(int(quefrency_rate_hz / _F0_HZ[1]) + 1, int(quefrency_rate_hz / _F0_HZ[0]) + 1)
    return np.asarray(quefrency_rate_hz / lags[(levels_db[:, lags] - slope[:, None] * lags).argmax(axis=1)])


def _harmonics(level_db: list[float], near_hz: float) -> tuple[float, float]:
    """The harmonics' height over the valleys between them, and the first's over the second."""

    def between(low_hz: float, high_hz: float) -> slice:
        first = math.ceil(low_hz / _BIN_HZ)
        return slice(first, max(int(high_hz / _BIN_HZ), first) + 1)

    def height(hz: float) -> float:
        return max(level_db[between(hz - _SEARCH_HZ, hz + _SEARCH_HZ)])

    first = between(near_hz - _SEARCH_HZ, near_hz + _SEARCH_HZ)
    f0_hz = _BIN_HZ * level_db.index(height(near_hz), first.start)
    lines_hz = [
        f0_hz * n for n in range(math.ceil(_HARMONICS_HZ[0] / f0_hz), int(_HARMONICS_HZ[1] // f0_hz) + 1)
    ]
    valleys = [min(level_db[between(hz + _SEARCH_HZ, hz + f0_hz - _SEARCH_HZ)]) for hz in lines_hz[:-1]]
    return fmean(map(height, lines_hz)) - fmean(valleys), height(f0_hz) - height(2 * f0_hz)
