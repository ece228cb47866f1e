"""Measures of accuracy. `positive` marks the pathological recordings, and a higher score means pathology.

A measure that the data leave undefined, such as the AUC of a single class, is NaN.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.stats import mannwhitneyu, spearmanr
from sklearn.metrics import roc_curve

Array = NDArray[np.floating[Any]]

AGE_MATCH_YEARS = 5


def _has_both(positive: ArrayLike) -> bool:
    return bool(0 < np.count_nonzero(positive) < np.size(positive))


def auc(positive: ArrayLike, scores: ArrayLike) -> float:
    """The chance that a pathological recording outranks a healthy one, with a tie as one half."""
    # roc_auc_score gives the same, at several times the cost for each of a bootstrap's many draws.
    if not _has_both(positive):
        return math.nan
    is_positive, values = np.asarray(positive, dtype=bool), np.asarray(scores, dtype=float)
    patients, healthy = values[is_positive], values[~is_positive]
    wins = mannwhitneyu(patients, healthy, method="asymptotic").statistic
    return float(wins / len(patients) / len(healthy))


def roc(positive: ArrayLike, scores: ArrayLike) -> tuple[Array, Array]:
    """The false alarm rate and the sensitivity at every threshold, from (0, 0) to (1, 1)."""
    false_alarms, sensitivity, _ = roc_curve(positive, scores, drop_intermediate=False)
    return false_alarms, sensitivity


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
    if pair.shape[1] < 3 or not np.ptp(pair, axis=1).all():
        return math.nan
    return float(spearmanr(pair[0], pair[1]).statistic)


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
