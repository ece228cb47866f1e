"""F0 and periodicity every 10 ms, by normalised cross-correlation and a best path through its peaks.

The method is Boersma's (1993), with the settings that clinical cut-offs assume.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from voxscreen.acoustics.audio.framing import (
    HOP,
    RATE_HZ,
    TINY,
    Samples,
    Values,
    batches,
    frames,
    moving_sum,
    row_means,
    spectra,
    vertex,
)

FLOOR_HZ = 60
CEILING_HZ = 600
# A quarter of the longest period. It takes this to follow a voice that breaks or jumps between octaves.
FINE_HOP = 67

_WINDOW = RATE_HZ // FLOOR_HZ
_TAPS = 10
_LAGS = _WINDOW + _TAPS + 2
_SPAN = _WINDOW + _LAGS
_FFT = 576
_SHORTEST_LAG = RATE_HZ // CEILING_HZ
_CANDIDATES = 6

_VOICING_THRESHOLD = 0.45
_SILENCE_THRESHOLD = 0.03
_OCTAVE_COST = 0.01
_OCTAVE_JUMP_COST = 0.35
_VOICING_CHANGE_COST = 0.14
_LAG_COSTS = _OCTAVE_COST * np.log2(np.arange(_SHORTEST_LAG, _WINDOW + 1, dtype=np.float32) / _WINDOW)

# Rows that interpolate the correlation at eighths of a sample around a peak. A parabola through whole
# samples is out by more than the 0.001 that separates an HNR of 30 dB from a perfect one.
_FINE_STEPS = np.arange(-6, 7) / 8
_NEIGHBOURS = np.arange(-_TAPS, _TAPS + 1)
_DISTANCES = _FINE_STEPS - _NEIGHBOURS[:, None]
_SINC = np.sinc(_DISTANCES) * np.cos(np.pi * _DISTANCES / (2 * _TAPS + 2)) ** 2
_INTERPOLATOR = (_SINC / _SINC.sum(axis=0)).astype(np.float32)


@dataclass(frozen=True)
class PitchTrack:
    """One value a frame. `f0_hz` is NaN where unvoiced; `strength` is the best correlation, from 0 to 1."""

    times_s: Values
    f0_hz: Values
    strength: Values

    @property
    def voiced(self) -> NDArray[np.bool_]:
        return ~np.isnan(self.f0_hz)


def track_pitch(samples: Samples, hop: int = HOP) -> PitchTrack:
    """The pitch of (samples,) at RATE_HZ, in frames of 34 ms that start `hop` samples apart.

    Half a second of a 220 Hz tone:

    >>> pitch = track_pitch(np.sin(2 * np.pi * 220 / RATE_HZ * np.arange(8000, dtype=np.float32)))
    >>> pitch.f0_hz.shape, round(pitch.f0_hz.mean()), bool(pitch.voiced.all())
    ((47,), 220, True)
    """
    rows = frames(samples, _SPAN, hop)
    found = [_candidates(rows[batch]) for batch in batches(len(rows))]
    lags, heights, peaks = (np.concatenate(part) for part in zip(*found, strict=True))
    loudness = peaks / (peaks.max() + TINY)
    quietness = np.maximum(2 - loudness * ((1 + _VOICING_THRESHOLD) / _SILENCE_THRESHOLD), 0)
    choice = best_path(lags, heights, _VOICING_THRESHOLD + quietness, HOP / hop)
    chosen = lags[np.arange(len(lags)), np.minimum(choice, _CANDIDATES - 1)]
    return PitchTrack(
        times_s=(np.arange(len(rows)) * hop + 0.75 * _WINDOW) / RATE_HZ,
        f0_hz=np.where(choice < _CANDIDATES, RATE_HZ / chosen, np.nan),
        strength=np.where(loudness > _SILENCE_THRESHOLD, np.maximum(heights.max(axis=1), 0), 0),
    )


def cross_correlation(windows: Samples, spans: Samples, size: int) -> Samples:
    """Row by row, the sum over n of windows[n]·spans[n + lag], for lags that wrap round at `size`."""
    cross = spectra(windows, size)
    np.conjugate(cross, out=cross)
    cross *= spectra(spans, size)
    products = np.asarray(np.fft.irfft(cross, size), np.float32)
    products *= size
    return products


def _candidates(rows: Samples) -> tuple[Values, Values, Values]:
    """The lag and the height of each frame's best peaks, and the frame's largest sample."""
    spans = rows - row_means(rows)
    windows = spans[:, :_WINDOW]
    energy = frames(moving_sum(np.square(spans).ravel(), _WINDOW), _LAGS, _SPAN)
    # Rounding in a silent part of the frame must not pass for a correlation.
    energy = np.maximum(energy, 1e-4 * np.vecdot(spans, spans)[:, None] + 1e-12)
    correlation = cross_correlation(windows, spans, _FFT)[:, :_LAGS] / np.sqrt(energy * energy[:, :1])

    before, middle, after = (correlation[:, _SHORTEST_LAG + i : _WINDOW + 1 + i] for i in (-1, 0, 1))
    merit = (vertex(before, middle, after)[1] - _LAG_COSTS) * ((middle > before) & (middle >= after))
    row = np.arange(len(rows))
    best = np.empty((len(rows), _CANDIDATES), np.intp)
    is_peak = np.empty(best.shape, bool)
    for rank in range(_CANDIDATES):
        best[:, rank] = column = merit.argmax(axis=1)
        is_peak[:, rank] = merit[row, column] > 0
        merit[row, column] = 0
    best += _SHORTEST_LAG

    around = frames(correlation.ravel(), len(_NEIGHBOURS), 1)[(best + (row * _LAGS - _TAPS)[:, None]).ravel()]
    fine = around @ _INTERPOLATOR
    step = fine[:, 1:-1].argmax(axis=1) + 1
    at = np.arange(len(fine)) * len(_FINE_STEPS) + step
    offset, height = vertex(*(fine.ravel()[at + i] for i in (-1, 0, 1)))
    lags = best + (_FINE_STEPS[step] + offset / 8).reshape(best.shape)
    # Interpolation can overshoot 1, by about as much as it would otherwise fall short.
    heights = np.where(
        is_peak & (lags >= RATE_HZ / CEILING_HZ), (1 - np.abs(1 - height)).reshape(best.shape), -1
    )
    return lags, heights, np.abs(windows).max(axis=1)


def best_path(lags: Values, heights: Values, unvoiced: Values, frames_in_10_ms: float) -> NDArray[np.intp]:
    """The candidate to take in each frame; the index after the last means unvoiced."""
    octaves = np.log2(lags.T / _WINDOW, order="C")
    merit = np.vstack((heights.T - _OCTAVE_COST * (octaves + np.log2(CEILING_HZ / FLOOR_HZ)), unvoiced))
    gain = np.full((_CANDIDATES + 1, _CANDIDATES + 1, len(lags) - 1), -_VOICING_CHANGE_COST)
    gain[:-1, :-1] = -_OCTAVE_JUMP_COST * np.abs(octaves[:, None, 1:] - octaves[:, :-1])
    gain[-1, -1] = 0
    gain *= frames_in_10_ms
    gain += merit[:, None, 1:]
    totals = _best_totals(merit[:, :1], gain)
    path = [int(totals[:, -1].argmax())]
    for came_from in (gain + totals[:, :-1]).argmax(axis=1).T[::-1].tolist():
        path.append(came_from[path[-1]])
    return np.array(path[::-1])


def _best_totals(first: Values, gain: Values) -> Values:
    """The most that a path can have gained at each (candidate, frame). `gain` is (to, from, step).

    Each two steps are merged into one, again and again, so that no loop runs over the frames.
    """
    totals = np.empty((len(first), gain.shape[2] + 1))
    odd, even = gain[:, :, 1::2].copy(), gain[:, :, ::2].copy()
    merged = (odd[:, :, None] + even[:, :, : odd.shape[2]]).max(axis=1)
    totals[:, ::2] = _best_totals(first, merged) if merged.size else first
    totals[:, 1::2] = (even + totals[:, :-1:2]).max(axis=1)
    return totals
