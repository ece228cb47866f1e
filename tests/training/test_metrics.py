import math

import numpy as np
import pytest

from voxscreen.training import metrics


def test_metrics_on_a_case_with_ties():
    positive, scores = [True, True, True, False, False], [0.9, 0.5, 0.2, 0.5, 0.1]
    assert metrics.auc(positive, scores) == (2 + 1.5 + 1) / 6
    false_alarms, sensitivity = metrics.roc(positive, scores)
    assert (false_alarms.tolist(), (3 * sensitivity).tolist()) == ([0, 0, 0.5, 0.5, 1], [0, 1, 2, 3, 3])
    assert metrics.uar(positive, np.greater(scores, 0.3)) == pytest.approx((2 / 3 + 1 / 2) / 2)
    assert metrics.rank_correlation([1, 2, 3, 4], [1, 10, 1000, 100]) == pytest.approx(0.8)
    assert math.isnan(metrics.rank_correlation([1, 2, 3], [5, 5, 5]))


def test_one_class_has_no_auc():
    assert math.isnan(metrics.auc([True, True], [0.1, 0.2]))


def test_patients_are_ranked_only_against_their_own_age_and_sex():
    rows = [
        (True, 0.5, 50, "female"),  # beats one of her two matches
        (True, 0.9, 30, "male"),  # beats his one match
        (True, 0.0, 80, "male"),  # has no match
        (True, 0.0, None, "female"),
        (False, 0.4, 45, "female"),
        (False, 0.6, 55, "female"),
        (False, 1.0, 56, "female"),
        (False, 0.1, 33, "male"),
        (False, 1.0, 50, "male"),
        (False, 1.0, 50, None),
    ]
    assert metrics.age_matched_auc(*zip(*rows, strict=True)) == 0.75


def test_repeating_a_speakers_recordings_does_not_narrow_the_interval():
    values, speakers = np.random.default_rng(0).normal(size=40), np.arange(40)
    once = metrics.speaker_bootstrap(lambda rows: values[rows].mean(), speakers)
    repeated = metrics.speaker_bootstrap(lambda rows: values.repeat(9)[rows].mean(), speakers.repeat(9))
    assert repeated == pytest.approx(once)
    assert once[1] - once[0] == pytest.approx(2 * 1.96 * values.std() / 40**0.5, rel=0.15)
