"""How far a measure moves between visits when the voice has not changed. docs/trends.md has the method."""

import math
from collections.abc import Sequence
from itertools import pairwise
from statistics import NormalDist, median

from voxscreen.clinic.trends.measures import is_probability
from voxscreen.results.report import DECIMALS

# The standard deviation of one visit, on the scale of `scaled`. `python -m benchmarks.trends` fits them.
USUAL_SPREAD = {"probability": 0.66, "cpps_db": 1.86, "f0_hz": 1.25}
SPREADS = 2.5
"""How many standard deviations of a difference make a change."""
UNLIKE = 1.25
"""The limit is this much wider between recordings that were made differently."""
OWN_FROM_VISITS = 6

_LATEST_VISITS = 20
# The usual spread counts as this many of the patient's own steps, since a few can be small by chance.
_USUAL_STEPS = 4
# A steady run must not make a trifle an alarm, nor an erratic one hide a relapse.
_NARROWEST, _WIDEST = 0.6, 2
# Below the first, a voice is plainly healthy and no healthier for scoring lower.
_LOWEST, _HIGHEST = 0.1, 0.999
_MEDIAN_STEP = math.sqrt(2) * NormalDist().inv_cdf(0.75)


def scaled(measure: str, value: float) -> float:
    """On a scale where ordinary variation is the same at any level: log odds, semitones or decibels.

    >>> round(scaled("probability", 0.99) - scaled("probability", 0.75), 1), scaled("f0_hz", 2)
    (3.5, 12.0)
    """
    if is_probability(measure):
        value = min(max(value, _LOWEST), _HIGHEST)
        return math.log(value / (1 - value))
    return 12 * math.log2(value) if measure == "f0_hz" else value


def unscaled(measure: str, value: float) -> float:
    if is_probability(measure):
        return 1 / (1 + math.exp(-value))
    return 2 ** (value / 12) if measure == "f0_hz" else value


def rescaled(probability: float, slope: float, offset: float) -> float:
    """Along a line in log odds, as a recalibration moves it.

    >>> round(rescaled(0.75, 2, 0), 4), rescaled(1.0, 1, 0)
    (0.9, 1.0)
    """
    if (slope, offset) == (1, 0):
        return probability
    probability = min(max(probability, 10**-DECIMALS), 1 - 10**-DECIMALS)
    # The logistic function, in a form that cannot overflow.
    return (1 + math.tanh((slope * math.log(probability / (1 - probability)) + offset) / 2)) / 2


def spread_of(steps: Sequence[float]) -> float:
    """From the median step between visits, which a few true changes do not move."""
    return median(map(abs, steps)) / _MEDIAN_STEP


def own_spread(measure: str, values: Sequence[float]) -> float | None:
    """From a patient's visits in order. None until there are enough."""
    if len(values) < OWN_FROM_VISITS:
        return None
    usual = USUAL_SPREAD[measure]
    steps = [scaled(measure, b) - scaled(measure, a) for a, b in pairwise(values[-_LATEST_VISITS:])]
    pooled = (len(steps) * spread_of(steps) ** 2 + _USUAL_STEPS * usual**2) / (len(steps) + _USUAL_STEPS)
    return min(max(math.sqrt(pooled), _NARROWEST * usual), _WIDEST * usual)


def limit_of(spread: float, visits: int) -> float:
    """For one visit against the level of so many, which is uncertain too."""
    return SPREADS * spread * math.sqrt(1 + 1 / visits)
