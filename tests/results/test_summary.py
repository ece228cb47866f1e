import re

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

import voxscreen
from tests.support import sounds
from voxscreen.results.minors import for_age, is_minor
from voxscreen.results.readings import readings
from voxscreen.results.report import Thresholds
from voxscreen.results.summary import summarise
from voxscreen.screening.model import load_model

PROBABILITIES = st.integers(100, 9900).map(lambda number: number / 10_000)


@pytest.fixture(scope="module")
def hoarse():
    return voxscreen.analyze(sounds.voice(hoarse=True))


@given(
    probability=PROBABILITIES,
    gap=st.integers(-60, 60),
    limit=st.sampled_from(["healthy_below", "pathological_from"]),
)
@example(probability=0.6984, gap=28, limit="pathological_from")
def test_the_figures_as_printed_give_the_outcome(hoarse, probability, gap, limit):
    limits = {"healthy_below": 0.003, "pathological_from": 0.997, limit: round(probability + gap / 10_000, 4)}
    facts = load_model().facts.model_copy(update=limits | {"combinations": ()})
    summary = summarise(hoarse.model_copy(update={"probability": probability}), facts)
    low, high = map(float, re.findall(r"[\d.]+", " ".join(summary.thresholds)))
    printed = Thresholds(healthy_below=low, pathological_from=high)
    assert printed.outcome(float(summary.probability)) == Thresholds(**limits).outcome(probability)


def test_a_pathological_score_is_explained_and_a_healthy_one_is_not(hoarse):
    summary = summarise(hoarse, load_model().facts)
    assert summary.drivers[0].meaning in summary.explanation
    assert sum(line.share for line in summary.drivers) == pytest.approx(1, abs=0.02)
    assert summarise(hoarse.model_copy(update={"outcome": "healthy"}), None).explanation is None


@pytest.mark.parametrize(
    ("age_years", "outcome", "ranges"), [(17, "borderline", False), (18, "pathological", True)]
)
def test_a_minor_gets_measures_with_no_range_and_no_definite_outcome(hoarse, age_years, outcome, ranges):
    report = for_age(hoarse, minor=is_minor(age_years))
    measured = hoarse.voice_measures.model_copy(update={} if ranges else {"cape_v_severity": None})
    assert (report.outcome, report.voice_measures) == (outcome, measured)
    ranged = {r.measure.name for r in readings(report, load_model().facts, "male", age_years) if r.limits}
    assert bool(ranged) == ranges and "phonation_s" not in ranged
