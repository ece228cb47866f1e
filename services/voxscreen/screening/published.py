"""The classifiers of the two published methods, as plain arrays. training/fitting/published.py fits them."""

import re
from collections.abc import Iterable
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from voxscreen.screening.kernel_ridge import logistic

Array = NDArray[np.floating[Any]]

_EDEMA = re.compile(r"reinke|edema|ödem|oedem", re.IGNORECASE)
_NODULES = re.compile(r"nodule|knötchen|knoetchen", re.IGNORECASE)


class Mixtures(NamedTuple):
    """One diagonal Gaussian mixture for each class, healthy first."""

    weights: Array
    """(2, components)"""
    means: Array
    """(2, components, features)"""
    variances: Array
    """(2, components, features)"""
    slope: Array
    """A scalar: the log odds gained for each unit of the log-likelihood ratio."""

    def log_likelihood_ratio(self, windows: Array) -> float:
        """Pathological against healthy, as the mean over one recording's (windows, features)."""
        gaps = windows[:, None, None, :] - self.means
        constants = np.log(self.weights) - 0.5 * np.log(self.variances).sum(axis=-1)
        joint = constants - 0.5 * np.vecdot(gaps, gaps / self.variances)
        best = joint.max(axis=-1)
        healthy, pathological = (best + np.log(np.exp(joint - best[..., None]).sum(axis=-1))).mean(axis=0)
        return float(pathological - healthy)

    def probability(self, windows: Array) -> float:
        """Of pathology. It is above one half exactly when that class's mixture is the likelier."""
        return float(logistic(float(self.slope) * self.log_likelihood_ratio(windows)))


class NearestMean(NamedTuple):
    """Two classes, each the mean CSD descriptor of its voices."""

    means: Array
    """(2, bins)"""
    slope: Array
    """A scalar: the log odds gained for each unit of margin."""

    def margin(self, descriptors: Array) -> Array:
        """How much nearer to the second mean than to the first, for (bins,) or (recordings, bins)."""
        distances = np.linalg.norm(descriptors[..., None, :] - self.means, axis=-1)
        margin: Array = distances[..., 0] - distances[..., 1]
        return margin

    def probability(self, descriptor: Array) -> float:
        """Of the second class. It is above one half exactly when that class's mean is the nearer."""
        return float(logistic(float(self.slope * self.margin(descriptor))))


def subtype_of(diagnoses: Iterable[str]) -> Literal["edema", "nodules"] | None:
    """The class of stage two that English or German diagnoses name; None for neither, or both."""
    text = " ".join(diagnoses)
    edema, nodules = bool(_EDEMA.search(text)), bool(_NODULES.search(text))
    if edema == nodules:
        return None
    return "edema" if edema else "nodules"
