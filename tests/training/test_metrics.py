import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import spearmanr
from sklearn.metrics import balanced_accuracy_score, roc_auc_score

from voxscreen.training import metrics


@given(seed=st.integers(0, 1000))
def test_metrics_equal_the_libraries_when_scores_tie(seed):
    random = np.random.default_rng(seed)
    positive, scores = np.arange(30) % 3 == 0, random.integers(0, 6, 30)
    expected = roc_auc_score(positive, scores)
    assert metrics.auc(positive, scores) == pytest.approx(expected)
    false_alarms, sensitivity = metrics.roc(positive, scores)
    assert np.trapezoid(sensitivity, false_alarms) == pytest.approx(expected)
    assert metrics.uar(positive, scores > 2) == pytest.approx(balanced_accuracy_score(positive, scores > 2))
    other = random.integers(0, 9, 30)
    assert metrics.rank_correlation(scores, other) == pytest.approx(spearmanr(scores, other).statistic)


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
