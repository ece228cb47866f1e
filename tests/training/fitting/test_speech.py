"""A made-up clinic whose speech descriptors are numbers drawn at random. It tests only the fitting."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from tests.support import sounds
from voxscreen.acoustics import blocks
from voxscreen.acoustics.extraction import extract
from voxscreen.errors import ModelError
from voxscreen.results.measures import SpeechMeasures
from voxscreen.screening.fusion import fuse
from voxscreen.screening.model import load_model
from voxscreen.screening.scoring import score_channel
from voxscreen.training.comparison import Compared, compare
from voxscreen.training.dataset import Example
from voxscreen.training.evaluation import speech as tables
from voxscreen.training.evaluation.cases import Case, Cases
from voxscreen.training.evaluation.validation import hold_out
from voxscreen.training.fitting.model import fit, train
from voxscreen.training.manifests.entries import Entry

TRAINING = 160


@pytest.fixture(scope="module")
def examples():
    """Each channel hears the severity through its own noise. Nothing hears the strain."""
    random = np.random.default_rng(0)
    vowel, egg = extract(sounds.voice(), "voice"), extract(sounds.egg(), "egg")
    published = {name: vowel.arrays[name] for name in ("glcm", "csd_screen")}
    speech = replace(
        vowel,
        channel="speech",
        measures=SpeechMeasures(cpps_db=12, f0_hz=200),
        arrays=published | dict.fromkeys(blocks.SPEECH, np.zeros(20, np.float32)),
    )

    def heard(features, level):
        drawn = {
            name: (level + 0.3 * random.standard_normal(array.shape)).astype(np.float32)
            for name, array in features.arrays.items()
            if "." in name
        }
        return replace(features, arrays=features.arrays | drawn)

    made = []
    for index in range(3 * TRAINING):
        severity = random.uniform(30, 95) if index % 2 else random.uniform(0, 30)
        levels = severity / 20 + 0.7 * random.standard_normal(3)
        features = {f.channel: heard(f, level) for f, level in zip((vowel, speech, egg), levels, strict=True)}
        entry = Entry(
            str(index),
            Path(str(index)),
            None,
            speaker=str(index),
            corpus="clinic",
            label="pathological" if index % 2 else "healthy",
            severity=severity,
            breathiness=None if index % 3 else severity,
            strain=random.uniform(0, 100),
        )
        made.append(Example(entry, features, speech_variants={"room_far": heard(speech, levels[1])}))
    return made


@pytest.fixture(scope="module")
def cases(examples):
    held = hold_out(examples[:TRAINING], examples[TRAINING:])
    return Cases([Case(h.example.entry, h.report, {}, h.sittings, h.sitting_variants) for h in held])


def test_the_two_together_decide_more_often_than_either(cases):
    rows = tables.sittings(cases).as_json()
    vowel, speech, both = (rows[f"clinic: {name}"] for name in ("vowel", "speech", "vowel and speech"))
    assert both["auc"] > max(vowel["auc"], speech["auc"])
    assert both["undecided"] < min(vowel["undecided"], speech["undecided"])
    assert max(both["missed"], both["false_alarms"]) < 0.13
    assert 0 < tables.robustness(cases).as_json()["speech: room_far"]["mean_shift"] < 0.05


def test_intervals_hold_what_they_claim_and_a_guess_is_not_given(cases):
    rows = tables.ratings(cases).as_json()
    assert {name.rpartition(" ")[2] for name in rows} == {"severity", "breathiness"}
    assert [row["covered"] for row in rows.values()] == pytest.approx([0.92] * 6, abs=0.07)
    both = rows["vowel and speech: severity"]
    assert both["width"] < rows["vowel: severity"]["width"]
    assert both["worst_estimated"] == pytest.approx(both["worst_rated"], abs=10)


def test_a_saved_model_gives_every_combination_its_own_facts(examples, tmp_path):
    (tmp_path / "model").write_bytes(train(examples[:60]).to_bytes())
    model = load_model(tmp_path / "model")
    results = {channel: score_channel(model, features) for channel, features in examples[-1].features.items()}
    assert len({combination.error_rates for combination in model.facts.combinations}) == 7
    for combination in model.facts.combinations:
        report = fuse(model, {channel: results[channel] for channel in combination.channels})
        assert model.facts.for_report(report) == combination
        assert report.outcome == combination.thresholds.outcome(report.probability)
        assert sum(report.scores.of(c).weight for c in combination.channels) == pytest.approx(1, abs=2e-4)


def test_a_model_is_refused_for_its_speech_though_its_vowel_is_better(examples):
    """The rival was fitted on other speakers, with their vowels mixed up. So are the new one's readings."""

    def mixed(members, channel):
        others = np.random.default_rng(0).permutation(len(members))
        return [
            replace(e, features=e.features | {channel: members[other].features[channel]}, speech_variants={})
            for e, other in zip(members, others, strict=True)
        ]

    rival = replace(train(mixed(examples[60:120], "voice")), held_out=None, speech_fitted_on=None)
    fitted = fit(mixed(examples[:60], "speech"))
    compared = Compared(fitted.model, rival, compare(fitted, rival, examples[:60], pytest.fail))
    rows = compared.table.as_json()
    assert list(rows) == ["voice", "speech", "voice + speech", "egg"]
    assert rows["voice"]["gain_interval"][0] > 0 > rows["speech"]["gain_interval"][1]
    with pytest.raises(ModelError, match=r"own speakers' speech \(AUC"):
        compared.accepted(False, pytest.fail)


def test_speakers_who_only_read_or_only_hold_a_vowel_still_make_a_model(examples):
    apart = [
        replace(e, features={c: e.features[c] for c in [("voice", "speech")[index // 30]]})
        for index, e in enumerate(examples[:60])
    ]
    assert "Too few speakers had" in train(apart).facts.for_channels(["voice", "speech"]).error_rates
