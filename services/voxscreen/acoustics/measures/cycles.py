"""Single glottal cycles, found by matching each one's waveform with the next, and their perturbation."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from voxscreen.acoustics.audio.framing import (
    HOP_S,
    RATE_HZ,
    Samples,
    Values,
    batches,
    frames,
    padded,
    quick_size,
    runs,
    vertex,
)
from voxscreen.acoustics.measures.pitch import FLOOR_HZ, PitchTrack, cross_correlation

_SHORTEST = 0.8
_LONGEST = 1.25
_LEAST_MATCH = 0.3
_PERIOD_FACTOR = 1.3
_AMPLITUDE_FACTOR = 1.6
_PULSE_HALF_WIDTH = 0.2
_MARGIN = 4 * RATE_HZ // FLOOR_HZ
_FEWEST_PAIRS = 3
# Small errors in the periods add up along a chain of marks, so a long one is anchored afresh.
_LONGEST_CHAIN_FRAMES = 500


@dataclass(frozen=True)
class Cycles:
    """One value a cycle. `periods_s` runs from each mark to the next, and is NaN where voicing breaks."""

    marks_s: Values
    periods_s: Values
    amplitudes: Values


def find_cycles(samples: Samples, pitch: PitchTrack) -> Cycles:
    """Each voiced stretch is anchored at its largest excursion near the middle, and marked outwards.

    `samples` is (samples,) at RATE_HZ, and `pitch` is its track. Each array of the result is (cycles,).

    >>> from voxscreen.acoustics.audio.synthesis import synthesise
    >>> from voxscreen.acoustics.measures.pitch import track_pitch
    >>> voice = synthesise(f0_hz=125, duration_s=0.5, rate_hz=RATE_HZ).voice
    >>> round(1000 * np.nanmean(find_cycles(voice, track_pitch(voice)).periods_s))
    8
    """
    signal = padded(samples, _MARGIN, _MARGIN)
    chains = [
        _first_guess(samples, pitch, slice(first, min(first + _LONGEST_CHAIN_FRAMES, end)))
        for start, end in runs(pitch.voiced)
        for first in range(start, end, _LONGEST_CHAIN_FRAMES)
    ]
    chains = [chain for chain in chains if len(chain[0]) > 1]
    if not chains:
        return Cycles(np.empty(0), np.empty(0), np.empty(0))
    marks = np.concatenate([chain[0] for chain in chains])
    expected = np.concatenate([chain[1] for chain in chains])
    counts = np.array([len(chain[0]) for chain in chains])
    ends = np.cumsum(counts)
    anchors = np.repeat(ends - counts + [chain[2] for chain in chains], counts)

    # Walking from cycle to cycle cannot be batched. Measuring all periods at guessed marks can, and the
    # marks that those periods imply are near enough for a second pass to give what the walk would.
    running = np.cumsum(np.square(signal, dtype=np.float64))
    starts, periods, match = np.full(len(marks), -1), np.empty(len(marks)), np.empty(len(marks))
    for _ in range(2):
        before, starts = starts, np.rint(marks - expected / 2).astype(np.intp) + _MARGIN
        moved = np.flatnonzero(starts != before)
        for some in (moved[batch] for batch in batches(len(moved), 384)):
            periods[some], match[some] = _match_next(signal, running, starts[some], expected[some])
        elapsed = np.cumsum(periods) - periods
        marks = np.clip(marks[anchors] + elapsed - elapsed[anchors], 0, len(samples) - 1)
    amplitudes = np.concatenate(
        [_amplitudes(signal, marks[b], expected[b]) for b in batches(len(marks), 384)]
    )
    periods[(match < _LEAST_MATCH) | (marks < expected / 2) | (marks + 1.5 * expected > len(samples))] = (
        np.nan
    )
    periods[ends - 1] = np.nan
    return Cycles(marks / RATE_HZ, periods / RATE_HZ, amplitudes)


def jitter_local_pct(cycles: Cycles) -> float | None:
    """The mean difference between consecutive periods, over the mean period, in percent.

    Periods that alternate between 9.9 and 10.1 ms differ by 0.2 ms in 10:

    >>> periods_s = np.array([0.0099, 0.0101, 0.0099, 0.0101, 0.0099])
    >>> round(jitter_local_pct(Cycles(np.cumsum(periods_s), periods_s, amplitudes=np.ones(5))), 2)
    2.0
    """
    return _local_pct(cycles.periods_s, _PERIOD_FACTOR)


def shimmer_local_pct(cycles: Cycles) -> float | None:
    """The mean difference between consecutive amplitudes, over the mean amplitude."""
    return _local_pct(_regular_amplitudes(cycles), _AMPLITUDE_FACTOR)


def shimmer_local_db(cycles: Cycles) -> float | None:
    """The mean difference in level between consecutive cycles."""
    amplitudes = _regular_amplitudes(cycles)
    pairs = _within(amplitudes, _AMPLITUDE_FACTOR)
    if pairs.sum() < _FEWEST_PAIRS:
        return None
    return float(20 * np.abs(np.log10(amplitudes[1:][pairs] / amplitudes[:-1][pairs])).mean())


def _regular_amplitudes(cycles: Cycles) -> Values:
    return np.where(_within(cycles.periods_s, _PERIOD_FACTOR), cycles.amplitudes[1:], np.nan)


def _within(values: Values, factor: float) -> np.ndarray:
    return np.asarray(np.maximum(values[1:], values[:-1]) < factor * np.minimum(values[1:], values[:-1]))


def _local_pct(values: Values, factor: float) -> float | None:
    pairs = _within(values, factor)
    if pairs.sum() < _FEWEST_PAIRS:
        return None
    return float(100 * np.abs(np.diff(values))[pairs].mean() / values[1:][pairs].mean())


def _first_guess(samples: Samples, pitch: PitchTrack, stretch: slice) -> tuple[Values, Values, int]:
    """Marks spaced as the pitch track says, the period expected at each, and which is the anchor."""
    centres = pitch.times_s[stretch] * RATE_HZ
    periods = RATE_HZ / pitch.f0_hz[stretch]
    hop = HOP_S * RATE_HZ
    edges = np.append(centres - hop / 2, centres[-1] + hop / 2)
    phases = np.append(0, np.cumsum(hop / periods))
    middle = len(centres) // 2
    start = max(int(centres[middle] - periods[middle] / 2), 0)
    near = np.abs(samples[start : start + int(periods[middle]) + 1])
    anchor_phase = float(np.interp(start + (near.argmax() if len(near) else 0), edges, phases))
    marks = np.interp(np.arange(anchor_phase % 1, phases[-1], 1.0), phases, edges)
    return marks, np.interp(marks, centres, periods), min(int(anchor_phase), len(marks) - 1)


def _match_next(
    signal: Samples, running: Values, starts: NDArray[np.intp], expected: Values
) -> tuple[Values, Values]:
    """The lag at which one period from each start best matches what follows, and how well it does.

    `running` is the running sum of the signal's squares.
    """
    widths = np.rint(expected).astype(np.intp)
    first_lags = (_SHORTEST * expected).astype(np.intp) - 1
    width = int(widths.max())
    lags = int((_LONGEST - _SHORTEST) * width) + 4
    size = quick_size(width + lags)
    windows = frames(signal, width, 1)[starts] * (np.arange(width) < widths[:, None])
    spans = frames(signal, size, 1)[starts + first_lags]
    row, sums = np.arange(len(starts)), frames(running, lags, 1)
    energy = (sums[starts + first_lags + widths - 1] - sums[starts + first_lags - 1]).astype(np.float32)
    scale = np.sqrt(np.maximum(energy * np.vecdot(windows, windows)[:, None], 1e-12))
    correlation = cross_correlation(windows, spans, size, lags) / scale
    before, middle, after = correlation[:, :-2], correlation[:, 1:-1], correlation[:, 2:]
    allowed = np.arange(lags - 2) <= (_LONGEST * expected - first_lags)[:, None]
    merit = middle * (allowed & (middle >= before) & (middle >= after))
    best = merit.argmax(axis=1)
    offset, _ = vertex(before[row, best], middle[row, best], after[row, best])
    match = merit[row, best]
    return np.where(match > 0, first_lags + best + 1.0 + offset, expected), match


def _amplitudes(signal: Samples, marks: Values, periods: Values) -> Values:
    """The RMS of each pulse under a Hann window."""
    reach = int(_PULSE_HALF_WIDTH * periods.max()) + 1
    whole = marks.astype(np.intp)
    distance = np.arange(-reach, reach + 1, dtype=np.float32) - (marks - whole).astype(np.float32)[:, None]
    distance *= (np.pi / _PULSE_HALF_WIDTH / periods).astype(np.float32)[:, None]
    window = 1 + np.cos(np.minimum(np.abs(distance), np.float32(np.pi)))
    pulses = frames(signal, 2 * reach + 1, 1)[whole + _MARGIN - reach] * window
    return np.asarray(np.sqrt(np.vecdot(pulses, pulses) / np.vecdot(window, window)))
