from dataclasses import replace

import numpy as np
import pytest

from tests.support.labelled import made_up
from tests.training.evaluation.test_evaluation import CASES, case
from voxscreen.errors import ManifestError
from voxscreen.screening.model import load_model
from voxscreen.training.evaluation.cases import Cases
from voxscreen.training.trial import tables
from voxscreen.training.trial.grouping import groups_by
from voxscreen.training.trial.hearing import as_cases


def test_figures_that_can_be_checked_by_hand():
    """Healthy: two right, one flagged, one borderline. Patients: one right, one missed, one retake."""
    models = {"m": CASES}
    assert list(tables.counts(models).as_json()["m: truly pathological"].values()) == [1, 0, 1, 1]
    rates = tables.outcomes(models).as_json()["m"]
    expected = {"sensitivity": 1 / 3, "specificity": 2 / 4, "missed": 1 / 2, "retakes": 1 / 7}
    assert {key: rates[key] for key in expected} == pytest.approx(expected, abs=1e-4)
    values = tables.predictive_values(models, [0.1]).as_json()["m: 10%"]
    expected = {
        "ppv": (0.1 / 3) / (0.1 / 3 + 0.9 / 4),
        "npv": 0.45 / (0.45 + 0.1 / 3),
        "undecided": 0.1 / 3 + 0.9 / 4,
    }
    assert {key: values[key] for key in expected} == pytest.approx(expected, abs=1e-4)


def test_a_predictive_values_interval_holds_the_truth_though_false_alarms_are_rare():
    random, held = np.random.default_rng(0), []
    truth = 0.05 * 0.7 / (0.05 * 0.7 + 0.95 * 0.03)
    made = {
        (sick, flagged): [
            case(f"{sick}{n}", label, ("healthy", "pathological")[flagged], 0.5) for n in range(40)
        ]
        for sick, label in enumerate(("healthy", "pathological"))
        for flagged in (0, 1)
    }
    for _ in range(100):
        drawn = [
            made[sick, int(random.random() < (0.03, 0.7)[sick])][n] for sick in (0, 1) for n in range(40)
        ]
        ppv = tables.predictive_values({"m": Cases(drawn)}, [0.05]).rows["m: 5%"]["ppv"]
        held.append(ppv.low <= truth <= ppv.high)
        assert 0.06 < ppv.low < 0.6
    assert np.mean(held) >= 0.93


def test_two_models_are_compared_on_the_same_draws_of_speakers():
    first = as_cases(made_up(80, ["voice"], gap=1.0), load_model())
    better = as_cases(made_up(80, ["voice"], gap=1.3), load_model())
    own = tables.ranking({"first": first, "better": better}).as_json()
    assert own["better"]["auc_interval"][0] < own["first"]["auc"]
    change = tables.differences({"first": first, "better": better}).as_json()["better"]
    assert change["auc"] == pytest.approx(own["better"]["auc"] - own["first"]["auc"], abs=2e-4)
    assert 0 < change["auc_interval"][0] < change["auc"] < change["auc_interval"][1]
    assert change["false_alarms"] < 0 < change["changed"]


def groups(column, cells):
    entries = [replace(CASES.cases[0].entry, cells={"Pack Years": cell}) for cell in cells]
    return {name: int(members.sum()) for name, members in groups_by(entries, column).items()}


def test_groups_by_any_column():
    assert groups("pack_years", ["Few", "few ", "many", "", "NA"]) == {"Few": 2, "many": 1, "not given": 2}
    quarters = {"1 to 5": 5, "6 to 10": 5, "11 to 15": 5, "16 to 20": 5, "not given": 1}
    assert groups("pack years", [*map(str, range(1, 21)), ""]) == quarters
    assert groups("age", [""]) == {"under 30": 1}
    with pytest.raises(ManifestError, match="They have Pack Years"):
        groups("site", ["x"])
    with pytest.raises(ManifestError, match="--encoding"):
        groups("pack years", ["\udcfc"])
