"""Recordings with the reports that they got from a model that had not seen their speakers."""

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
        kept = [column[keep] for column in columns]
        if math.isnan(value := statistic(*kept)):
            return Estimate(math.nan, math.nan, math.nan)
        interval = metrics.speaker_bootstrap(
            lambda rows: statistic(*(column[rows] for column in kept)), self.speaker[keep]
        )
        # Draws that all agree show only that the speakers are few.
        return (
            Estimate(value, *interval) if interval[0] < interval[1] else Estimate(value, math.nan, math.nan)
        )

    def auc(self, scores: Array) -> Estimate:
        return self._ranking(metrics.auc, scores)

    def age_matched_auc(self, scores: Array) -> Estimate:
        return self._ranking(metrics.age_matched_auc, scores, self.age, self.sex)

    def _ranking(self, statistic: Callable[..., float], scores: Array, *more: NDArray[Any]) -> Estimate:
        found = self.estimate(statistic, self.pathological, scores, *more, known=scores)
        classes = (self.speaker[(self.pathological == sick) & ~np.isnan(scores)] for sick in (False, True))
        if min(len(set(speakers)) for speakers in classes) < _FEWEST_FOR_AN_INTERVAL:
            return Estimate(found.value, math.nan, math.nan)
        return found

    def uar(self, probabilities: Array) -> float:
        known = ~np.isnan(probabilities)
        return metrics.uar(self.pathological[known], probabilities[known] >= 0.5)

    def rate(self, outcome: str, among: ArrayLike = True) -> Estimate:
        """The share of `among` with this outcome. Retakes count only towards their own rate."""
        counted = np.asarray(among) & ((self.outcome != "retake") | (outcome == "retake"))
        found = self.estimate(metrics.share, self.outcome == outcome, known=np.where(counted, 0.0, np.nan))
        if found.value not in (0, 1):
            return found
        # No draw can hold an event that never happened, so this is the exact binomial bound by speaker.
        bound = 0.025 ** (1 / len(set(self.speaker[counted])))
        return Estimate(1.0, bound, 1.0) if found.value else Estimate(0.0, 0.0, 1 - bound)
