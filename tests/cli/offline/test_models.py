"""`evaluate --model` and `recalibrate` on a synthetic clinic, which says nothing of accuracy."""

import csv
import json
import re
from contextlib import chdir
from pathlib import Path

import pytest
from typer.testing import CliRunner

import voxscreen
from tests.support import sounds
from tests.support.labelled import few_copies, write_clinic
from voxscreen.cli.main import app


@pytest.fixture(scope="module")
def clinic(tmp_path_factory):
    return write_clinic(tmp_path_factory.mktemp("work") / "clinic", 60)


@pytest.fixture(autouse=True)
def beside_the_clinic(clinic):
    with chdir(clinic.parents[1]):
        yield


def run(line):
    return CliRunner().invoke(app(), line.split())


def test_recalibrating_then_comparing_gives_what_analyze_gives(clinic):
    result = run("recalibrate clinic --out ours.npz --missed 10% --false-alarms 0.15")
    assert result.exit_code == 0, result.exception
    ours = voxscreen.load_model("ours.npz")
    assert ours.version in result.stdout and "At this clinic, on the voices of 60 speakers" in result.stdout

    Path("clinic/quiet.wav").write_bytes(sounds.silence())
    Path("clinic/bad.wav").write_text("<html>")
    Path("clinic/new.wav").write_bytes(sounds.stereo(hoarse=True, duration_s=0.6))
    rows = ["0,0.wav,0,40,A", "1,1.wav,1,9,A", "2,quiet.wav,1,,=B", "3,bad.wav,1,,=B", "4,new.wav,1,50,"]
    Path("clinic/few.csv").write_text("\n".join(["Case,Filename,label,age,Site", *rows]))
    result = run(
        "evaluate clinic/few.csv --model bundled --model ours.npz --by site --prevalence 5% --json "
        "--predictions each.csv --column speaker=Case --label 0=healthy --label 1=pathological"
    )
    assert result.exit_code == 0, result.exception
    with Path("each.csv").open(encoding="utf-8-sig") as file:
        predictions = list(csv.DictReader(file))
    for name in ("bundled", "ours.npz"):
        analyzed = run(f"analyze --manifest clinic/few.csv --model {name} --json").stdout.splitlines()
        own = [row for row in predictions if row["model"] == name]
        for row, report in zip(own, map(json.loads, analyzed), strict=True):
            for column in ("recording", "outcome", "probability", "error"):
                assert row[column] == ("" if report.get(column) is None else str(report[column]))
    assert [row["heard_before"] for row in own] == ["True", "True", "False", "False", "False"]

    figures = json.loads(result.stdout)
    assert figures["models"]["ours.npz"] == {"version": ours.version, "fitted_on": 0, "recalibrated_on": 2}
    assert figures["cautions"][0].startswith("The model ours.npz was recalibrated on 2 of these 5")
    expected = {"healthy": 0, "borderline": 1, "pathological": 1, "retake": 2}
    assert figures["counts"]["bundled: truly pathological"] == expected
    assert (figures["outcomes"]["bundled"]["sensitivity"], figures["unreadable"]) == (0.25, 1)
    assert figures["by_site"]["bundled: =B"]["retakes"] == 1
    assert figures["channels"]["bundled: voice + egg"]["speakers"] == 1
    assert list(figures["differences"]) == ["ours.npz"] and "bundled: 5%" in figures["predictive_values"]
    assert "was recalibrated on 2" in Path("evaluation.html").read_text(encoding="utf-8")


def test_the_terminal_shows_intervals_even_for_one_class(clinic):
    Path("clinic/one.csv").write_text("speaker,label,voice\na,pathological,1.wav")
    result = run("evaluate clinic/one.csv --model bundled")
    assert result.exit_code == 0, result.exception
    assert re.search(r"Outcomes\n.*\nbundled .*\n  95% interval", result.stdout)
    assert "Not measured: this needs scored recordings of healthy and" in result.stdout


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("evaluate clinic --predictions p.csv", "goes with --model"),
        ("evaluate clinic --by site", "go with --model"),
        ("evaluate clinic --model bundled --folds 3", "nothing is fitted"),
        ("evaluate clinic --model bundled --by room", "They have speaker, label, site"),
        ("evaluate clinic --model bundled --prevalence 5", "Give a share"),
        ("evaluate clinic --model bundled --predictions clinic/manifest.csv", "is being read"),
        ("evaluate clinic --model lost.npz", "Cannot read the model"),
        ("recalibrate clinic --out clinic/manifest.csv", "is not a model"),
        ("recalibrate clinic --out new.npz --missed 1%", "200 pathological speakers"),
    ],
)
def test_a_mistake_is_named_before_any_work(line, message):
    result = run(line)
    assert result.exit_code and message in f"{result.exception} {result.stderr}"
    assert "Screening" not in result.stderr


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_the_examples_of_the_librarys_page_run(encoder, capsys):
    files = {"ah.m4a": sounds.voice(), "ah.wav": sounds.voice(), "ah-egg.wav": sounds.egg()}
    for name, data in (files | {"sentences.m4a": sounds.speech()}).items():
        Path(name).write_bytes(data)
    write_clinic(Path("recordings"), 2).unlink()
    page, names = (Path(__file__).parents[3] / "docs/library.md").read_text(encoding="utf-8"), {}
    with few_copies("part"):
        for example in re.findall(r"```python\n(.*?)```", page, re.DOTALL):
            exec(example, names)
    assert capsys.readouterr().out.startswith("healthy 0.")
    assert [row["recording"] for row in names["rows"]] == ["recordings/0.wav", "recordings/1.wav"]
    assert Path("results.csv").read_text(encoding="utf-8-sig").count("\n") == 3
    assert voxscreen.load_model("clinic.npz").version == names["trained"].version
    assert names["figures"]["models"]["ours.npz"]["recalibrated_on"] == 60
    assert Path("predictions.csv").read_text(encoding="utf-8-sig").count("\n") == 121
