"""Training on a small synthetic clinic. It tests the code, and says nothing of accuracy."""

import csv
import io
import re
import sys
from dataclasses import replace

import numpy as np
import pytest
from typer.testing import CliRunner

import voxscreen
from tests.support.labelled import few_copies
from voxscreen.acoustics import blocks
from voxscreen.acoustics.audio.encoding import wav_bytes
from voxscreen.acoustics.audio.synthesis import synthesise
from voxscreen.cli.main import app
from voxscreen.errors import ModelError
from voxscreen.screening.model import load_model
from voxscreen.training.comparison import compare, with_better_norms
from voxscreen.training.dataset import extract_dataset
from voxscreen.training.evaluation.validation import hold_out, speaker_folds
from voxscreen.training.familiarity import was_fitted_on
from voxscreen.training.fitting.kernel_ridge import Copy, Design
from voxscreen.training.fitting.model import fit, train
from voxscreen.training.manifests.reading import read_manifests
from voxscreen.training.metrics import auc, rank_correlation

SPEAKERS = 44


def write_manifest(path, rows):
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(rows)
    return path


@pytest.fixture(scope="module")
def clinic(tmp_path_factory):
    """A folder of recordings, and a manifest's row for each."""
    folder, random, rows = tmp_path_factory.mktemp("clinic"), np.random.default_rng(0), []
    for index in range(SPEAKERS):
        sick, nodules = index % 2 == 1, index % 4 == 1
        severity = random.uniform(45, 90) if sick else random.uniform(0, 25)
        vowel = synthesise(
            f0_hz=random.uniform(200, 240) if index % 4 < 2 else random.uniform(110, 140),
            duration_s=0.6,
            jitter_pct=0.2 + severity / 50,
            shimmer_pct=1.5 + severity / 12,
            hnr_db=32 - severity / 4,
            contact_quotient=0.5 - severity / 600,
            rate_hz=16_000,
            seed=index,
        )
        (folder / f"{index}.wav").write_bytes(wav_bytes(vowel.voice, vowel.rate_hz))
        (folder / f"{index}-egg.wav").write_bytes(wav_bytes(vowel.egg, vowel.rate_hz))
        rows.append(
            {
                "recording": index,
                "speaker": index,
                "label": "pathological" if sick else "healthy",
                "voice": f"{index}.wav",
                "egg": f"{index}-egg.wav",
                "severity": round(severity),
                "diagnoses": "nodules" if nodules else "Reinke's edema" if sick else "",
            }
        )
    return folder, rows


@pytest.fixture(scope="module")
def examples(clinic):
    folder, rows = clinic
    entries = read_manifests([write_manifest(folder / "full.csv", rows)])
    # Every kind of copy is made of some, and only the one that the tests read of the rest.
    varied = extract_dataset(entries[:10])
    with few_copies("room_near"):
        return varied + extract_dataset(entries[10:])


@pytest.fixture(scope="module")
def model(examples):
    return train(examples)


def run_train(clinic, name, rows, out, *options):
    plain = [{key: row[key] for key in ("recording", "speaker", "label", "voice")} for row in rows]
    manifest = write_manifest(clinic[0] / name, plain)
    with few_copies("room_near", "webrtc"):
        return CliRunner().invoke(app(), ["train", str(manifest), "--out", str(out), *options])


def test_unseen_speakers_are_screened_and_rated(examples):
    test = speaker_folds(examples, 4) == 0
    held = hold_out(
        [e for e, t in zip(examples, test, strict=True) if not t],
        [e for e, t in zip(examples, test, strict=True) if t],
    )
    entries = [one.example.entry for one in held]
    sick = [entry.pathological for entry in entries]
    assert auc(sick, [one.report.scores.voice.probability for one in held]) > 0.95
    assert auc(sick, [one.report.scores.egg.probability for one in held]) > 0.95
    assert auc(sick, [one.variant_probabilities["room_near"] for one in held]) > 0.9
    estimates = [one.report.voice_measures.cape_v_severity for one in held]
    assert rank_correlation(estimates, [entry.severity for entry in entries]) > 0.8


