"""Smoothed cepstral peak prominence (CPPS), on the scale that published cut-offs for Praat use."""

import numpy as np

from voxscreen.acoustics.audio.framing import (
    RATE_HZ,
    TINY,
    Samples,
    batches,
    frames,
    median,
    moving_sum,
    power_spectra,
    row_means,
    vertex,
)

_WINDOW = RATE_HZ // 10
# Only the spectrum up to 5 kHz is used, in as many bins as a transform of 1024 would give at 10 kHz.
_FFT = 1620
_BINS = 513
_QUEFRENCY_RATE_HZ = 2 * (_BINS - 1) * RATE_HZ // _FFT
_PRE_EMPHASIS = np.float32(np.exp(-2 * np.pi * 50 / RATE_HZ))
_GAUSSIAN = (np.exp(-48 * np.linspace(-0.5, 0.5, _WINDOW) ** 2) - np.exp(-12)).astype(np.float32)
_PEAK_FROM = -(-_QUEFRENCY_RATE_HZ // 330)
_PEAK_TO = _QUEFRENCY_RATE_HZ // 60


def cpps_db(samples: Samples) -> float:
    """The mean height of the cepstral peak between 60 and 330 Hz above a robust straight trend.

    `samples` must not be high-passed: even a notch below 20 Hz moves the trend. Frames 100 ms long and
    10 ms apart give what the usual mean over 10 ms of frames 2 ms apart does, at a fifth of the cost.

    From (samples,) at RATE_HZ, in dB (Hillenbrand and Houde, 1996). Breath noise lowers it:

    >>> from voxscreen.acoustics.audio.synthesis import synthesise
    >>> [round(cpps_db(synthesise(hnr_db=hnr_db, rate_hz=RATE_HZ).voice)) for hnr_db in (30, 0)]
    [18, 6]
    """
    emphasised = samples[1:] - _PRE_EMPHASIS * samples[:-1]
    rows = frames(emphasised, _WINDOW)
    return sum(_prominence_sum(rows[batch]) for batch in batches(len(rows), 64)) / len(rows)


def _prominence_sum(rows: Samples) -> float:
    tapered = np.zeros((len(rows), _FFT), np.float32)
    np.subtract(rows, row_means(rows), out=tapered[:, :_WINDOW])
    tapered[:, :_WINDOW] *= _GAUSSIAN
    spectra = np.log(power_spectra(tapered, _FFT, _BINS) + TINY)
    # The cepstrum is even, so the five bins before the first are at the far end.
    whole = np.fft.irfft(spectra.astype(np.complex64))
    cepstra = np.square(np.concatenate((whole[:, -5:], whole[:, : _BINS + 5]), axis=1))
    # A mean over 1 ms, centred on a bin: two means of ten bins, one bin apart.
    smoothed = frames(moving_sum(moving_sum(cepstra.ravel(), 10), 2), _BINS, cepstra.shape[1])
    bels = np.log10(smoothed + TINY)

    # Theil's line: the median slope between points half the range apart, through the median residual.
    half = _BINS // 2
    slope = median(bels[:, -half:] - bels[:, :half]) / (_BINS - half)
    intercept = median(bels - slope[:, None] * np.arange(_BINS, dtype=np.float32))
    peak = bels[:, _PEAK_FROM : _PEAK_TO + 1].argmax(axis=1) + _PEAK_FROM
    at = np.arange(len(bels)) * _BINS + peak
    offset, height = vertex(*(bels.ravel()[at + i] for i in (-1, 0, 1)))
    return 10 * float((height - intercept - slope * (peak + offset)).sum())
