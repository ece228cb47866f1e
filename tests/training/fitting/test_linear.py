import numpy as np
import pytest

from voxscreen.acoustics.features import ChannelFeatures
from voxscreen.training.fitting.kernel_ridge import Copy
from voxscreen.training.fitting.linear import LinearDesign

RANDOM = np.random.default_rng(0)
ROWS = RANDOM.standard_normal((60, 100))
TARGETS = ROWS[:, :2].sum(axis=1, keepdims=True) + 5
FOLDS = np.arange(len(ROWS)) % 4


def features(row):
    return ChannelFeatures("speech", True, (), None, 8000, {"block": row.astype(np.float32)})


def in_a_room(row):
    return features(row + 0.5 * np.eye(100)[0] + 0.02 * RANDOM.standard_normal(100))


def design(tie):
    copies = [Copy(index, in_a_room(row), tie) for index, row in enumerate(ROWS)]
    return LinearDesign.of(["block"], list(map(features, ROWS)), copies)


def test_a_held_out_estimate_is_that_of_a_fit_without_its_fold_or_their_copies():
    tied = design(tie=1.0)
    _, held_out = tied.fit(TARGETS, np.ones(len(ROWS)), FOLDS, ridge=0.1)
    without, _ = tied.fit(TARGETS, np.where(FOLDS == 0, 1e-9, 1), FOLDS, ridge=0.1)
    again = np.array([without.estimates(features(row)) for row in ROWS[FOLDS == 0]])
    assert held_out[FOLDS == 0] == pytest.approx(again, abs=1e-3)


def test_ties_steady_the_estimate_of_a_new_recording_in_a_room():
    def shift(tie):
        regressor, _ = design(tie).fit(TARGETS, np.ones(len(ROWS)), FOLDS, ridge=0.1)
        new = np.zeros(100)
        return abs(regressor.estimates(in_a_room(new)) - regressor.estimates(features(new)))[0]

    assert shift(50) < 0.3 * shift(1e-6)