def test_a_speaker_on_both_sides_is_refused(examples):
    with pytest.raises(ModelError, match="both the training and the test"):
        hold_out(examples, examples[:1])


def test_a_held_out_estimate_knows_nothing_of_its_own_fold(examples):
    recordings, folds = [example.features["voice"] for example in examples], speaker_folds(examples)
    copies = [Copy(index, example.variants["room_near"], 0.3) for index, example in enumerate(examples)]
    design = Design.of(["low.noise"], recordings, copies, sharpness=1)
    targets = np.random.default_rng(0).standard_normal(len(examples))
    before, after = (
        design.fit(values, np.ones(len(examples)), folds, ridge=0.1)[1]
        for values in (targets, np.where(folds == 0, 100, targets))
    )
    np.testing.assert_allclose(after[folds == 0], before[folds == 0], atol=1e-6)
    assert np.abs(after - before)[folds != 0].mean() > 1


def test_ties_steady_the_score_of_a_degraded_copy(examples):
    recordings = [example.features["voice"] for example in examples]
    rooms = [example.variants["room_near"] for example in examples]
    targets = np.array([example.entry.severity for example in examples])

    def shift(tie):
        design = Design.of(
            ["low.noise"], recordings, [Copy(i, room, tie) for i, room in enumerate(rooms)], sharpness=0.4
        )
        regressor, _ = design.fit(targets, np.ones(len(targets)), speaker_folds(examples), ridge=0.1)
        return np.mean(
            [
                abs(regressor.estimate(a) - regressor.estimate(b))
                for a, b in zip(recordings, rooms, strict=True)
            ]
        )

    assert shift(3) < 0.7 * shift(0)


def test_the_same_examples_in_any_order_give_the_same_file(examples, model):
    assert train(examples[::-1]).to_bytes() == model.to_bytes()
    assert train(examples[2:]).version != model.version


def test_one_sound_under_every_name_gives_no_confidence(examples):
    same = [replace(examples[0], entry=example.entry) for example in examples]
    report = voxscreen.analyze(examples[0].entry.voice, model=train(same))
    assert report.probability == pytest.approx(0.5, abs=0.1)


def test_a_saved_model_decides_as_the_fitted_one_did(examples, model, tmp_path):
    (tmp_path / "model").write_bytes(model.to_bytes())
    entry = max((example.entry for example in examples), key=lambda entry: entry.severity)
    report = voxscreen.analyze(entry.voice, entry.egg, model=load_model(tmp_path / "model"))
    assert report == voxscreen.analyze(entry.voice, entry.egg, model=model)
    assert report.outcome == "pathological"
    assert f"right {model.subtype.accuracy:.0%} of the time" in report.subtype.message
    assert "cancer included" in report.subtype.message


def test_a_model_is_refused_only_when_a_block_that_it_reads_has_changed(model, tmp_path, monkeypatch):
    for name in ("kept", "refused"):
        (tmp_path / name).write_bytes(replace(model, cape_v=None).to_bytes())
    monkeypatch.setattr(blocks, "VERSIONS", {**blocks.VERSIONS, "low.new": 1, blocks.CPPS: 2})
    assert load_model(tmp_path / "kept").version == model.version
    monkeypatch.setitem(blocks.VERSIONS, "low.noise", 2)
    with pytest.raises(ModelError, match=r"same version: low\.noise\."):
        load_model(tmp_path / "refused")


@pytest.mark.parametrize("damage", ["missing", "empty", "text", "cut off", "flipped bit", "pickle"])
def test_a_file_that_is_no_model_is_refused(model, tmp_path, damage):
    whole, pickled = model.to_bytes(), io.BytesIO()
    np.savez(pickled, header=np.array([{}], dtype=object))
    flipped = whole[:500] + bytes([whole[500] ^ 1]) + whole[501:]
    contents = {
        "empty": b"",
        "text": b"a,b",
        "cut off": whole[:-500],
        "flipped bit": flipped,
        "pickle": pickled.getvalue(),
    }
    if damage in contents:
        (tmp_path / "model").write_bytes(contents[damage])
    with pytest.raises(ModelError, match="model"):
        load_model(tmp_path / "model")


