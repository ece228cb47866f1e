"""What drove a vowel's score, from the model itself."""

from collections.abc import Sequence
from itertools import product
from math import comb
from typing import get_args

import numpy as np
from numpy.typing import NDArray

from voxscreen.acoustics import blocks
from voxscreen.acoustics.features import ChannelFeatures
from voxscreen.results.report import Driver
from voxscreen.screening.kernel_ridge import KernelRidge, input_block, input_row

DRIVERS: tuple[Driver, ...] = get_args(Driver)
_BLOCKS: dict[Driver, tuple[str, ...]] = {
    "noise": ("noise", "first_noise", "clarity", "first_clarity", "skirts", blocks.CPPS),
    "irregularity": ("periodicity", "phase_change", "level_change", "first_level_change", "pulse_spread"),
    "instability": ("tremor", "drift", "flutter", "clarity_spread", "clarity_extremes"),
    "spectrum": (
        *("spectrum", "levels", "first_levels", "pitch"),
        *("pulse_shape", "pulse_curvature", "strike_depth", "strike_timing"),
    ),
}
_DRIVER_OF = {name: driver for driver, names in _BLOCKS.items() for name in names}
# Jitter, shimmer, the spread of F0, HNR and the voiced fraction.
_OF_MEASURES: tuple[Driver, ...] = ("irregularity", "irregularity", "instability", "noise", "irregularity")

# Each subset of the drivers, and the weight of its estimate in each driver's Shapley value.
_SUBSETS = np.array(list(product((False, True), repeat=len(DRIVERS))))
_WEIGHTS = np.array(
    [
        [(1 if own else -1) / (len(DRIVERS) * comb(len(DRIVERS) - 1, sum(subset) - own)) for own in subset]
        for subset in _SUBSETS.tolist()
    ]
)


def driver_numbers(inputs: Sequence[str], features: ChannelFeatures) -> NDArray[np.intp]:
    """For each descriptor of a voice's inputs, its driver's place in DRIVERS."""
    owners: list[int] = []
    for name in inputs:
        if name == blocks.MEASURES:
            owners += map(DRIVERS.index, _OF_MEASURES)
        else:
            owners += [DRIVERS.index(_DRIVER_OF[name.rpartition(".")[2]])] * len(input_block(features, name))
    return np.array(owners, np.intp)


def explained(regressor: KernelRidge, features: ChannelFeatures) -> tuple[float, dict[Driver, float]]:
    """The log odds, and Shapley values, where a driver that is left out takes the healthy speakers' mean.

    They add up to the voice's log odds, less those of a voice that has the healthy mean in everything.
    """
    owners = driver_numbers(regressor.inputs, features) if regressor.groups is None else regressor.groups
    point = regressor.scaling.apply(input_row(features, regressor.inputs))
    parts = np.where(np.arange(len(DRIVERS))[:, None] == owners, point, np.float32(0))
    estimates = regressor.estimates_of_sums(parts, _SUBSETS)
    return float(estimates[-1]), {
        driver: round(value, 2)
        for driver, value in zip(DRIVERS, (estimates @ _WEIGHTS).tolist(), strict=True)
    }
