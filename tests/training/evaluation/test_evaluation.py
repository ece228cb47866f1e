"""Synthetic voices test the evaluation's arithmetic and plumbing. They say nothing of accuracy."""

import json
import math
import re
from pathlib import Path

import numpy as np
import pytest
from typer.testing import CliRunner

from tests.support import sounds
from tests.support.labelled import few_copies
from voxscreen.cli.main import app
from voxscreen.errors import VoxscreenError
from voxscreen.results.report import ChannelScore, Report, Scores
from voxscreen.training.evaluation import accuracy, csd_experiments, groups
from voxscreen.training.evaluation.cases import Case, Cases
from voxscreen.training.manifests.entries import Entry

HOSTILE = "<script>$\\frac$[/b]声"


def case(speaker, label, outcome, probability, variants=None, **facts):
    score = probability and ChannelScore(
        probability=probability, weight=1, glcm_probability=0.5, csd_probability=0.5
    )
    report = Report(
        outcome=outcome,
        probability=probability,
        scores=Scores(voice=score),
        voice_measures=None,
        egg_measures=None,
        subtype=None,
        problems=(),
        model_version="test",
    )
    entry = Entry(speaker, Path(speaker), None, speaker=speaker, label=label, **{"corpus": "clinic"} | facts)
    return Case(entry, report, variants or {})


CASES = Cases(
    [
        case("a", "healthy", "healthy", 0.1, {"opus": 0.2}, age=20),
        case("b", "healthy", "pathological", 0.8, {"opus": 0.5}, age=45),
        case("c", "healthy", "borderline", 0.4, {"opus": None}, age=70),
        case("d", "healthy", "healthy", 0.2),
        case("e", "pathological", "healthy", 0.3, age=50),
        case("f", "pathological", "pathological", 0.9, age=60),
        case("g", "pathological", "retake", None, age=60),
    ]
)


def test_figures_that_can_be_checked_by_hand():
    ranking, rates = (table(CASES).as_json()["clinic"] for table in (accuracy.corpora, accuracy.outcomes))
    assert (ranking["auc"], ranking["uar"]) == (6 / 8, (1 / 2 + 3 / 4) / 2)
    expected = {"missed": 1 / 2, "false_alarms": 1 / 4, "older_false_alarms": 1 / 2}
    expected |= {"borderline": 1 / 6, "retakes": 1 / 7}
    assert {key: rates[key] for key in expected} == pytest.approx(expected, abs=1e-4)
    opus = accuracy.robustness(CASES).as_json()["opus"]
    assert (opus["mean_shift"], opus["retakes"]) == pytest.approx((0.2, 1 / 3), abs=1e-4)
    brier = ((0.01 + 0.64 + 0.16 + 0.04) / 4 + (0.49 + 0.01) / 2) / 2
    assert accuracy.calibration(CASES).rows["clinic"]["brier"] == pytest.approx(brier)


def test_few_speakers_never_look_certain():
    assert math.isnan(CASES.auc(CASES.score()).low)
    assert CASES.rate("borderline", CASES.pathological) == pytest.approx((0, 0, 1 - 0.025**0.5))


def test_a_diagnosis_is_set_against_its_own_corpus_only():
    patients = [
        case(f"p{n}", "pathological", "borderline", 0.5, diagnoses=(name,)) for n, name in enumerate("AAaAa")
    ]
    healthy = [
        case("near", "healthy", "healthy", 0.1),
        case("far", "healthy", "pathological", 0.9, corpus="other"),
    ]
    [(name, row)] = groups.by_diagnosis(Cases(patients + healthy)).as_json().items()
    assert (name, row["pathological"], row["auc"]) == ("A", 5, 1)


def test_half_splits_cannot_profit_from_repeated_speakers():
    """Each speaker's descriptor is noise, so only recognising the speaker could beat chance."""
    noise = np.random.default_rng(0).normal(size=(40, 7, 5, 50))
    entries = [case(str(n), ("healthy", "pathological")[n % 2], "healthy", 0.5).entry for n in range(40)]
    screen, *_ = csd_experiments.tables(entries * 4, [*noise] * 4, "noise", seed=0)
    assert screen.rows["correntropy"]["uar"] == pytest.approx(0.5, abs=0.12)


