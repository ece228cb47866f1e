"""Smoothed cepstral peak prominence (CPPS), on the scale that published cut-offs for Praat use."""

import numpy as np

from voxscreen.acoustics.framing import (
    RATE_HZ,
    Samples,
    batches,
    decibels,
    frames,
    median,
    power_spectra,
    vertex,
)

_WINDOW = RATE_HZ // 10
# Only the spectrum below 5 kHz is used, which puts the cepstrum at 10,000 samples a second.
_BINS = 501
_QUEFRENCY_RATE_HZ = 10_000
_PRE_EMPHASIS = np.float32(np.exp(-2 * np.pi * 50 / RATE_HZ))
_GAUSSIAN = (np.exp(-48 * np.linspace(-0.5, 0.5, _WINDOW) ** 2) - np.exp(-12)).astype(np.float32)
_TREND_FROM = _QUEFRENCY_RATE_HZ // 1000
_PEAK_FROM = -(-_QUEFRENCY_RATE_HZ // 330)
_PEAK_TO = _QUEFRENCY_RATE_HZ // 60
# A mean over 10 ms of frames 2 ms apart spreads in time as far as this share of each 10 ms neighbour.
_NEIGHBOUR_SHARE = 0.04


def cpps_db(samples: Samples) -> float:
    """The mean height of the cepstral peak between 60 and 330 Hz above a robust straight trend."""
    rows = frames(samples[1:] - _PRE_EMPHASIS * samples[:-1], _WINDOW)
    return sum(_prominence_sum(rows[batch]) for batch in batches(len(rows))) / len(rows)


def _prominence_sum(rows: Samples) -> float:
    spectra = np.log(power_spectra(rows * _GAUSSIAN, _WINDOW, _BINS) + 1e-20)
    cepstra = np.square(np.fft.irfft(spectra.astype(np.complex64))[:, : _BINS + 9])
    cepstra[1:-1] += _NEIGHBOUR_SHARE * (cepstra[:-2] + cepstra[2:] - 2 * cepstra[1:-1])
    # A mean over 1 ms, centred on a bin: two means of ten bins, one bin apart. Column 0 is then bin 5.
    pairs = cepstra[:, 1:] + cepstra[:, :-1]
    fours = pairs[:, 2:] + pairs[:, :-2]
    tens = fours[:, :-6] + fours[:, 4:-2] + pairs[:, 8:]
    levels = decibels((tens[:, 1:] + tens[:, :-1])[:, _TREND_FROM - 5 : _BINS - 5])

    # Theil's line: the median slope between points half the range apart, through the median residual.
    half = levels.shape[1] // 2
    slope = median(levels[:, -half:] - levels[:, :half]) / (levels.shape[1] - half)
    intercept = median(levels - slope[:, None] * np.arange(levels.shape[1], dtype=np.float32))
    first = _PEAK_FROM - _TREND_FROM
    peak = levels[:, first : _PEAK_TO - _TREND_FROM + 1].argmax(axis=1) + first
    row = np.arange(len(levels))
    offset, height = vertex(*(levels[row, peak + i] for i in (-1, 0, 1)))
    return float((height - intercept - slope * (peak + offset)).sum())
