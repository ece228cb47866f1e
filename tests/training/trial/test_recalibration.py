"""On made-up scores, whose true error rates are known from many more of their kind."""

from dataclasses import replace
from unittest.mock import patch

import numpy as np
import pytest

from tests.support.labelled import made_up, recalibrated
from voxscreen.errors import ModelError
from voxscreen.results.measures import VoiceMeasures
from voxscreen.results.report import Attempt
from voxscreen.screening.fusion import fuse
from voxscreen.screening.model import load_model
from voxscreen.training.trial import recalibration
from voxscreen.training.trial.hearing import COMBINATIONS, as_cases

ALL = ("voice", "speech", "egg")


@pytest.fixture(scope="module")
def everything():
    return recalibrated(made_up(300, ALL), load_model(), missed=0.05, false_alarms=0.2)


@pytest.fixture(scope="module")
def vowel_only():
    return recalibrated(made_up(100, ["voice"]), load_model()).model


def test_each_combination_keeps_the_chosen_rates_on_new_speakers(everything):
    model, new = everything.model, made_up(1000, ALL, seed=1)
    assert as_cases(new, load_model(), ("voice",)).rate("pathological", np.arange(1000) % 2 == 0).value > 0.3
    for channels in COMBINATIONS:
        cases = as_cases(new, model, channels)
        assert cases.rate("healthy", cases.pathological).value < 0.08
        assert cases.rate("pathological", ~cases.pathological).value < 0.24
        assert cases.probability.mean() == pytest.approx(0.5, abs=0.04)
        applying = model.facts.for_channels(channels)
        assert [applying.thresholds.outcome(p) for p in cases.probability] == cases.outcome.tolist()
        after = everything.table.as_json()[f"{' + '.join(channels)}: after"]
        assert (
            f"300 speakers, each judged by thresholds that the others set, {after['missed']:.0%} of"
            in applying.error_rates
        )
    voice = model.facts.for_channels(["voice"])
    assert (model.facts.error_rates, model.facts.healthy_below) == (
        voice.error_rates,
        voice.thresholds.healthy_below,
    )


def test_no_speaker_is_judged_by_thresholds_that_they_helped_to_set():
    heard = made_up(70, ["voice"])
    heard += [
        replace(each, entry=replace(each.entry, recording=f"again {each.entry.recording}")) for each in heard
    ]
    with (
        patch.object(recalibration, "choose_thresholds", wraps=recalibration.choose_thresholds) as setting,
        patch.object(recalibration, "as_cases", wraps=as_cases) as judging,
    ):
        recalibrated(heard, load_model())
    folds = [
        ({entry.speaker for entry in set_by.args[1]}, {each.entry.speaker for each in judged.args[0]})
        for set_by, judged in zip(setting.call_args_list[:10], judging.call_args_list[:10], strict=True)
    ]
    assert not any(setters & judged for setters, judged in folds)
    assert sum(len(judged) for _, judged in folds) == 70


def test_a_combination_that_the_clinic_lacks_stays_as_it_was_and_says_so(vowel_only):
    for each in made_up(20, ALL, seed=2):
        before, after = (each.report(model, ("voice", "speech")) for model in (load_model(), vowel_only))
        assert (after.outcome, after.probability) == (before.outcome, before.probability)
        assert after.scores.voice.probability == each.report(vowel_only, ["voice"]).probability
    line = vowel_only.curve(["voice"]).rescaling
    assert (after.rescaling, after.scores.voice.rescaling) == (None, line)
    assert each.report(vowel_only, ["voice"]).rescaling == line
    stated = load_model().facts.for_report(before).error_rates
    assert vowel_only.facts.for_report(after).error_rates == f"Not measured at this clinic. {stated}"


def test_doing_it_again_replaces_the_curve_and_gives_the_same_file(vowel_only):
    again = recalibrated(made_up(100, ["voice"])[::-1], vowel_only).model
    assert again.version == vowel_only.version != load_model().version
    assert again.recalibration.fitted_version == load_model().version


def test_what_is_never_called_healthy_still_is_not(vowel_only):
    voice = made_up(1, ["voice"], shift=-3)[0].results["voice"]
    attempts = (Attempt(start_s=0, end_s=1, probability=0.99, outcome="pathological"),)
    changes = [{}, {"voice_measures": VoiceMeasures(signal_type=3)}]
    changes.append({"score": voice.score.model_copy(update={"attempts": attempts})})
    outcomes = [fuse(vowel_only, {"voice": voice.model_copy(update=change)}).outcome for change in changes]
    assert outcomes == ["healthy", "borderline", "borderline"]


@pytest.mark.parametrize(
    ("heard", "rates", "message"),
    [
        (made_up(59, ["voice"]), {}, "30 healthy and 30 pathological speakers, and these have 30 and 29"),
        (made_up(20, ["voice"]) * 5, {}, "these have 10 and 10"),
        (made_up(80, ["voice"]), {"missed": 0.02}, "30 healthy and 100 pathological"),
        (made_up(80, ["voice"]), {"missed": 5}, "such as 0.05"),
        (made_up(80, ["voice"], gap=-2), {}, "Check the labels"),
        ([replace(h, fitted_on=n < 40) for n, h in enumerate(made_up(80, ["voice"]))], {}, "have 20 and 20"),
    ],
)
def test_it_refuses_what_cannot_show_an_error_rate(heard, rates, message):
    with pytest.raises(ModelError, match=message):
        recalibrated(heard, load_model(), **rates)


def test_a_combination_with_too_few_speakers_is_named_and_the_rest_go_on():
    remarks, heard = [], made_up(60, ["voice"]) + made_up(20, ["voice", "egg"], seed=1)
    model = recalibrated(heard, load_model(), remark=remarks.append).model
    assert [curve.channels for curve in model.recalibration.curves] == [("voice",)]
    *short, usual = remarks
    assert [text.split(" for ")[0] for text in short] == ["Recalibrating egg", "Recalibrating voice + egg"]
    assert "vowel and speech is not recalibrated" in usual
