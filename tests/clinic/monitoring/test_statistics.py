"""The intervals and the test of drift, against worked cases and simulated clinics."""

import random
from datetime import UTC, datetime
from types import SimpleNamespace

import pytest
from scipy import stats

from voxscreen.clinic.monitoring.drift import compare
from voxscreen.clinic.monitoring.estimates import median_wait, share


@pytest.mark.parametrize(("count", "total"), [(8, 20), (0, 25), (40, 40), (3, 200)])
def test_a_share_has_wilsons_interval(count, total):
    found = share([(str(number), number < count) for number in range(total)])
    expected = stats.binomtest(count, total).proportion_ci(method="wilson")
    assert (found.value, found.low, found.high) == pytest.approx((count / total, *expected), abs=1e-4)


def test_recording_often_makes_no_figure_surer():
    once = [(str(number), number < 8) for number in range(20)]
    assert (share(once * 10).low, share(once * 10).high) == pytest.approx((share(once).low, share(once).high))
    few = share(once[:19] * 10)
    assert (few.count, few.total, few.patients, few.value, few.low) == (80, 190, 19, None, None)


def test_the_median_wait_counts_what_still_waits():
    reviewed = [(str(hours), hours, True) for hours in range(1, 26)]
    found = median_wait(reviewed)
    assert (found.low, found.value, found.high) == (8, 13, 18)
    assert median_wait(reviewed + [(f"old {number}", 99, False) for number in range(20)]).value == 23
    assert median_wait(reviewed + [(f"new {number}", 0, False) for number in range(20)]).value == 13
    assert median_wait(reviewed + [(f"old {number}", 99, False) for number in range(30)]).value is None


def scores(probabilities, *, speech=False, patient=None):
    same = {"created_at": datetime.now(UTC), "minor": False, "voice_scored": True, "channels": ["voice"]}
    return [
        SimpleNamespace(patient_id=patient or object(), probability=each, speech_scored=speech, **same)
        for each in probabilities
    ]


def drawn(chance, count, alpha=0.6, beta=0.6, **options):
    return scores([chance.betavariate(alpha, beta) for _ in range(count)], **options)


def test_the_shift_is_mann_whitneys():
    chance = random.Random(0)
    earlier, recent = drawn(chance, 40), drawn(chance, 30, 1, 0.6)
    test = stats.mannwhitneyu(*([row.probability for row in rows] for rows in (recent, earlier)), 0)
    level = compare(earlier, recent).level
    assert level.value == pytest.approx(test.statistic / 1200)
    error = (level.high - level.value) / 1.96
    assert 2 * stats.norm.sf(abs(level.value - 0.5) / error) == pytest.approx(test.pvalue)


def test_a_steady_clinic_is_seldom_alerted():
    chance = random.Random(1)
    assert sum(bool(compare(drawn(chance, 50), drawn(chance, 50)).alerts) for _ in range(1000)) <= 6


@pytest.mark.parametrize(
    ("shape", "alert"), [((1.2, 0.5), "higher"), ((0.5, 1.2), "lower"), ((3, 3), "less_extreme")]
)
def test_a_drift_is_named(shape, alert):
    chance = random.Random(2)
    assert alert in compare(drawn(chance, 200), drawn(chance, 200, *shape)).alerts


def test_other_tasks_and_one_busy_patient_are_no_drift():
    chance = random.Random(3)
    earlier = drawn(chance, 150) + drawn(chance, 30, 3, 0.5, speech=True)
    recent = (
        drawn(chance, 30) + drawn(chance, 150, 3, 0.5, speech=True) + scores([0.99] * 200, patient="busy")
    )
    drift = compare(earlier, recent)
    assert (drift.alerts, drift.recent.patients) == ([], 181)
    assert compare(drawn(chance, 100), drawn(chance, 100, speech=True)).level is None
