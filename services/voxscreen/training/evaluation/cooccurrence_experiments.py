"""The co-occurrence paper's experiments: the number of components, and the matrices used."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from voxscreen.acoustics.descriptors.cooccurrence import MATRICES, STATISTICS
from voxscreen.errors import ModelError
from voxscreen.results.measures import VOWEL_CHANNELS, Channel
from voxscreen.training import metrics
from voxscreen.training.evaluation.tables import Cell, Column, Table
from voxscreen.training.fitting.published import COMPONENTS, fit_mixtures
from voxscreen.training.metrics import Array

COMPONENT_COUNTS = (1, 2, 4, 8, 16, 32, 64)
_MATRIX_CHOICES = {name: (index,) for index, name in enumerate(MATRICES)} | {
    "both along time": (0, 1),
    "both along frequency": (2, 3),
    "all four": (0, 1, 2, 3),
}
_COLUMNS = (
    Column("voice_auc", "Voice AUC"),
    Column("voice_uar", "Voice UAR"),
    Column("egg_auc", "EGG AUC"),
    Column("egg_uar", "EGG UAR"),
)
_NEEDS = "two or more speakers of each class"


@dataclass(frozen=True)
class Textures:
    """One channel's usable recordings."""

    windows: Sequence[Array]
    pathological: NDArray[np.bool_]
    folds: NDArray[np.intp]


def components(textures: Mapping[Channel, Textures], corpus: str) -> Table:
    return Table(
        "mixture_components",
        "Number of components",
        f"Voices of {corpus}, and every EGG. The paper found {COMPONENTS} best. "
        "A dash marks a mixture with more components than a class has recordings.",
        _NEEDS,
        "Components",
        _COLUMNS,
        {str(count): _row(textures, _MATRIX_CHOICES["all four"], count) for count in COMPONENT_COUNTS},
    )


def matrices(textures: Mapping[Channel, Textures], corpus: str) -> Table:
    return Table(
        "matrices",
        "Each matrix",
        f"Voices of {corpus}, and every EGG, with up to {COMPONENTS} components.",
        _NEEDS,
        "Matrix",
        _COLUMNS,
        {name: _row(textures, chosen, None) for name, chosen in _MATRIX_CHOICES.items()},
    )


def _row(textures: Mapping[Channel, Textures], chosen: Sequence[int], count: int | None) -> dict[str, Cell]:
    columns = [len(STATISTICS) * matrix + offset for matrix in chosen for offset in range(len(STATISTICS))]
    row: dict[str, Cell] = {}
    for channel in VOWEL_CHANNELS:
        ratios, sick = _out_of_fold(textures[channel], columns, count), textures[channel].pathological
        row[f"{channel}_auc"] = math.nan if ratios is None else metrics.auc(sick, ratios)
        row[f"{channel}_uar"] = math.nan if ratios is None else metrics.uar(sick, ratios > 0)
    return row


def _out_of_fold(textures: Textures, columns: list[int], count: int | None) -> Array | None:
    windows = [recording[:, columns] for recording in textures.windows]
    ratios = np.zeros(len(windows))
    for fold in np.unique(textures.folds):
        train, test = np.flatnonzero(textures.folds != fold), np.flatnonzero(textures.folds == fold)
        try:
            mixtures = fit_mixtures(
                [windows[i] for i in train], textures.pathological[train], components=count or COMPONENTS
            )
        except ModelError:
            return None
        if count and mixtures.weights.shape[1] < count:
            return None
        ratios[test] = [mixtures.log_likelihood_ratio(windows[i]) for i in test]
    return ratios
