import json
import re
import subprocess
import sys
from pathlib import Path

import pytest
from typer.testing import CliRunner

import voxscreen
from tests.support import sounds
from voxscreen.acoustics.encoder import weights
from voxscreen.cli.main import app
from voxscreen.screening.model import load_model


@pytest.fixture(autouse=True)
def recordings(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    # The command sets this, and later tests must not inherit it.
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "1")
    # The command fetches no encoder into a folder that is named, so no test downloads one.
    monkeypatch.setenv(weights.FOLDER_VARIABLE, str(weights.weights_path().parent))
    Path("clear.wav").write_bytes(sounds.voice())
    Path("hoarse.wav").write_bytes(sounds.voice(hoarse=True))
    Path("egg.wav").write_bytes(sounds.egg())
    Path("read.wav").write_bytes(sounds.speech())
    Path("silence.wav").write_bytes(sounds.silence())
    Path("page.wav").write_text("<html>")


def analyze(*arguments):
    return CliRunner().invoke(app, ["analyze", *arguments])


def lines(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


@pytest.mark.parametrize(
    ("arguments", "name", "sources"),
    [
        (["./clear.wav"], "./clear.wav", {"voice": "clear.wav"}),
        (["clear.wav", "--egg", "egg.wav"], "clear.wav", {"voice": "clear.wav", "egg": "egg.wav"}),
        (["--egg", "egg.wav"], "egg.wav", {"egg": "egg.wav"}),
        (["clear.wav", "--speech", "read.wav"], "clear.wav", {"voice": "clear.wav", "speech": "read.wav"}),
        (["--phonation", "clear.wav"], "clear.wav", {"phonation": "clear.wav"}),
    ],
)
def test_json_is_the_librarys_report(arguments, name, sources):
    result = analyze(*arguments, "--json")
    assert result.exit_code == 0
    assert lines(result) == [{"recording": name} | voxscreen.analyze(**sources).model_dump(mode="json")]


def test_a_bad_file_gets_an_error_line_and_the_rest_go_on():
    result = analyze("page.wav", "lost.wav", ".", "silence.wav", "--json")
    assert result.exit_code == 1
    assert [set(line) == {"recording", "error"} for line in lines(result)] == [True, True, True, False]
    assert lines(result)[-1]["outcome"] == "retake"


def test_many_files_keep_their_order_with_the_bar_on_standard_error():
    names = [str(Path(f"{name}.wav").absolute()) for name in ("clear", "hoarse", "lost", "silence")] * 25
    Path("list.csv").write_text("\n".join(["voice", *names]))
    result = analyze("--manifest", "list.csv", "--json")
    assert lines(result) == lines(analyze(*names[:4], "--json")) * 25
    assert "100/100" in result.stderr


def test_the_table_sets_each_measure_beside_its_range():
    report = voxscreen.analyze("hoarse.wav")
    [limits] = [r for r in load_model().facts.reference_ranges if (r.measure, r.sex) == ("hnr_db", "male")]
    text = analyze("hoarse.wav", "--sex", "male").stdout
    [row] = [line for line in text.splitlines() if line.startswith("Harmonics")]
    expected = f"{report.voice_measures.hnr_db:.1f} dB {limits.low:.1f} to {limits.high:.1f} low"
    assert row.split()[2:] == expected.split()
    assert text.startswith("hoarse.wav: pathological\n")
    assert "closer to" not in text and "raised most by" in " ".join(text.split())


def test_a_retake_shows_its_advice_and_no_probability():
    text = " ".join(analyze("silence.wav").stdout.split())
    assert voxscreen.analyze("silence.wav").problems[0].message in text
    assert "Probability" not in text


@pytest.mark.parametrize("others", [[], ["clear.wav"] * 10])
def test_a_files_name_stays_text(others):
    Path("[bold red]:smile:\x1b[2J\n.wav").write_bytes(sounds.voice())
    assert "[bold red]:smile:\\x1b[2J\\n.wav" in analyze("[bold red]:smile:\x1b[2J\n.wav", *others).stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "Name a recording"),
        (["clear.wav", "hoarse.wav", "--egg", "egg.wav"], "--egg goes with one voice file"),
        (["clear.wav", "--model", "page.wav"], "page.wav"),
        (["--manifest", "lost.csv"], "lost.csv"),
    ],
)
def test_a_mistake_is_named(arguments, message):
    error = analyze(*arguments).exception
    assert isinstance(error, voxscreen.VoxscreenError)
    assert message in str(error)


@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [
        (["analyze", "--help"], {"numpy", "av", "soxr"}),
        (["analyze", "clear.wav"], {"scipy", "sklearn", "joblib", "matplotlib", "rich", "sqlalchemy"}),
    ],
)
def test_no_library_loads_without_need(arguments, unwanted):
    script = "import sys; from voxscreen.cli.main import app; app(standalone_mode=False); print(*sys.modules)"
    result = subprocess.run(
        [sys.executable, "-c", script, *arguments], capture_output=True, text=True, check=True
    )
    loaded = set(result.stdout.splitlines()[-1].split())
    assert "typer" in loaded
    assert not unwanted & loaded


def test_a_minor_gets_no_definite_outcome(tmp_path):
    (tmp_path / "ah.wav").write_bytes(sounds.voice(hoarse=True))
    (tmp_path / "list.csv").write_text("voice,age\nah.wav,9\nah.wav,18\nah.wav,\n")
    listed = CliRunner().invoke(app, ["analyze", "--manifest", str(tmp_path / "list.csv"), "--json"])
    assert [line["outcome"] for line in lines(listed)] == ["borderline", "pathological", "pathological"]
    shown = CliRunner().invoke(app, ["analyze", str(tmp_path / "ah.wav"), "--age", "9"]).output
    assert "borderline" in shown and "minor" in shown and not re.search(r"\d to \d", shown)
