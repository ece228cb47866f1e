"""F0 and periodicity every 10 ms, by normalised cross-correlation and a best path through its peaks.

The method is Boersma's (1993), with the settings that clinical cut-offs assume.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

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
    padded,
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

    @cached_property
    def voiced(self) -> NDArray[np.bool_]:
        return ~np.isnan(self.f0_hz)


def track_pitch(samples: Samples, hop: int = HOP) -> PitchTrack:
    """The pitch of (samples,) at RATE_HZ, in frames of 34 ms that start `hop` samples apart.

    Half a second of a 220 Hz tone:

    >>> pitch = track_pitch(np.sin(2 * np.pi * 220 / RATE_HZ * np.arange(8000, dtype=np.float32)))
    >>> pitch.f0_hz.shape, round(pitch.f0_hz.mean()), bool(pitch.voiced.all())
    ((47,), 220, True)
    """
    whole = padded(samples, 0, max(_SPAN - len(samples), 0))
    count = (len(whole) - _SPAN) // hop + 1
    found = [_candidates(whole[b.start * hop : (b.stop - 1) * hop + _SPAN], hop) for b in batches(count)]
    lags, heights, peaks = (np.concatenate(part) for part in zip(*found, strict=True))
    loudness = peaks / (peaks.max() + TINY)
    return PitchTrack(
        times_s=(np.arange(count) * hop + 0.75 * _WINDOW) / RATE_HZ,
        f0_hz=best_f0_hz(lags, heights, loudness, HOP / hop),
        strength=np.where(loudness > _SILENCE_THRESHOLD, np.maximum(heights.max(axis=1), 0), 0),
    )


def cross_correlation(windows: Samples, spans: Samples, size: int, lags: int) -> Samples:
    """Row by row, the sum over n of windows[n]·spans[n + lag], for lags that wrap round at `size`."""
    cross = spectra(windows, size)
    np.conjugate(cross, out=cross)
    cross *= spectra(spans, size)
    return np.asarray(np.fft.irfft(cross, size)[:, :lags] * np.float32(size))


class Peaks(NamedTuple):
    """The best few peaks of each frame's correlation, as one list."""

    places: NDArray[np.intp]
    """In the flattened correlation."""
    slots: NDArray[np.intp]
    """In the flattened table of candidates."""
    frame_count: int

    def as_candidates(self, lags: Values, heights: Values) -> tuple[Values, Values]:
        """Each as (frames, candidates). Where a frame has too few peaks, the height is -1."""
        table = np.empty((2, self.frame_count * _CANDIDATES))
        table[0], table[1] = _WINDOW, -1
        # Interpolation can overshoot 1, by about as much as it would otherwise fall short.
        table[0, self.slots], table[1, self.slots] = lags, 1 - np.abs(1 - heights)
        return table[0].reshape(-1, _CANDIDATES), table[1].reshape(-1, _CANDIDATES)


def best_peaks(correlation: Samples, shortest: int, longest: int) -> Peaks:
    """Of (frames, lags), between those two lags. Of two that are as high, the shorter lag is the better."""
    flat, count = correlation.ravel(), correlation.shape[1]
    rising = flat[1:] > flat[:-1]
    places = (rising[:-1] > rising[1:]).nonzero()[0] + 1
    frame, lags = np.divmod(places, count)
    heights = vertex(flat[places - 1], flat[places], flat[places + 1])[1]
    merit = heights - _OCTAVE_COST * np.log2(np.maximum(lags, 1) / longest)
    wanted = ((merit > 0) & (lags >= shortest) & (lags <= longest)).nonzero()[0]
    frame = frame[wanted]
    ranked = wanted[(frame - merit[wanted] / (1 + merit[wanted])).argsort()]
    rank = np.arange(len(frame)) - frame.searchsorted(np.arange(len(correlation)))[frame]
    best = (rank < _CANDIDATES).nonzero()[0]
    return Peaks(places[ranked[best]], frame[best] * _CANDIDATES + rank[best], len(correlation))