def test_a_small_clinic_with_voices_alone_gets_a_model_that_says_what_it_lacks(clinic, tmp_path, monkeypatch):
    for package in ("livekit", "pyrnnoise"):
        monkeypatch.setitem(sys.modules, package, None)
    folder, rows = clinic
    (folder / "broken.wav").write_text("not audio")
    run = run_train(
        clinic,
        "small.csv",
        [*rows[:12], rows[12] | {"voice": "broken.wav"}],
        tmp_path / "new" / "m",
        "--force",
    )
    assert run.exit_code == 0, run.output
    for remark in (
        "12 is left out",
        "suppression of webrtc are left out",
        "Install pyrnnoise",
        "No voice will be called healthy",
        "the true rates may be far higher",
        "EGG will be measured",
        "Severity will not",
    ):
        assert remark in run.output
    assert [path.name for path in (tmp_path / "new").iterdir()] == ["m"]
    model = load_model(tmp_path / "new" / "m")
    report = voxscreen.analyze(folder / "21.wav", folder / "21-egg.wav", model=model)
    assert (report.outcome, report.scores.egg, report.voice_measures.cape_v_severity) == (
        "borderline",
        None,
        None,
    )
    assert report.egg_measures.f0_hz > 0
    assert [problem.code for problem in report.problems] == ["no_egg_model"]


def test_too_few_speakers_stop_training_with_the_numbers(clinic, tmp_path):
    run = run_train(clinic, "tiny.csv", clinic[1][:5], tmp_path / "model")
    assert "these have 3 and 2" in str(run.exception)
    assert not list(tmp_path.iterdir())


def test_a_manifest_is_never_overwritten_by_the_model(clinic, tmp_path):
    (tmp_path / "other.csv").write_text("recording")
    run = run_train(clinic, "tiny.csv", clinic[1][:5], tmp_path / "other.csv")
    assert "is not a model" in str(run.exception)
    assert (tmp_path / "other.csv").read_text() == "recording"


def test_a_model_worse_than_the_bundled_one_is_refused(clinic, tmp_path, monkeypatch, model):
    """The new one is made to learn nothing."""
    monkeypatch.setattr("voxscreen.training.comparison.load_model", lambda: model)
    monkeypatch.setattr("voxscreen.training.fitting.channel.calibrate", lambda *_: (0.0, 0.0))
    run = run_train(clinic, "poor.csv", clinic[1][:12], tmp_path / "model")
    assert "--force" in str(run.exception) and not (tmp_path / "model").exists()
    assert "voice (AUC 0.50 against 1.00)" in str(run.exception)
    assert re.search(r"voice +12 +0\.500 +1\.000 +-0\.500 +100\.0%", run.output)


def test_a_models_own_recordings_get_the_scores_that_they_had_when_held_out(examples, model):
    random = np.random.default_rng(0)
    labels = random.permutation([example.entry.label for example in examples])
    shuffled = [
        replace(e, entry=replace(e.entry, label=label)) for e, label in zip(examples, labels, strict=True)
    ]
    remembered = replace(
        model.held_out,
        probabilities=np.array(
            [e.entry.pathological for e in sorted(shuffled, key=lambda e: e.entry.recording)], float
        ),
    )
    remarks = []
    table = compare(fit(shuffled), replace(model, held_out=remembered), shuffled, remarks.append).as_json()
    assert table["voice"]["bundled_auc"] == 1 and table["voice"]["auc"] < 0.75
    # Of its EGGs it keeps no such scores.
    assert list(table) == ["voice"] and remarks[0].startswith("The egg is not compared")


def test_a_model_knows_its_own_recordings_and_no_others(examples):
    small = replace(train(examples[:20]), held_out=None)
    for channel in ("voice", "egg"):
        known = [was_fitted_on(small, {channel: example.features[channel]}) for example in examples]
        assert known == [True] * 20 + [False] * (SPEAKERS - 20)


def test_norms_from_a_few_speakers_do_not_replace_those_from_many(examples, model):
    few, kept = with_better_norms(train(examples[:12]), model)
    assert set(few.facts.reference_ranges) == set(model.facts.reference_ranges) and kept
    assert with_better_norms(model, model)[1] == 0
