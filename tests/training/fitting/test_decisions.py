"""Folds, weights, thresholds and fusion, on made-up scores."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from voxscreen.results.measures import Problem, VoiceMeasures
from voxscreen.results.report import ChannelResult, ChannelScore, Subtype, Thresholds
from voxscreen.screening.fusion import fuse
from voxscreen.screening.kernel_ridge import logistic
from voxscreen.screening.model import load_model
from voxscreen.training.fitting.facts import reference_ranges
from voxscreen.training.fitting.thresholds import calibrate, choose_egg_weight, choose_thresholds
from voxscreen.training.fitting.weighting import balanced_weights, fold_numbers, labels
from voxscreen.training.manifests.entries import Entry
from voxscreen.training.metrics import auc

WIDE_APART = Thresholds(healthy_below=0.3, pathological_from=0.7)


def entry(speaker, sick, corpus="clinic", **more):
    label = "pathological" if sick else "healthy"
    return Entry(str(speaker), None, None, speaker=str(speaker), corpus=corpus, label=label, **more)


def people(healthy, sick):
    return [entry(index, index >= healthy) for index in range(healthy + sick)]


def log_odds(entries, seed=0, gap=1.5):
    """Calibrated at equal priors: two unit Gaussians, `gap` apart."""
    return gap * (np.random.default_rng(seed).standard_normal(len(entries)) + gap * (labels(entries) - 0.5))


def result(channel, probability, **more):
    score = ChannelScore(probability=probability, weight=1, glcm_probability=0.5, csd_probability=0.5)
    return ChannelResult(channel=channel, model_version="earlier", score=score, **more)


def retake(channel):
    problem = Problem(channel=channel, code="too_short", message="Hold the vowel for longer.")
    return ChannelResult(channel=channel, model_version="earlier", score=None, problems=(problem,))


@given(
    st.lists(st.tuples(st.integers(0, 20), st.booleans(), st.sampled_from("ab")), min_size=1),
    st.integers(0, 9),
)
def test_a_speaker_stays_in_one_fold_across_corpora_and_classes(rows, seed):
    entries = [entry(*row) for row in rows]
    folds = fold_numbers(entries, 5, seed)
    assert len(set(zip((e.speaker for e in entries), folds, strict=True))) == len(
        {e.speaker for e in entries}
    )
    assert fold_numbers(entries[::-1], 5, seed).tolist() == folds[::-1].tolist()


def test_the_classes_weigh_the_same_within_each_corpus():
    entries = people(10, 30) + [entry(f"b{index}", index < 2, "other") for index in range(12)]
    weights, sick = balanced_weights(entries), labels(entries)
    for corpus in (slice(40), slice(40, None)):
        assert weights[corpus] @ sick[corpus] == pytest.approx(weights[corpus] @ ~sick[corpus])


def test_balancing_by_age_takes_away_what_age_says_of_the_class():
    ages = [22] * 90 + [60] * 10 + [22] * 10 + [60] * 90
    entries = [replace(e, age=age, sex="female") for e, age in zip(people(100, 100), ages, strict=True)]
    weights = balanced_weights(entries, age_balance=1)
    assert np.average(ages[:100], weights=weights[:100]) == pytest.approx(
        np.average(ages[100:], weights=weights[100:]), abs=2
    )


def test_calibration_is_at_equal_priors_whatever_the_share_of_patients():
    entries = people(1000, 4000)
    slope, offset = calibrate(log_odds(entries) / 3 + 1, entries)
    assert (slope, offset) == pytest.approx((3, -3), rel=0.1)


def test_the_error_limits_hold_on_new_speakers_on_average():
    entries, unseen = people(500, 800), people(20_000, 20_000)
    new, sick = logistic(log_odds(unseen, seed=99)), labels(unseen)
    chosen = [choose_thresholds(logistic(log_odds(entries, seed)), entries) for seed in range(30)]
    missed = np.array([np.mean(new[sick] < thresholds.healthy_below) for thresholds in chosen])
    alarms = np.array([np.mean(new[~sick] >= thresholds.pathological_from) for thresholds in chosen])
    for rates in (missed, alarms):
        assert 0.08 < rates.mean() < 0.099


def test_older_healthy_speakers_raise_the_threshold():
    entries = [replace(e, age=70 if index < 60 else 25) for index, e in enumerate(people(600, 600))]
    probabilities = logistic(log_odds(entries) + 1.5 * (np.arange(1200) < 60))
    thresholds = choose_thresholds(probabilities, entries)
    assert 0.05 < np.mean(probabilities[:60] >= thresholds.pathological_from) <= 0.15


def test_too_few_speakers_give_no_verdict():
    entries = people(6, 6)
    thresholds = choose_thresholds(logistic(log_odds(entries, gap=5)), entries)
    assert {thresholds.outcome(probability) for probability in (0.0, 0.5, 1.0)} == {"borderline"}


def egg_weight(speakers, egg_gap):
    entries = people(speakers, speakers)
    voice, egg = logistic(log_odds(entries, 1)), logistic(log_odds(entries, 2, egg_gap))
    weight = choose_egg_weight(voice, egg, entries, WIDE_APART)
    assert auc(labels(entries), (1 - weight) * voice + weight * egg) >= auc(labels(entries), voice)
    return weight


def test_the_weight_of_egg_follows_its_evidence():
    assert 0 < egg_weight(12, 1.5) < 0.2
    assert 0.4 < egg_weight(700, 1.5) < 0.55
    assert egg_weight(700, 0.01) < 0.05


def test_fusion_is_the_weighted_sum():
    report = fuse(
        replace(load_model(), egg_weight=0.25), {"voice": result("voice", 0.6), "egg": result("egg", 0.2)}
    )
    assert report.probability == 0.5
    assert (report.scores.voice.weight, report.scores.egg.weight) == (0.75, 0.25)
    assert report.model_version == load_model().version


@pytest.mark.parametrize(("voice", "egg", "outcome"), [(0.92, 0.0, "pathological"), (0.08, 1.0, "healthy")])
def test_the_bundled_egg_does_not_overrule_a_confident_voice(voice, egg, outcome):
    assert fuse(load_model(), {"voice": result("voice", voice), "egg": result("egg", egg)}).outcome == outcome


@pytest.mark.parametrize(("good", "bad"), [("voice", "egg"), ("egg", "voice")])
def test_one_bad_channel_leaves_the_other_to_decide(good, bad):
    report = fuse(load_model(), {good: result(good, 0.99), bad: retake(bad)})
    assert (report.outcome, report.probability) == ("pathological", 0.99)
    assert getattr(report.scores, good).weight == 1
    assert getattr(report.scores, bad) is None
    assert [problem.channel for problem in report.problems] == [bad]


def test_two_bad_channels_give_a_retake_with_both_causes():
    report = fuse(load_model(), {"voice": retake("voice"), "egg": retake("egg")})
    assert (report.outcome, report.probability, len(report.problems)) == ("retake", None, 2)


def test_a_clean_egg_cannot_clear_an_aperiodic_voice():
    voice = result("voice", 0.3, voice_measures=VoiceMeasures(signal_type=3))
    assert (
        fuse(replace(load_model(), egg_weight=0.6), {"voice": voice, "egg": result("egg", 0.0)}).outcome
        == "borderline"
    )


@pytest.mark.parametrize("probability", [0.01, 0.5, 0.99])
def test_only_a_pathological_outcome_has_a_subtype(probability):
    voice = result("voice", probability, subtype=Subtype(closer_to="edema", accuracy=0.7))
    assert (fuse(load_model(), {"voice": voice}).subtype is not None) == (probability == 0.99)


def test_reference_ranges_are_by_sex_and_lean_to_the_patients_age():
    groups = [
        (False, "female", 22, 220.0, 400),
        (False, "female", 60, 170.0, 8),
        (False, "male", 60, 110.0, 50),
    ]
    groups.append((True, "female", 60, 90.0, 200))
    rows = [group[:4] for group in groups for _ in range(group[4])]
    entries = [entry(index, sick, sex=sex, age=age) for index, (sick, sex, age, _) in enumerate(rows)]
    results = [
        result("voice", 0.5, voice_measures=VoiceMeasures(f0_hz=row[3], signal_type=1)) for row in rows
    ]
    found = reference_ranges("voice", entries, results)
    ranges = {one.sex: (one.low, one.high) for one in found if one.measure == "f0_hz"}
    # The older women are under 2.5% of the healthy ones, so without the weights they would be out of range.
    assert ranges == {"female": (170, 220), "male": (110, 110), "any": (110, 220)}
