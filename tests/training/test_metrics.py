import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import binomtest, spearmanr
from sklearn.metrics import roc_auc_score

from voxscreen.training import metrics


def test_metrics_on_a_case_with_ties():
    positive, scores = [True, True, True, False, False], [0.9, 0.5, 0.2, 0.5, 0.1]
    assert metrics.auc(positive, scores) == (2 + 1.5 + 1) / 6
    false_alarms, sensitivity = metrics.roc(positive, scores)
    assert (false_alarms.tolist(), (3 * sensitivity).tolist()) == ([0, 0, 0.5, 0.5, 1], [0, 1, 2, 3, 3])
    assert metrics.uar(positive, np.greater(scores, 0.3)) == pytest.approx((2 / 3 + 1 / 2) / 2)
    assert metrics.rank_correlation([1, 2, 3, 4], [1, 10, 1000, 100]) == pytest.approx(0.8)
    assert math.isnan(metrics.rank_correlation([1, 2, 3], [5, 5, 5]))


@given(st.lists(st.tuples(st.integers(0, 5), st.integers(0, 5)), min_size=4, max_size=12))
@settings(max_examples=25)
def test_the_rank_statistics_are_the_libraries(rows):
    first, second = np.array([(0, 0), (5, 5), *rows]).T
    assert metrics.auc(first > 2, second) == pytest.approx(roc_auc_score(first > 2, second))
    assert metrics.rank_correlation(first, second) == pytest.approx(spearmanr(first, second).statistic)


@pytest.mark.parametrize("events", [0, 1, 12, 30])
def test_a_rate_has_the_exact_interval_however_often_its_speakers_repeat(events):
    flags, speakers = np.arange(30) < events, np.arange(30)
    exact = binomtest(events, 30).proportion_ci()
    assert metrics.share_interval(flags, speakers) == pytest.approx(exact)
    assert metrics.share_interval(flags.repeat(4), speakers.repeat(4)) == pytest.approx(exact)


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
