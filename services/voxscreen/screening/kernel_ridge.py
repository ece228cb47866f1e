"""The kernel ridge regression that every estimate of ours comes from."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from voxscreen.acoustics import blocks
from voxscreen.acoustics.audio.framing import Samples, Values
from voxscreen.acoustics.features import ChannelFeatures
from voxscreen.results.measures import EggMeasures, VoiceMeasures

_SOFT_LIMIT_SD = 3


@dataclass(frozen=True)
class Scaling:
    """Puts descriptors on one scale, on which the squared distance is the kernel's exponent."""

    centre: Values
    spread: Values
    relevance: Values

    def apply(self, rows: Values) -> Samples:
        # Extreme voices are drawn in. Far from every landmark all kernels would fade to nothing,
        # and the sickest voices would get an average score.
        standard = np.tanh((rows - self.centre) / (_SOFT_LIMIT_SD * self.spread))
        return np.asarray(standard * self.relevance, np.float32)


@dataclass(frozen=True)
class KernelRidge:
    """A weighted sum of Gaussian kernels, one on each landmark: a training recording's scaled descriptors."""

    inputs: tuple[str, ...]
    scaling: Scaling
    landmarks: Values
    coefficients: Values
    intercept: float
    groups: NDArray[np.intp] | None = None
    """Each descriptor's group. The kernel is then the mean of one for each group, so their effects add."""

    def estimate(self, features: ChannelFeatures) -> float:
        point = self.scaling.apply(input_row(features, self.inputs))
        return float(self.estimates_of_sums(point[None], np.ones((1, 1), bool))[0])

    def estimates_of_sums(self, parts: Samples, chosen: NDArray[np.bool_]) -> Values:
        """`parts` are scaled points that share no descriptor. Each row of `chosen` says which to add up."""
        estimates = np.zeros(len(chosen))
        for columns, landmarks, norms in self._landmarks:
            own = parts.compress(columns, axis=1)
            present = own.any(axis=1)
            own = own[present]
            # Not a matrix product, which would be split over threads and vary in its last bits.
            exponents = 2 * np.vecdot(own[:, None], landmarks) - np.vecdot(own, own)[:, None]
            # A group's kernel is the same for all rows that agree on its own parts.
            subsets = (np.arange(1 << len(own))[:, None] >> np.arange(len(own)) & 1).astype(np.float32)
            kernels = np.vecdot(np.exp(subsets @ exponents - norms), self.coefficients)
            estimates += kernels[chosen[:, present] @ (1 << np.arange(len(own)))]
        return estimates / len(self._landmarks) + self.intercept

    def distances(self, features: ChannelFeatures) -> Samples:
        """Squared, to each landmark."""
        point = self.scaling.apply(input_row(features, self.inputs))
        to_groups = [norms - 2 * landmarks @ point[own] for own, landmarks, norms in self._landmarks]
        return np.asarray(np.sum(to_groups, axis=0) + point @ point)

    @cached_property
    def _landmarks(self) -> list[tuple[NDArray[np.bool_], Samples, Samples]]:
        """For each group: its columns, the landmarks in them, and their squared lengths."""
        split = []
        for columns in group_columns(self.groups, self.landmarks.shape[1]):
            landmarks = np.ascontiguousarray(self.landmarks[:, columns], np.float32)
            split.append((columns, landmarks, np.vecdot(landmarks, landmarks)))
        return split


def group_columns(groups: NDArray[np.intp] | None, count: int) -> NDArray[np.bool_]:
    """(groups, descriptors). With no groups, all `count` descriptors are one."""
    if groups is None:
        return np.ones((1, count), bool)
    # Not `np.unique`, whose first call imports for as long as a whole report takes.
    return np.asarray(np.flatnonzero(np.bincount(groups))[:, None] == groups)


def input_row(features: ChannelFeatures, inputs: Sequence[str]) -> Values:
    return np.concatenate([input_block(features, name) for name in inputs])


def input_block(features: ChannelFeatures, name: str) -> Values:
    if name not in (blocks.MEASURES, blocks.CPPS):
        return features.block(name)
    measures = features.measures
    assert isinstance(measures, VoiceMeasures | EggMeasures)

    # A measure is undefined when the voice is too irregular for it, so it counts as a poor value.
    def known(value: float | None, poor: float) -> float:
        return poor if value is None else value

    jitter = np.log(known(measures.jitter_local_pct, 5) + 0.05)
    if isinstance(measures, VoiceMeasures):
        if name == blocks.CPPS:
            return np.array([known(measures.cpps_db, 0)])
        return np.array(
            [
                jitter,
                np.log(known(measures.shimmer_local_pct, 20) + 0.1),
                np.log(known(measures.f0_sd_semitones, 5) + 0.02),
                known(measures.hnr_db, 0),
                np.sqrt(1 - known(measures.voiced_fraction, 0)),
            ]
        )
    return np.array(
        [jitter, known(measures.contact_quotient, 0.5), np.log(known(measures.speed_quotient, 1))]
    )


def logistic(log_odds: Values | float) -> Values:
    probability: Values = np.exp(-np.logaddexp(0.0, np.negative(log_odds)))
    return probability