def write_manifest(folder, speakers):
    folder.mkdir()
    rows = ["speaker,label,sex,age,diagnoses,voice,egg"]
    for number in speakers:
        hoarse = number % 2 == 1
        (folder / f"{number}.wav").write_bytes(sounds.voice(hoarse, number, 0.6))
        (folder / f"{number}-egg.wav").write_bytes(sounds.egg(hoarse, number, 0.6))
        label = f"pathological,female,50,{HOSTILE}" if hoarse else "healthy,female,50,"
        rows.append(f"{number},{label},{number}.wav,{number}-egg.wav")
    (folder / "manifest.csv").write_text("\n".join(rows), encoding="utf-8")
    return folder


def evaluate(*arguments):
    with few_copies():
        return CliRunner().invoke(app(), ["evaluate", *map(str, arguments)])


@pytest.mark.slow
def test_the_whole_report(tmp_path):
    corpora = (
        write_manifest(tmp_path / "large", range(22)),
        write_manifest(tmp_path / "_small", range(22, 26)),
    )
    (corpora[0] / "0.wav").write_text("not audio")
    result = evaluate(*corpora, "--json", "--folds", 3, "--out", tmp_path / "new/report.html")
    assert result.exit_code == 0, result.exception

    figures, page = json.loads(result.stdout), (tmp_path / "new/report.html").read_text(encoding="utf-8")
    assert (figures["recordings"], figures["scored"]) == (26, 25)
    assert [remark.split()[0] for remark in figures["remarks"]] == ["0.wav", "large,"]
    assert figures["corpora"]["large"]["auc"] == figures["left_out"]["_small"]["auc"] == 1
    assert figures["baselines"]["large"]["age"] == 0.5
    assert figures["channels"]["fused"]["speakers"] == 25
    assert figures["mixture_components"]["64"]["voice_auc"] is None
    assert figures["cape_v"] is None
    assert "Not measured: this needs enough recordings with a severity" in page
    assert {key for key, table in figures.items() if isinstance(table, dict)} < set(
        re.findall(r'id="(\w+)"', page)
    )
    assert "&lt;script&gt;" in page
    assert "<script" not in page
    assert set(re.findall(r'(?:src|href)="(#|data:|.)', page)) == {"#", "data:"}


@pytest.mark.parametrize("speakers", [[0], [0, 2, 4], [0, 1, 2, 3]])
def test_a_manifest_too_small_for_a_model_says_so(tmp_path, speakers):
    result = evaluate(write_manifest(tmp_path / "few", speakers), "--out", tmp_path / "report.html")
    assert result.exit_code == 0, result.exception
    assert "Training needs usable voice recordings" in result.stderr
    assert "Not measured: this needs scored recordings" in result.stdout
    assert "Training needs usable voice recordings" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_the_report_never_overwrites_a_manifest(tmp_path):
    manifest = write_manifest(tmp_path / "few", [0]) / "manifest.csv"
    assert isinstance(evaluate(manifest, "--out", manifest).exception, VoxscreenError)
    assert manifest.read_text().startswith("speaker,")


@pytest.mark.slow
def test_read_speech_is_fitted_and_reported_beside_the_vowel(encoder, tmp_path):
    manifest = write_manifest(tmp_path / "clinic", range(12)) / "manifest.csv"
    header, *rows = manifest.read_text(encoding="utf-8").splitlines()
    for number in range(len(rows)):
        manifest.with_name(f"{number}-read.wav").write_bytes(sounds.speech(number % 2 == 1, number))
    rows = [f"{row},{number}-read.wav" for number, row in enumerate(rows)]
    manifest.write_text("\n".join([f"{header},speech", *rows]), encoding="utf-8")
    result = evaluate(manifest, "--json", "--folds", 6, "--out", tmp_path / "report.html")
    assert result.exit_code == 0, result.exception
    figures = json.loads(result.stdout)
    assert figures["speech"]["clinic: speech"]["auc"] > 0.95
    assert figures["speech"]["clinic: vowel and speech"]["speakers"] == 12
    assert "speech: room_far" in figures["speech_robustness"]
    assert 'id="speech"' in (tmp_path / "report.html").read_text(encoding="utf-8")
