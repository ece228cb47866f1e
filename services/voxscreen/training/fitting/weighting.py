"""How much each recording counts in fitting, and which fold its speaker is in.

Age and sex decide these weights and nothing else: they are never inputs of a model.
"""

import warnings
from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from sklearn.model_selection import StratifiedKFold

from voxscreen.acoustics.audio.framing import Values
from voxscreen.training.manifests.entries import Entry

_AGE_WIDTH_YEARS = 8


def labels(entries: Sequence[Entry]) -> NDArray[np.bool_]:
    return np.array([entry.pathological for entry in entries], dtype=bool)


def speaker_count(entries: Sequence[Entry], pathological: bool | None = None) -> int:
    return len({entry.speaker for entry in entries if pathological in (None, entry.pathological)})


def fold_numbers(entries: Sequence[Entry], folds: int, seed: int) -> NDArray[np.intp]:
    """Whole speakers, with each fold's share of every corpus and class. Very few fill fewer folds."""
    stratum: dict[str, str] = {}
    for entry in entries:
        own = f"{entry.label} {entry.corpus}"
        stratum[entry.speaker] = min(stratum.get(entry.speaker, own), own)
    speakers = sorted(stratum)
    strata = [stratum[speaker] for speaker in speakers]
    splits = min(folds, max(Counter(strata).values(), default=0))
    if splits < 2:
        return np.array([speakers.index(entry.speaker) % folds for entry in entries], np.intp)
    with warnings.catch_warnings(action="ignore"):
        held_out = list(StratifiedKFold(splits, shuffle=True, random_state=seed).split(speakers, strata))
    fold_of = {
        speakers[index]: fold for fold, (_, own_speakers) in enumerate(held_out) for index in own_speakers
    }
    return np.array([fold_of[entry.speaker] for entry in entries], np.intp)


def speaker_weights(entries: Sequence[Entry]) -> Values:
    """A speaker's many recordings are worth more than one, but much less than as many speakers."""
    counts = Counter(entry.speaker for entry in entries)
    return np.array([counts[entry.speaker] ** -0.5 for entry in entries])


def balanced_weights(entries: Sequence[Entry], *, age_balance: float = 0.0) -> Values:
    """The classes weigh the same within each corpus, so that a clinic's sound says nothing of the class.

    `age_balance` runs from 0 to 1, where the classes also weigh the same at every age and sex.
    """
    sick = labels(entries)
    weights = speaker_weights(entries)
    if age_balance:
        share = patient_share(entries)
        weights = weights * np.where(sick, share, 1 - share) ** -age_balance
    corpora = defaultdict(list)
    for index, entry in enumerate(entries):
        corpora[entry.corpus].append(index)
    for members in (*corpora.values(), list(range(len(entries)))):
        totals = np.bincount(sick[members], weights[members], minlength=2)
        if totals.all():
            weights[members] *= (totals.mean() / totals)[sick[members].astype(np.intp)]
    return np.asarray(weights / weights.mean())


def patient_share(entries: Sequence[Entry]) -> Values:
    """For each entry, the share of patients among speakers of its sex and about its age."""
    sick, weights = labels(entries), speaker_weights(entries)
    overall = np.average(sick, weights=weights)
    shares = np.full(len(entries), overall)
    ages = np.array([np.nan if entry.age is None else round(entry.age) for entry in entries])
    for sex in {entry.sex for entry in entries}:
        members = np.array([entry.sex == sex for entry in entries]) & ~np.isnan(ages)
        years, year_of = np.unique(ages[members], return_inverse=True)
        near = np.exp(-0.5 * ((years[:, None] - ages[members]) / _AGE_WIDTH_YEARS) ** 2) * weights[members]
        # Two imagined speakers at the overall share keep a lone speaker's weight finite.
        shares[members] = ((near @ sick[members] + 2 * overall) / (near.sum(axis=1) + 2))[year_of]
    return shares


def weighted_quantile(values: Values, level: float, weights: Values) -> float:
    return float(np.quantile(values, level, weights=weights, method="inverted_cdf"))
