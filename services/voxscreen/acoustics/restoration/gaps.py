"""Finds where a phone lost blocks of samples, and joins the voice across them, in step with its cycle."""

import numpy as np

from voxscreen.acoustics.audio.framing import (
    HOP,
    RATE_HZ,
    TINY,
    Samples,
    frames,
    median,
    moving_sum,
    runs,
    variance,
)
from voxscreen.acoustics.measures.pitch import PitchTrack

Gap = tuple[int, int]
"""The first sample that is damaged, and the first that is sound again, at the analysis rate."""

_LONGEST = round(0.4 * RATE_HZ)
_ZEROS_S = 0.0005
# The longest period of a voice, near enough.
_FLANK = 256
# The resampler rings for this long on either side of a gap.
_MARGIN = 24
_COARSE_STEPS = 10
_FEWEST_PULSES, _LONGEST_CYCLE = 8, RATE_HZ // 35
# The share of its power that a voice still has beside a gap.
_UNFADED = 0.4

# A cut spoils the correlation of the frames that span it, by this much and this many times the usual.
_LEAST_DIP, _DIP_FACTOR = 0.02, 3
_NEIGHBOUR_FRAMES = 3
_ORDER = 16
_CLICK_FACTOR = 2.5
_HOLLOW = 10 ** (-22 / 10)
_HOLLOW_WIDTH = 32
# A longer silence that is not exact may be a spasm of the voice.
_LONGEST_HOLLOW = round(0.12 * RATE_HZ)
_IN_STEP_CYCLES = 0.06
_LEAST_MATCH = 0.85


