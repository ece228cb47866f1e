"""Fits a kernel ridge regression, with a penalty on any change of score in a degraded copy."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import scipy.linalg
from numpy.typing import NDArray

from voxscreen.acoustics.audio.framing import Samples, Values
from voxscreen.acoustics.features import ChannelFeatures
from voxscreen.screening.kernel_ridge import KernelRidge, Scaling, group_columns, input_block, input_row

# Bounds the model's size and the time to fit it, however large a clinic's archive grows.
_MOST_LANDMARKS = 2000
# A few typical recordings borrow their spread from all the others.
_SPREAD_PRIOR_RECORDINGS = 10


class Copy(NamedTuple):
    """A degraded copy of recording number `source`, and how hard its score is tied to the original's."""

    source: int
    features: ChannelFeatures
    tie: float


@dataclass(frozen=True)
class Design:
    """The recordings as kernel values, from which a regressor is fitted on any subset of them."""

    inputs: tuple[str, ...]
    scaling: Scaling
    groups: NDArray[np.intp] | None
    landmarks: Values
    landmark_sources: NDArray[np.intp]
    similarities: Samples
    """(recordings, landmarks, columns)"""
    landmark_similarities: Samples
    changes: Samples
    """(copies, landmarks): each copy's similarities less its original's, times the root of its tie."""
    sources: NDArray[np.intp]

    @classmethod
    def of(
        cls,
        inputs: Sequence[str],
        recordings: Sequence[ChannelFeatures],
        copies: Sequence[Copy],
        *,
        sharpness: float,
        typical: NDArray[np.bool_] | None = None,
        reach: float = 1.0,
        groups: NDArray[np.intp] | None = None,
    ) -> "Design":
        """`sharpness` is half the kernel's mean exponent between two recordings, in each of any `groups`.

        Descriptors are scaled by their spread among the `typical` recordings. With the healthy ones as
        typical, the resolution goes to mild disorders and not to telling severe ones apart. A `reach`
        under 1 narrows that spread, and with it the range in which a descriptor counts in full.
        """
        rows = np.array([input_row(features, inputs) for features in recordings], np.float64)
        sizes = [len(input_block(recordings[0], name)) for name in inputs]
        columns = group_columns(groups, rows.shape[1])
        scaling = _scaling(rows, rows if typical is None else rows[typical], sizes, columns, sharpness, reach)
        points = scaling.apply(rows)
        chosen = np.linspace(0, len(rows) - 1, min(len(rows), _MOST_LANDMARKS)).round().astype(np.intp)
        stored = points[chosen].astype(np.float16)
        landmarks = stored.astype(np.float32)
        similarities = _kernel(points, landmarks, columns)

        sources = np.array([copy.source for copy in copies], np.intp)
        copied = np.array([input_row(copy.features, inputs) for copy in copies]).reshape(-1, rows.shape[1])
        changes = _kernel(scaling.apply(copied), landmarks, columns) - similarities[sources]
        changes *= np.sqrt(np.array([copy.tie for copy in copies], np.float32))[:, None]
        return cls(
            tuple(inputs),
            scaling,
            groups,
            stored,
            chosen,
            similarities,
            _kernel(landmarks, landmarks, columns),
            changes,
            sources,
        )

    def fit(
        self, targets: Values, weights: Values, fold_of: NDArray[np.intp], *, ridge: float
    ) -> tuple[KernelRidge, Values]:
        """A regressor fitted on all, and each recording's estimate from one fitted without its fold."""
        centre = self.similarities.mean(axis=0)
        basis = np.column_stack((self.similarities - centre, np.ones(len(targets), np.float32)))
        roots = np.sqrt(weights).astype(np.float32)[:, None]

        # Each fold's share of the normal equations is computed once, and subtracted to leave that fold out.
        shares = {}
        for fold in np.unique(fold_of).tolist():
            members, copies = fold_of == fold, fold_of[self.sources] == fold
            rows, changes = (
                basis[members] * roots[members],
                self.changes[copies] * roots[self.sources[copies]],
            )
            products = rows.T @ rows
            products[:-1, :-1] += changes.T @ changes
            shares[fold] = products, (weights * targets)[members] @ basis[members]
        products = np.sum([share[0] for share in shares.values()], axis=0, dtype=np.float64)
        products[:-1, :-1] += ridge * self.landmark_similarities
        # Outweighs single precision's rounding, so that even identical recordings leave this solvable.
        products[np.diag_indices_from(products)] += 2e-3 + 2e-7 * np.trace(products)
        moments = np.sum([share[1] for share in shares.values()], axis=0)

        held_out = np.empty(len(targets))
        for fold, (own_products, own_moments) in shares.items():
            kept = np.flatnonzero(np.append(fold_of[self.landmark_sources] != fold, True))
            solution = _solve((products - own_products)[np.ix_(kept, kept)], (moments - own_moments)[kept])
            held_out[fold_of == fold] = basis[fold_of == fold][:, kept] @ solution
        solution = _solve(products, moments)
        intercept = float(solution[-1] - centre @ solution[:-1])
        return KernelRidge(
            self.inputs, self.scaling, self.landmarks, solution[:-1], intercept, self.groups
        ), held_out


def _scaling(
    rows: Values,
    typical: Values,
    sizes: Sequence[int],
    columns: NDArray[np.bool_],
    sharpness: float,
    reach: float,
) -> Scaling:
    share = len(typical) / (len(typical) + _SPREAD_PRIOR_RECORDINGS)
    spread = np.sqrt(share * typical.var(axis=0) + (1 - share) * rows.var(axis=0))
    # A block counts as the root of its size, since its descriptors largely repeat each other.
    relevance = np.repeat(np.power(sizes, -0.25), sizes)
    scaling = Scaling(typical.mean(axis=0), np.maximum(reach * spread, 1e-3), relevance)
    variances = np.maximum(columns @ scaling.apply(rows).var(axis=0), 1e-3)
    return replace(scaling, relevance=relevance * (np.sqrt(sharpness / variances) @ columns))


def _kernel(points: Samples, landmarks: Samples, columns: NDArray[np.bool_]) -> Samples:
    """The mean over the groups of exp(-squared distance), as (points, landmarks, columns)."""
    total = np.zeros((len(points), len(landmarks)), np.float32)
    for own in columns:
        these, those = points[:, own], landmarks[:, own]
        exponent = these @ (2 * those.T)
        exponent -= np.vecdot(those, those)
        exponent -= np.vecdot(these, these)[:, None]
        total += np.exp(exponent, out=exponent)
    total /= len(columns)
    return total


def _solve(products: Values, moments: Values) -> Values:
    solution: Values = scipy.linalg.cho_solve(scipy.linalg.cho_factor(products, check_finite=False), moments)
    return solution
