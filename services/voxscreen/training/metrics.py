"""Measures of accuracy. `positive` marks the pathological recordings, and a higher score means pathology.

A measure that the data leave undefined, such as the AUC of a single class, is NaN.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[np.floating[Any]]

AGE_MATCH_YEARS = 5


def auc(positive: ArrayLike, scores: ArrayLike) -> float:
    """The chance that a pathological recording outranks a healthy one, with a tie as one half."""
    is_positive, values = np.asarray(positive, dtype=bool), np.asarray(scores, dtype=float)
    negatives, positives = np.sort(values[~is_positive]), values[is_positive]
    if not len(negatives) or not len(positives):
        return math.nan
    beaten = np.searchsorted(negatives, positives, "left") + np.searchsorted(negatives, positives, "right")
    return float(beaten.mean() / (2 * len(negatives)))


def roc(positive: ArrayLike, scores: ArrayLike) -> tuple[Array, Array]:
    """The false alarm rate and the sensitivity at every threshold, from (0, 0) to (1, 1)."""
    is_positive, values = np.asarray(positive, dtype=bool), np.asarray(scores, dtype=float)
    thresholds = np.append(np.inf, np.unique(values)[::-1])
    false_alarms, sensitivity = (
        1 - np.searchsorted(np.sort(members), thresholds) / len(members)
        for members in (values[~is_positive], values[is_positive])
    )
    return false_alarms, sensitivity


def uar(positive: ArrayLike, called_positive: ArrayLike) -> float:
    """Unweighted average recall: the mean of sensitivity and specificity."""
    is_positive, called = np.asarray(positive, dtype=bool), np.asarray(called_positive, dtype=bool)
    return (share(called[is_positive]) + share(~called[~is_positive])) / 2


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
    ranks = [_ranks(np.asarray(values, dtype=float)) for values in (first, second)]
    if len(ranks[0]) < 3 or not all(np.ptp(values) for values in ranks):
        return math.nan
    return float(np.corrcoef(ranks[0], ranks[1])[0, 1])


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


def _ranks(values: Array) -> Array:
    ordered = np.sort(values)
    return (np.searchsorted(ordered, values, "left") + np.searchsorted(ordered, values, "right")) / 2