def _candidates(samples: Samples, hop: int) -> tuple[Values, Values, Values]:
    """The lag and the height of each frame's best peaks, and the frame's largest sample."""
    rows = frames(samples, _SPAN, hop)
    spans, means = np.zeros((len(rows), _FFT), np.float32), row_means(rows)
    np.subtract(rows, means, out=spans[:, :_SPAN])
    windows = spans[:, :_WINDOW]
    # The frames overlap, so each window is summed only once, and its frame's mean is taken out afterwards.
    sums, squares = (frames(moving_sum(each, _WINDOW), _LAGS + 1, hop) for each in (samples, samples**2))
    energy = (squares - 2 * means * (sums - _WINDOW / 2 * means))[:, :_LAGS]
    # Rounding in a silent part of the frame must not pass for a correlation.
    scale = np.maximum(energy, 1e-4 * np.vecdot(spans, spans)[:, None] + 1e-12)
    scale *= scale[:, :1].copy()
    correlation = cross_correlation(windows, spans, _FFT, _LAGS)
    correlation /= np.sqrt(scale, out=scale)

    peaks = best_peaks(correlation, _SHORTEST_LAG, _WINDOW)
    fine = frames(correlation.ravel(), len(_NEIGHBOURS), 1)[peaks.places - _TAPS] @ _INTERPOLATOR
    step = fine[:, 1:-1].argmax(axis=1) + 1
    at = np.arange(len(fine)) * len(_FINE_STEPS) + step
    offset, height = vertex(*(fine.ravel()[at + i] for i in (-1, 0, 1)))
    lags = peaks.places % _LAGS + _FINE_STEPS[step] + offset / 8
    heights = np.where(lags >= RATE_HZ / CEILING_HZ, height, -1)
    return *peaks.as_candidates(lags, heights), np.abs(windows).max(axis=1)


def best_f0_hz(lags: Values, heights: Values, loudness: Values, frames_in_10_ms: float) -> Values:
    """Along the best path through the candidates, and NaN where unvoiced. `loudness` is from 0 to 1."""
    quietness = np.maximum(2 - loudness * ((1 + _VOICING_THRESHOLD) / _SILENCE_THRESHOLD), 0)
    choice = _best_path(lags, heights, _VOICING_THRESHOLD + quietness, frames_in_10_ms)
    chosen = lags[np.arange(len(lags)), np.minimum(choice, _CANDIDATES - 1)]
    return np.where(choice < _CANDIDATES, RATE_HZ / chosen, np.nan)


def _best_path(lags: Values, heights: Values, unvoiced: Values, frames_in_10_ms: float) -> NDArray[np.intp]:
    """The candidate to take in each frame; the index after the last means unvoiced."""
    octaves = np.log2(lags.T / _WINDOW, order="C", dtype=np.float32)
    merit = np.empty((_CANDIDATES + 1, len(lags)), np.float32)
    merit[:-1], merit[-1] = heights.T - _OCTAVE_COST * (octaves + math.log2(CEILING_HZ / FLOOR_HZ)), unvoiced
    # Against each frame's best, so that the totals of a long path stay small enough for single precision.
    merit -= merit.max(axis=0)
    gain = np.empty((len(merit), len(merit), len(lags) - 1), np.float32)
    gain[-1] = gain[:, -1] = -_VOICING_CHANGE_COST * frames_in_10_ms
    gain[:-1, :-1] = -_OCTAVE_JUMP_COST * frames_in_10_ms * np.abs(octaves[:, None, 1:] - octaves[:, :-1])
    gain[-1, -1] = 0
    gain += merit[:, None, 1:]
    totals = _best_totals(merit[:, :1], gain)
    gain += totals[:, :-1]
    path = [int(totals[:, -1].argmax())]
    for came_from in gain.argmax(axis=1).T[::-1].tolist():
        path.append(came_from[path[-1]])
    return np.array(path[::-1])


def _best_totals(first: Values, gain: Values) -> Values:
    """The most that a path can have gained at each (candidate, frame). `gain` is (to, from, step).

    Each two steps are merged into one, again and again, so that no loop runs over the frames.
    """
    totals = np.empty((len(first), gain.shape[2] + 1), np.float32)
    odd, even = gain[:, :, 1::2].copy(), gain[:, :, ::2].copy()
    merged = (odd[:, :, None] + even[:, :, : odd.shape[2]]).max(axis=1)
    totals[:, ::2] = _best_totals(first, merged) if merged.size else first
    totals[:, 1::2] = (even + totals[:, :-1:2]).max(axis=1)
    return totals