def zeroed_gaps(side: Samples, rate_hz: int, offset_s: float) -> list[Gap]:
    """Runs of exact zeros with sound right up to both ends. `side` is as decoded, and starts earlier."""
    size, flank = round(_ZEROS_S * rate_hz), _FLANK * rate_hz // RATE_HZ
    empty = np.asarray(~side[: len(side) // size * size].reshape(-1, size).any(axis=1))
    gaps = []
    for first, last in runs(empty):
        start, end = first * size, last * size
        if last - first < 2 or (end - start) * RATE_HZ > _LONGEST * rate_hz:
            continue
        if _stops_dead(side[:start][::-1], flank) and _stops_dead(side[end:], flank):
            ends_s = np.array([start - size, end + size]) / rate_hz - offset_s
            gaps.append((round(ends_s[0] * RATE_HZ), round(ends_s[1] * RATE_HZ)))
    # Silence that comes once a cycle lies between the pulses of a very low voice.
    spacings = np.diff([start for start, _ in gaps])
    return [] if len(gaps) > _FEWEST_PULSES and np.median(spacings) < _LONGEST_CYCLE else gaps


def _stops_dead(away: Samples, flank: int) -> bool:
    """Whether the sound that leads away from some zeros is at its full level from the start."""
    if len(away) < 2 * flank:
        return False
    near, far = np.abs(away[: 2 * flank]).reshape(2, flank)
    # Coarse quantisation rounds the quiet part of every cycle to zero.
    step = near.min(where=near > 0, initial=np.inf)
    return bool(near.mean() > max(np.sqrt(_UNFADED) * far.mean(), _COARSE_STEPS * step))


def hidden_gaps(held: Samples, pitch: PitchTrack) -> list[Gap]:
    """Blocks that were left out of a vowel, or whose zeros a codec has blurred.

    A voice that falters does so over some cycles. A gap has a click, and the same voice on either side.
    """
    unlike = 1 - pitch.strength
    dips = unlike > max(_DIP_FACTOR * float(median(unlike)), _LEAST_DIP)
    gaps = []
    for first, last in runs(dips):
        if first < _NEIGHBOUR_FRAMES or last + _NEIGHBOUR_FRAMES > len(dips):
            continue
        around = np.array([*range(first - _NEIGHBOUR_FRAMES, first), *range(last, last + _NEIGHBOUR_FRAMES)])
        if not pitch.voiced[around].all() or unlike[first:last].max() < _DIP_FACTOR * median(unlike[around]):
            continue
        start = first * HOP - _FLANK
        piece = held[start : last * HOP + 3 * _FLANK]
        period = RATE_HZ / float(median(pitch.f0_hz[around]))
        if gap := _hollow(piece) or _cut(piece, period):
            before, after = held[: start + gap[0] - _MARGIN], held[start + gap[1] + _MARGIN :]
            if _alignment(before, after)[1] > _LEAST_MATCH:
                gaps.append((start + gap[0], start + gap[1]))
    return gaps


def _hollow(piece: Samples) -> Gap | None:
    """Near silence inside a piece whose first and last flank are sound."""
    level = min(variance(piece[:_FLANK]), variance(piece[-_FLANK:]))
    hollow = moving_sum(piece**2, _HOLLOW_WIDTH) < _HOLLOW * _HOLLOW_WIDTH * level
    if not hollow.any() or hollow[:_FLANK].any() or hollow[-_FLANK:].any():
        return None
    first, last = np.flatnonzero(hollow)[[0, -1]].tolist()
    start, end = first - 2 * _HOLLOW_WIDTH, last + 3 * _HOLLOW_WIDTH
    # A voice that breaks fades first.
    abrupt = min(piece[:start][-_FLANK // 2 :].var(), piece[end:][: _FLANK // 2].var()) > _UNFADED * level
    return (start, end) if abrupt and end - start < _LONGEST_HOLLOW else None


def _cut(piece: Samples, period: float) -> Gap | None:
    """A sample that those before it do not predict, after which the cycles are out of step."""
    rows = frames(piece, _ORDER + 1, 1)
    sound = np.concatenate((rows[:_FLANK], rows[-_FLANK:]), dtype=np.float64)
    products = sound.T @ sound
    products += (1e-6 * products[0, 0] + TINY) * np.eye(_ORDER + 1)
    predicted = np.correlate(piece[:-1], np.linalg.solve(products[:-1, :-1], products[:-1, -1]))
    surprise = np.abs(piece[_ORDER:] - predicted)
    usual = max(surprise[:_FLANK].max(), surprise[-_FLANK:].max())
    clicks = np.flatnonzero(surprise > max(_CLICK_FACTOR * usual, surprise.max() / 4)) + _ORDER
    if not len(clicks) or clicks[-1] - clicks[0] > 4 * _HOLLOW_WIDTH:
        return None
    start, end = int(clicks[0]) - _ORDER // 2, int(clicks[-1])
    skipped, _ = _alignment(piece[: start - _MARGIN], piece[end + _MARGIN :])
    cycles = (_FLANK + end - start + 2 * _MARGIN + skipped) / period
    # Saliva clicks too, and a rough voice has odd pulses, but both keep time.
    return (start, end) if abs(cycles - round(cycles)) > _IN_STEP_CYCLES else None


def joined(samples: Samples, gaps: list[Gap]) -> Samples:
    """Without the gaps. Filling them would invent cycles more regular than the voice's own."""
    starts = np.maximum.accumulate([0, *(end + _MARGIN for _, end in sorted(gaps))])
    ends = [*(max(start - _MARGIN, 0) for start, _ in sorted(gaps)), len(samples)]
    pieces = [
        samples[start:end] for start, end in zip(starts, ends, strict=True) if end - start >= 3 * _FLANK
    ]
    if not pieces:
        return samples
    fade = np.hanning(2 * _FLANK)[:_FLANK].astype(np.float32)
    parts = pieces[:1]
    for piece in pieces[1:]:
        before = parts.pop()
        after = piece[_alignment(before, piece)[0] :]
        blend = before[-_FLANK:] * (1 - fade) + after[:_FLANK] * fade
        parts += [before[:-_FLANK], blend, after[_FLANK:]]
    return np.concatenate(parts)


def _alignment(before: Samples, after: Samples) -> tuple[int, float]:
    """How much of `after` to skip for it to repeat the end of `before`, and their correlation then."""
    if len(before) < _FLANK or len(after) < 2 * _FLANK:
        return 0, 0.0
    ending, starts = before[-_FLANK:], frames(after[: 2 * _FLANK], _FLANK, 1)
    match = np.vecdot(starts, ending) / np.sqrt(np.vecdot(starts, starts) * (ending @ ending) + TINY)
    return int(match.argmax()), float(match.max())
