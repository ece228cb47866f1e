"""Labelled recordings with their reports, and estimates with intervals by speaker."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from voxscreen.results.measures import Channel
from voxscreen.results.report import Report
from voxscreen.training import metrics
from voxscreen.training.evaluation.tables import Estimate
from voxscreen.training.manifests.entries import Entry
from voxscreen.training.metrics import Array

_FEWEST_FOR_AN_INTERVAL = 5


@dataclass(frozen=True)
class Case:
    entry: Entry
    report: Report
    variant_probabilities: Mapping[str, float | None]
    sittings: Mapping[str, Report] = field(default_factory=dict)
    """If it has read speech: the report of the vowel, of the speech and of both. `report` has no speech."""
    sitting_variants: Mapping[str, Mapping[str, float | None]] = field(default_factory=dict)


class Cases:
    """Cases as columns. A number that a case lacks is NaN, and is left out of every estimate."""

    def __init__(self, cases: Sequence[Case]) -> None:
        self.cases = cases

    def __len__(self) -> int:
        return len(self.cases)

    def where(self, keep: ArrayLike) -> "Cases":
        return Cases([self.cases[index] for index in np.flatnonzero(keep).tolist()])

    def numbers(self, of: Callable[[Case], float | None]) -> Array:
        return np.array([of(case) for case in self.cases], dtype=float)

    def score(self, channel: Channel = "voice", name: str = "probability") -> Array:
        return self.numbers(lambda case: getattr(getattr(case.report.scores, channel), name, None))

    def measure(self, name: str) -> Array:
        return self.numbers(lambda case: getattr(case.report.voice_measures, name, None))

    def by_corpus(self) -> dict[str, "Cases"]:
        names = dict.fromkeys(case.entry.corpus for case in self.cases)
        return {name: self.where(self.corpus == name) for name in names}

    @cached_property
    def usual_vowel(self) -> "Cases":
        """Those that are what patients record."""
        return self.where([case.entry.is_usual_vowel for case in self.cases])

    @cached_property
    def pathological(self) -> NDArray[np.bool_]:
        return np.array([case.entry.pathological for case in self.cases], dtype=bool)

    @cached_property
    def probability(self) -> Array:
        return self.numbers(lambda case: case.report.probability)

    @cached_property
    def age(self) -> Array:
        return self.numbers(lambda case: case.entry.age)

    @cached_property
    def sex(self) -> NDArray[np.str_]:
        return np.array([case.entry.sex or "" for case in self.cases], dtype=str)

    @cached_property
    def speaker(self) -> NDArray[np.str_]:
        return np.array([case.entry.speaker for case in self.cases], dtype=str)

    @cached_property
    def corpus(self) -> NDArray[np.str_]:
        return np.array([case.entry.corpus for case in self.cases], dtype=str)

    @cached_property
    def outcome(self) -> NDArray[np.str_]:
        return np.array([case.report.outcome for case in self.cases], dtype=str)

    def counts(self) -> dict[str, float]:
        sick = int(self.pathological.sum())
        return {"healthy": len(self) - sick, "pathological": sick, "speakers": len(set(self.speaker))}

    def estimate(self, statistic: Callable[..., float], *columns: NDArray[Any], known: Array) -> Estimate:
        """`statistic(*columns)` over the cases where `known` is a number, with its interval by speaker."""
        keep = ~np.isnan(known)
        return _estimate(statistic, self.speaker[keep], *(column[keep] for column in columns))

    def auc(self, scores: Array) -> Estimate:
        return self._ranking(metrics.auc, scores)

    def age_matched_auc(self, scores: Array) -> Estimate:
        return self._ranking(metrics.age_matched_auc, scores, self.age, self.sex)

    def _ranking(self, statistic: Callable[..., float], scores: Array, *more: NDArray[Any]) -> Estimate:
        keep = ~np.isnan(scores)
        return _ranking(
            statistic, *(column[keep] for column in (self.speaker, self.pathological, scores, *more))
        )

    def uar(self, probabilities: Array) -> float:
        known = ~np.isnan(probabilities)
        return metrics.uar(self.pathological[known], probabilities[known] >= 0.5)

    def rate(self, outcome: str, among: ArrayLike = True) -> Estimate:
        """The share of `among` with this outcome. Retakes count only towards their own rate."""
        counted = np.asarray(among) & ((self.outcome != "retake") | (outcome == "retake"))
        return self.share(self.outcome == outcome, counted)

    def share(self, flags: NDArray[np.bool_], counted: NDArray[np.bool_]) -> Estimate:
        return Estimate(
            metrics.share(flags[counted]), *metrics.share_interval(flags[counted], self.speaker[counted])
        )


def auc_gain(pathological: ArrayLike, first: Array, second: Array, speakers: ArrayLike) -> Estimate:
    """The second scores' AUC less the first's, where both are known. Each draw of speakers serves both."""
    keep = ~np.isnan(first + second)
    return _ranking(
        lambda sick, before, after: metrics.auc(sick, after) - metrics.auc(sick, before),
        *(np.asarray(column)[keep] for column in (speakers, pathological, first, second)),
    )


def _estimate(statistic: Callable[..., float], speakers: NDArray[Any], *columns: NDArray[Any]) -> Estimate:
    if math.isnan(value := statistic(*columns)):
        return Estimate(math.nan, math.nan, math.nan)
    low, high = metrics.speaker_bootstrap(lambda rows: statistic(*(c[rows] for c in columns)), speakers)
    # Draws that all agree show only that the speakers are few.
    return Estimate(value, low, high) if low < high else Estimate(value, math.nan, math.nan)


def _ranking(statistic: Callable[..., float], *columns: NDArray[Any]) -> Estimate:
    """The columns are the speakers, then the statistic's, of which the first says who is pathological."""
    speakers, sick, *_ = columns
    if min(len(set(speakers[sick])), len(set(speakers[~sick]))) < _FEWEST_FOR_AN_INTERVAL:
        return Estimate(statistic(*columns[1:]), math.nan, math.nan)
    return _estimate(statistic, *columns)
