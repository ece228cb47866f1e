"""Fits the classifiers of the two published methods."""

import warnings
from collections.abc import Sequence
from itertools import compress

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.exceptions import ConvergenceWarning
from sklearn.mixture import GaussianMixture

from voxscreen.errors import ModelError
from voxscreen.screening.published import Array, Mixtures, NearestMean

COMPONENTS = 32

# Neighbouring windows share 11 of their 12 frames, so a few say nearly as much as all of them,
# and a long recording does not outweigh a short one.
_WINDOWS_PER_RECORDING = 8
# As a share of each feature's variance. It keeps a component from closing in on one speaker.
_VARIANCE_FLOOR = 0.01


def fit_mixtures(
    recordings: Sequence[Array], pathological: ArrayLike, *, components: int = COMPONENTS, seed: int = 0
) -> Mixtures:
    """Fits on each recording's (windows, features). No class gets more components than it has recordings."""
    classes = [
        [_spread(windows) for windows in compress(recordings, members)] for members in _classes(pathological)
    ]
    components = min(components, *map(len, classes))
    windows = [np.concatenate(members, dtype=np.float64) for members in classes]
    pooled = np.concatenate(windows)
    centre, scale = pooled.mean(axis=0), np.maximum(pooled.std(axis=0), 1e-6)
    fitted = [_fit_mixture((rows - centre) / scale, components, seed) for rows in windows]
    mixtures = Mixtures(
        weights=np.stack([mixture.weights_ for mixture in fitted]),
        means=np.stack([mixture.means_ * scale + centre for mixture in fitted]),
        variances=np.stack([mixture.covariances_ * scale**2 for mixture in fitted]),
        slope=np.array(1.0),
    )
    ratios = [np.array([mixtures.log_likelihood_ratio(rows) for rows in members]) for members in classes]
    return mixtures._replace(slope=_slope(*ratios))


def fit_nearest_mean(descriptors: ArrayLike, in_second_class: ArrayLike) -> NearestMean:
    """Fits on (recordings, bins)."""
    rows = np.asarray(descriptors, dtype=np.float64)
    classes = [rows[members] for members in _classes(in_second_class)]
    means = np.stack([members.mean(axis=0) for members in classes])
    return NearestMean(means, _slope(*map(NearestMean(means, np.array(1.0)).margin, classes)))


def _slope(first: Array, second: Array) -> Array:
    """Turns a score into log odds, as between two Gaussians of equal spread. Zero stays the boundary."""
    slope = (second.mean() - first.mean()) / max((first.var() + second.var()) / 2, 1e-6)
    return np.array(max(slope, 1e-6))


def _fit_mixture(windows: Array, components: int, seed: int) -> GaussianMixture:
    mixture = GaussianMixture(
        components, covariance_type="diag", reg_covar=_VARIANCE_FLOOR, tol=1e-2, random_state=seed
    )
    with warnings.catch_warnings():
        # A very steady vowel gives identical windows; the components left over then carry no weight.
        warnings.simplefilter("ignore", ConvergenceWarning)
        return mixture.fit(windows if len(windows) > 1 else windows.repeat(2, axis=0))


def _spread(windows: Array) -> Array:
    count = min(len(windows), _WINDOWS_PER_RECORDING)
    return windows[np.linspace(0, len(windows) - 1, count).round().astype(np.intp)]


def _classes(in_second_class: ArrayLike) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    second = np.asarray(in_second_class, dtype=bool)
    if second.all() or not second.any():
        raise ModelError("Fitting needs at least one usable recording of each class.")
    return ~second, second
