"""Measures of accuracy. `positive` marks the pathological recordings, and a higher score means pathology.

A measure that the data leave undefined, such as the AUC of a single class, is NaN.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import betaincinv

Array = NDArray[np.floating[Any]]

AGE_MATCH_YEARS = 5


def _has_both(positive: ArrayLike) -> bool:
    return bool(0 < np.count_nonzero(positive) < np.size(positive))


def auc(positive: ArrayLike, scores: ArrayLike) -> float:
    """The chance that a pathological recording outranks a healthy one, with a tie as one half."""
    if not _has_both(positive):
        return math.nan
    is_positive, values = np.asarray(positive, dtype=bool), np.asarray(scores, dtype=float)
    if np.isnan(values).any():
        return math.nan
    patients, healthy = values[is_positive], values[~is_positive]
    return float(_beaten(healthy, patients).sum() / len(patients) / len(healthy))


def _beaten(others: Array, values: Array) -> Array:
    """How many of `others` each value is above, with a tie as one half.

    SciPy's rank tests check their input for longer than this takes, and a bootstrap draws thousands of times.
    """
    ordered = np.sort(others)
    return (ordered.searchsorted(values, "left") + ordered.searchsorted(values, "right")) / 2


def roc(positive: ArrayLike, scores: ArrayLike) -> tuple[Array, Array]:
    """The false alarm rate and the sensitivity at every threshold, from (0, 0) to (1, 1)."""
    is_positive, values = np.asarray(positive, dtype=bool), np.asarray(scores, dtype=float)
    thresholds = np.append(np.inf, np.unique(values)[::-1])
    healthy, patients = (np.sort(values[is_positive == sick]) for sick in (False, True))
    return (
        (len(healthy) - healthy.searchsorted(thresholds)) / len(healthy),
        (len(patients) - patients.searchsorted(thresholds)) / len(patients),
    )


def uar(positive: ArrayLike, called_positive: ArrayLike) -> float:
    """Unweighted average recall: the mean of sensitivity and specificity, which is the AUC of a yes or no."""
    return auc(positive, called_positive)


def share(flags: ArrayLike) -> float:
    values = np.asarray(flags, dtype=float)
    return float(values.mean()) if values.size else math.nan


def age_matched_auc(positive: ArrayLike, scores: ArrayLike, ages: ArrayLike, sexes: ArrayLike) -> float:
    """Ranks each patient against healthy speakers of the same sex within five years, and averages.

    A patient with no such speaker, or whose age (NaN or None) or sex (None or "") is unknown, is left out.
    """
    is_positive, values = np.asarray(positive, dtype=bool), np.asarray(scores, dtype=float)
    years, sex = np.asarray(ages, dtype=float), np.asarray(sexes)
    total, patients = 0.0, 0
    for name in ("female", "male"):
        of_sex = (sex == name) & ~np.isnan(years)
        sick, healthy = of_sex & is_positive, of_sex & ~is_positive
        matched = np.abs(np.subtract.outer(years[sick], years[healthy])) <= AGE_MATCH_YEARS
        wins = (np.sign(np.subtract.outer(values[sick], values[healthy])) + 1) / 2
        matches = matched.sum(axis=1)
        total += ((wins * matched).sum(axis=1) / np.maximum(matches, 1)).sum()
        patients += int(np.count_nonzero(matches))
    return float(total / patients) if patients else math.nan


def rank_correlation(first: ArrayLike, second: ArrayLike) -> float:
    """Spearman's coefficient, with tied values sharing their mean rank."""
    pair = np.array([first, second], dtype=float)
    if pair.shape[1] < 3 or np.isnan(pair).any() or not np.ptp(pair, axis=1).all():
        return math.nan
    return float(np.asarray(np.corrcoef([_beaten(values, values) for values in pair]))[0, 1])


def share_interval(flags: ArrayLike, speakers: ArrayLike) -> tuple[float, float]:
    """The exact 95% binomial interval, for as many trials as the speakers' recordings are worth.

    That is Korn and Graubard's method. A bootstrap is too narrow for an error that happened once or twice.
    """
    values = np.asarray(flags, dtype=float)
    if not values.size:
        return math.nan, math.nan
    names, speaker_of = np.unique(np.asarray(speakers), return_inverse=True)
    rate, trials = values.mean(), float(len(names))
    if variance := np.square(np.bincount(speaker_of, values - rate)).sum() / values.size**2:
        trials = min(rate * (1 - rate) / variance, values.size)
    events, others = trials * rate, trials * (1 - rate)
    return (
        float(betaincinv(events, others + 1, 0.025)) if events else 0.0,
        float(betaincinv(events + 1, others, 0.975)) if others else 1.0,
    )


def speaker_bootstrap(
    statistic: Callable[[NDArray[np.intp]], float], speakers: ArrayLike, *, draws: int = 500, seed: int = 0
) -> tuple[float, float]:
    """The 95% interval of `statistic(rows)` when whole speakers are drawn with replacement.

    One speaker's recordings are alike, so drawing recordings would make the interval too narrow.
    """
    names, speaker_of = np.unique(np.asarray(speakers), return_inverse=True)
    if len(names) < 2:
        return math.nan, math.nan
    random, rows = np.random.default_rng(seed), np.arange(len(speaker_of))
    times_drawn = random.multinomial(len(names), np.full(len(names), 1 / len(names)), size=draws)
    values = np.array([statistic(rows.repeat(times[speaker_of])) for times in times_drawn])
    if np.isnan(values).mean() > 0.5:
        return math.nan, math.nan
    low, high = np.nanquantile(values, [0.025, 0.975])
    return float(low), float(high)
