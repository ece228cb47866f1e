"""The shape of the EGG cycle: how long the vocal folds are in contact, and how fast they close."""

import numpy as np

from voxscreen.acoustics.audio.framing import RATE_HZ, Values, median
from voxscreen.acoustics.measures.vowel import Vowel

POINTS = 128

_CRITERION = 0.25
_MOST_CYCLES = 200


def cycle_shapes(vowel: Vowel, most: int = _MOST_CYCLES) -> Values:
    """Up to `most` cycles from along the vowel as (cycles, POINTS), scaled from 0 to 1 with contact upward.

    Each starts shortly before the folds close.
    """
    cycles = vowel.cycles
    whole = np.flatnonzero(~np.isnan(cycles.periods_s))
    if not len(whole):
        return np.empty((0, POINTS))
    chosen = whole[:: -(-len(whole) // most)]
    periods = cycles.periods_s[chosen] * RATE_HZ
    phases = np.arange(POINTS) / POINTS

    def sampled(starts: Values) -> Values:
        positions = np.clip(starts[:, None] + periods[:, None] * phases, 0, len(vowel.samples) - 1.001)
        index = positions.astype(np.intp)
        below = vowel.samples[index]
        return np.asarray(below + (vowel.samples[index + 1] - below) * (positions - index))

    starts = cycles.marks_s[chosen] * RATE_HZ - periods / 2
    rough = sampled(starts)
    closing = (np.roll(rough, -2, axis=1) - np.roll(rough, 2, axis=1)).argmax(axis=1) / POINTS
    shapes = sampled(starts + (closing - 0.15) * periods)
    shapes -= shapes.min(axis=1, keepdims=True)
    return np.asarray(shapes / (shapes.max(axis=1, keepdims=True) + 1e-12))


def quotients(shapes: Values) -> tuple[float | None, float | None]:
    """The median contact quotient and speed quotient, with contact counted above a quarter of the height.

    The speed quotient is the time from the start of contact to its peak over the time from there to its end.
    `shapes` is (cycles, POINTS), as `cycle_shapes` gives them. Both quotients are ratios with no unit.

    A triangle that rises for 16 of the 128 points and falls for 48 is in contact for three quarters of those:

    >>> triangle = np.interp(np.arange(POINTS), (0, 16, 64), (0, 1, 0))
    >>> [round(quotient, 3) for quotient in quotients(np.tile(triangle, (3, 1)))]
    [0.375, 0.333]
    """
    if len(shapes) < 3:
        return None, None
    # The share of each step between two points that lies above the criterion.
    following = np.roll(shapes, -1, axis=1)
    low, high = np.minimum(shapes, following), np.maximum(shapes, following)
    above = np.clip((high - _CRITERION) / (high - low + 1e-12), 0, 1)
    contact = above.sum(axis=1)
    closing = (above * (np.arange(POINTS) < shapes.argmax(axis=1)[:, None])).sum(axis=1)
    return float(median(contact)) / POINTS, float(median(closing / np.maximum(contact - closing, 1)))
