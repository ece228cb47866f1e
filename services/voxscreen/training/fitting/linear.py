"""Fits a ridge regression on thousands of descriptors, with a penalty on any change in a degraded copy."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import scipy.linalg
from numpy.typing import NDArray

from voxscreen.acoustics.audio.framing import Samples, Values
from voxscreen.acoustics.features import ChannelFeatures
from voxscreen.screening.kernel_ridge import Scaling, input_block, input_row
from voxscreen.screening.linear import Linear
from voxscreen.training.fitting.kernel_ridge import Copy

# Time grows with the cube of the rows, and more copies than this teach nothing new.
_MOST_COPIES = 4000
# Large enough beside the descriptors' unit length that the intercept is nearly free.
_INTERCEPT_SCALE = 2.0


@dataclass(frozen=True)
class LinearDesign:
    """The recordings, and then each copy less its original, which is a row whose target is zero."""

    inputs: tuple[str, ...]
    scaling: Scaling
    rows: Samples
    sources: NDArray[np.intp]
    """The recording that each row comes from."""
    ties: Values
    """1 for a recording."""

    @classmethod
    def of(
        cls, inputs: Sequence[str], recordings: Sequence[ChannelFeatures], copies: Sequence[Copy]
    ) -> "LinearDesign":
        """Every block counts the same, whatever its size."""
        rows = np.array([input_row(features, inputs) for features in recordings], np.float32)
        sizes = np.array([len(input_block(recordings[0], name)) for name in inputs])
        # A unit that no recording stirs has next to no spread, and a new one must not be judged by that.
        spread = np.concatenate(
            [
                np.maximum(s, 0.1 * np.median(s) + 1e-9)
                for s in np.split(rows.std(axis=0), sizes.cumsum()[:-1])
            ]
        )
        relevance = (3 / np.sqrt(sizes * len(sizes))).repeat(sizes).astype(np.float32)
        scaling = Scaling(rows.mean(axis=0), spread, relevance)
        points = scaling.apply(rows)
        copies = copies[:: len(copies) // _MOST_COPIES + 1]
        changes = [scaling.apply(input_row(copy.features, inputs)) - points[copy.source] for copy in copies]
        intercept = np.repeat(np.array([_INTERCEPT_SCALE, 0], np.float32), [len(points), len(copies)])
        return cls(
            tuple(inputs),
            scaling,
            np.column_stack((np.vstack((points, *changes)), intercept)),
            np.array([*range(len(points)), *(copy.source for copy in copies)], np.intp),
            np.array([*np.ones(len(points)), *(copy.tie for copy in copies)]),
        )

    def fit(
        self, targets: Values, weights: Values, fold_of: NDArray[np.intp], *, ridge: float
    ) -> tuple[Linear, Values]:
        """A regressor of (recordings, targets), and each recording's estimates from one without its fold."""
        wanted = np.zeros((len(self.rows), targets.shape[1]))
        wanted[: len(targets)] = targets
        products = (self.rows @ self.rows.T).astype(np.float64)
        products[np.diag_indices_from(products)] += ridge / (self.ties * weights[self.sources])
        inverse = scipy.linalg.inv(products, overwrite_a=True, assume_a="pos")
        duals = inverse @ wanted
        # The inverse's own block gives the errors of a fit without those rows, so no fold is fitted again.
        held_out = wanted.copy()
        for fold in np.unique(fold_of):
            own = np.flatnonzero(fold_of[self.sources] == fold)
            held_out[own] -= np.linalg.solve(inverse[np.ix_(own, own)], duals[own])
        solution = duals.T.astype(np.float32) @ self.rows
        regressor = Linear(self.inputs, self.scaling, solution[:, :-1], _INTERCEPT_SCALE * solution[:, -1])
        return regressor, held_out[: len(targets)]
