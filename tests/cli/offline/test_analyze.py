import codecs
import csv
import json
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from typer.testing import CliRunner

import voxscreen
from tests.support import sounds
from voxscreen.acoustics.encoder import weights
from voxscreen.acoustics.extraction import extract
from voxscreen.cli.main import app
from voxscreen.screening.model import load_model


@pytest.fixture(autouse=True)
def recordings(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    # The command fetches no encoder into a folder that is named, so no test downloads one.
    monkeypatch.setenv(weights.FOLDER_VARIABLE, str(weights.weights_path().parent))
    Path("clear.wav").write_bytes(sounds.voice())
    Path("hoarse.wav").write_bytes(sounds.voice(hoarse=True))
    Path("egg.wav").write_bytes(sounds.egg())
    Path("read.wav").write_bytes(sounds.speech())
    Path("silence.wav").write_bytes(sounds.silence())
    Path("page.wav").write_text("<html>")


def analyze(*arguments):
    return CliRunner().invoke(app(), ["analyze", *arguments])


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
    Path("empty").mkdir()
    result = analyze("page.wav", "lost.wav", "empty", "silence.wav", "--json")
    assert result.exit_code == 1
    assert [set(line) == {"recording", "error"} for line in lines(result)] == [True, True, True, False]
    assert lines(result)[-1]["outcome"] == "retake"


def test_many_files_keep_their_order_with_the_bar_on_standard_error():
    names = [str(Path(f"{name}.wav").absolute()) for name in ("clear", "hoarse", "lost", "silence")]
    Path("list.csv").write_text("\n".join(["voice", *names, *names[2:] * 47, *names[:2]]))
    result = analyze("--manifest", "list.csv", "--json")
    few = lines(analyze(*names, "--json"))
    assert lines(result) == few + few[2:] * 47 + few[:2]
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
        (["--csv", "clear.wav", "hoarse.wav"], "must end in .csv"),
        (["clear.wav", "--descriptors"], "goes with --csv or --json"),
        (["clear.wav", "--column", "voice"], "joined by ="),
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
        (
            ["analyze", "clear.wav"],
            {"scipy", "sklearn", "joblib", "matplotlib", "rich", "sqlalchemy", "python_calamine"}
            | {"numpy.random", "voxscreen.cli.serve"},
        ),
    ],
)
def test_no_library_loads_without_need(arguments, unwanted):
    script = "import atexit, sys; atexit.register(lambda: print(*sys.modules)); import voxscreen.__main__"
    result = subprocess.run(
        [sys.executable, "-c", script, *arguments], capture_output=True, text=True, check=True
    )
    loaded = set(result.stdout.splitlines()[-1].split())
    assert "typer" in loaded
    assert not unwanted & loaded


def table(path="out.csv"):
    assert Path(path).read_bytes().startswith(codecs.BOM_UTF8)
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        header, *rows = csv.reader(file)
    assert len(set(map(str.casefold, header))) == len(header)
    return [dict(zip(header, row, strict=True)) for row in rows]


def test_a_folder_becomes_a_table_with_a_row_for_a_bad_file_too():
    Path("study/sub").mkdir(parents=True)
    for old, new in {
        "hoarse": "sub/Jörg.WAV",
        "page": "bad.wav",
        "clear": "._bad.wav",
        "egg": "notes.txt",
    }.items():
        Path(f"{old}.wav").rename(f"study/{new}")
    result = analyze("study", "--csv", "out.csv", "--descriptors")
    assert result.exit_code == 1 and "notes.txt" in result.stderr
    bad, good = table()
    assert (bad["recording"], bad["outcome"], bad["voice.low.noise.0"]) == ("study/bad.wav", "", "")
    assert "not audio" in bad["error"]
    report, features = voxscreen.analyze(good["recording"]), extract(sounds.voice(hoarse=True), "voice")
    assert (good["outcome"], float(good["probability"])) == (report.outcome, report.probability)
    assert float(good["voice_hnr_db"]) == pytest.approx(report.voice_measures.hnr_db, abs=1e-4)
    assert np.float32(good["voice.low.noise.1"]) == features.arrays["low.noise"][1]
    assert sum("." in name for name in good) == sum(block.shape[-1] for block in features.arrays.values())


def test_a_manifests_own_columns_are_kept_apart_and_as_text():
    Path("list.csv").write_text(
        "Filename;Outcome;note;Note;=id;change\nclear.wav;cured;=1+1;Jörg;007;-3,5\n", encoding="utf-8"
    )
    assert analyze("--manifest", "list.csv", "--csv", "out.csv").exit_code == 0
    [row] = table()
    own = {"manifest_Outcome": "cured", "note": "'=1+1", "Note_2": "Jörg", "'=id": "007", "change": "-3,5"}
    assert dict(list(row.items())[:8]) == {
        "recording": "clear.wav",
        "Filename": "clear.wav",
        **own,
        "outcome": "healthy",
    }


@pytest.mark.parametrize("source", [["."], ["--manifest", "manifest.csv"]])
@pytest.mark.parametrize("out", ["manifest.csv", "link.csv"])
def test_the_table_never_overwrites_its_manifest(source, out):
    Path("manifest.csv").write_text("voice\nclear.wav")
    Path("link.csv").symlink_to("manifest.csv")
    assert "is being read" in str(analyze(*source, "--csv", out).exception)
    assert Path("manifest.csv").read_text() == "voice\nclear.wav"


def test_a_code_page_is_never_copied_wrongly_in_silence():
    Path("list.csv").write_text("voice,doctor\nsilence.wav,Müller", encoding="cp1252")
    result = analyze("--manifest", "list.csv", "--csv", "out.csv")
    assert result.exit_code == 0 and re.search("manifest's doctor.*--encoding cp1252", result.stderr)
    assert table()[0]["doctor"] == r"M\xfcller"
    assert (
        "--encoding"
        not in analyze("--manifest", "list.csv", "--csv", "out.csv", "--encoding", "cp1252").stderr
    )
    assert table()[0]["doctor"] == "Müller"


def test_the_manifests_sex_chooses_the_ranges():
    Path("list.csv").write_text("voice,sex\nclear.wav,M\nclear.wav,F\nclear.wav,2")
    result = analyze("--manifest", "list.csv", "--csv", "out.csv")
    assert ["voice_f0_hz:high" in row["outside_range"] for row in table()] == [True, False, False]
    assert [bool(re.search(r" 1\d\d\.\d\*", line)) for line in result.stdout.splitlines()[1:4]] == [
        True,
        False,
        False,
    ]
    assert "--sex-code 2=female" in result.stderr
    Path("list.csv").write_text("voice,sex\nclear.wav,1")
    assert "Healthy range (male)" in analyze("--manifest", "list.csv", "--sex-code", "1=male").stdout


def test_a_minor_gets_no_definite_outcome(tmp_path):
    (tmp_path / "ah.wav").write_bytes(sounds.voice(hoarse=True))
    (tmp_path / "list.csv").write_text("voice,age\nah.wav,9\nah.wav,18\nah.wav,\n")
    listed = CliRunner().invoke(app(), ["analyze", "--manifest", str(tmp_path / "list.csv"), "--json"])
    assert [line["outcome"] for line in lines(listed)] == ["borderline", "pathological", "pathological"]
    shown = CliRunner().invoke(app(), ["analyze", str(tmp_path / "ah.wav"), "--age", "9"]).output
    assert "borderline" in shown and "minor" in shown and not re.search(r"\d to \d", shown)
