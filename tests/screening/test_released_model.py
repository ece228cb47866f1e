"""A model that release 0.1.0 fitted gives, on a clean recording, the probability that it gave then."""

import io
import json
import os
import subprocess
import sys
import tarfile
from pathlib import Path

import numpy as np
import pytest

import voxscreen
from tests.acoustics.golden import RECORDINGS, recording
from tests.support import labelled, sounds
from voxscreen.acoustics.audio.decoding import decode
from voxscreen.acoustics.extraction import extract_samples
from voxscreen.acoustics.features import ChannelFeatures
from voxscreen.results.measures import Problem, advice
from voxscreen.screening.model import load_model
from voxscreen.screening.scoring import score_channel
from voxscreen.training.augmentation import DEGRADATIONS

RELEASE = "342f89a"
SCREEN = """
import json, sys, voxscreen
assert voxscreen.__file__.startswith(sys.argv[1])
print(json.dumps([voxscreen.analyze(**files).probability for files in json.load(sys.stdin)]))
"""
PROBLEMS = """
import json
from voxscreen.acoustics.quality import ADVICE
from voxscreen.screening.scoring import _NO_EGG_MODEL
found = [{"channel": c, "code": code, "message": text} for c in ADVICE for code, text in ADVICE[c].items()]
print(json.dumps([*found, _NO_EGG_MODEL.model_dump()]))
"""
STORE = """
import sys
from voxscreen.acoustics.extraction import extract
sys.stdout.buffer.write(extract(sys.stdin.buffer.read(), "voice").to_bytes())
"""


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    """The release's package, with the model that its `voxscreen train` wrote."""
    command = ["git", "-C", Path(__file__).parents[2], "archive", f"{RELEASE}:services"]
    archive = subprocess.run(command, capture_output=True)
    if archive.returncode:
        pytest.skip("needs the repository's history")
    folder = tmp_path_factory.mktemp("release")
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(folder, filter="data")
    return folder


def run(release, script, data):
    environment = os.environ | {"PYTHONPATH": str(release)}
    return subprocess.check_output([sys.executable, "-c", script, release], input=data, env=environment)


def changes(release, recordings):
    """How far each probability has moved since the release; NaN where either asks for a retake."""
    then = run(release, SCREEN, json.dumps(recordings, default=str).encode())
    model = load_model(release / "voxscreen/screening/bundled.npz")
    now = [voxscreen.analyze(**files, model=model).probability for files in recordings]
    return np.abs(np.array(now, float) - np.array(json.loads(then), float))


def test_features_that_it_stored_are_scored_as_fresh_ones_are(release):
    data, _ = recording("rough")
    model = load_model(release / "voxscreen/screening/bundled.npz")
    stored = score_channel(model, ChannelFeatures.from_bytes(run(release, STORE, data)))
    assert stored.score.probability == pytest.approx(
        voxscreen.analyze(data, model=model).probability, abs=0.02
    )


def test_it_can_be_recalibrated_and_saved_in_todays_format(release, tmp_path):
    model = load_model(release / "voxscreen/screening/bundled.npz")
    voxscreen.save_model(labelled.recalibrated(labelled.made_up(80, ["voice"]), model).model, tmp_path / "m")
    new, data = load_model(tmp_path / "m"), recording("rough")[0]
    before, after = (voxscreen.analyze(data, model=each) for each in (model, new))
    assert after.probability == new.curve(["voice"]).apply(before.probability) != before.probability
    assert (after.voice_measures, after.model_version[:2]) == (before.voice_measures, "2-")
    assert new.facts.for_report(after).error_rates.startswith("At this clinic")
    # The release stated the voice's rates for an EGG too, and the clinic's must not take their place.
    egg = new.facts.for_channels(["egg"])
    assert egg.error_rates == f"Not measured at this clinic. {model.facts.error_rates}"
    assert egg.thresholds == model.facts.egg_thresholds


def test_it_knows_the_recordings_that_it_was_fitted_on(release, shared, tmp_path):
    paths = sorted((shared / "corpora/pvqd/voice").iterdir())[:3]
    (tmp_path / "new.wav").write_bytes(recording("rough")[0])
    rows = [f"{path.stem},healthy,{path}" for path in (*paths, tmp_path / "new.wav")]
    (tmp_path / "m.csv").write_text("\n".join(["speaker,label,voice", *rows]))
    with pytest.warns(match="was fitted on 3 of these 4 recordings") as warned:
        found = voxscreen.evaluate(
            tmp_path / "m.csv", model=["bundled", release / "voxscreen/screening/bundled.npz"]
        )
    assert len(warned) == 2 and found.as_json()["unseen"]["bundled"]["speakers"] == 1
    assert "flatter it" in found.as_html()


def hum_30_db_under(samples, rate_hz, random):
    turns = (random.choice((50, 60)) + random.uniform(-0.3, 0.3)) * np.arange(len(samples)) / rate_hz
    hum = sum(np.sin(2 * np.pi * multiple * turns) / multiple for multiple in (1, 2, 3, 5))
    return samples + hum * samples.std() / hum.std() * 10 ** (-30 / 20), rate_hz


@pytest.mark.parametrize("damage", [hum_30_db_under, DEGRADATIONS["gaps"]])
def test_it_gains_from_the_repairs(release, shared, damage):
    model, random = load_model(release / "voxscreen/screening/bundled.npz"), np.random.default_rng(0)
    shifts = []
    for path in sorted((shared / "corpora/svd/voice").iterdir())[::70]:
        sound = decode(path.read_bytes())
        clean = sound.sides[0], sound.rate_hz
        before, after = (
            score_channel(model, extract_samples(*each, "voice")).score.probability
            for each in (clean, damage(*clean, random))
        )
        shifts.append(abs(after - before))
    assert np.mean(shifts) < 0.04


def test_on_synthetic_recordings(release, tmp_path):
    recordings = []
    for name in RECORDINGS:
        data, channel = recording(name)
        (tmp_path / name).write_bytes(data)
        recordings.append({channel: tmp_path / name})
    assert changes(release, recordings).max() <= 0.02


@pytest.mark.parametrize(
    ("corpus", "channel", "step"),
    [("svd", "voice", 10), ("pvqd", "voice", 2), ("voiced", "voice", 3), ("svd-egg", "egg", 1)],
)
def test_on_real_recordings(release, shared, corpus, channel, step):
    paths = sorted((shared / "corpora" / corpus / channel).glob("*-a_n.*" if channel == "egg" else "*"))
    moved = changes(release, [{channel: path} for path in paths[::step]])
    assert np.isnan(moved).mean() < 0.1
    assert not [path.name for path, change in zip(paths[::step], moved, strict=True) if change > 0.02]


def test_each_problem_that_it_stored_opens_as_it_was_and_can_be_translated(release):
    stored = json.loads(run(release, PROBLEMS, b""))
    assert len(stored) == 16
    for then in stored:
        assert Problem.model_validate(then).model_dump() == then
        assert advice(then["channel"], then["code"], "de") != then["message"]
    silent = ChannelFeatures.from_bytes(run(release, STORE, sounds.silence()))
    assert [(problem.code, bool(problem.message)) for problem in silent.problems] == [("silence", True)]
