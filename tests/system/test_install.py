"""The package, installed away from the checkout with only the dependencies that it declares."""

import json
import shutil
import sys

import pytest

from tests.support import sounds
from tests.support.clinic import Clinic, ok
from tests.support.compose_file import ROOT, unavailable
from tests.support.deployment import Embedded
from tests.support.release import UV, run

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The working tree as a commit, so that a file which git ignores is missing here too."""
    if shutil.which("git") is None:
        unavailable("needs git")
    folder = tmp_path_factory.mktemp("repository")
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(ROOT / name, folder)
    shutil.copytree(ROOT / "services", folder / "services")
    run("git", "init", cwd=folder)
    run("git", "add", ".", cwd=folder)
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false"]
    run("git", *identity, "commit", "--message=Copy", cwd=folder)
    return folder


def install(requirement, repository, folder):
    """Returns the installed command, having checked that every file of the package came along."""
    run(UV, "venv", "--python", sys.executable, folder / "venv", cwd=folder)
    pins = ["--constraint", ROOT / "constraints.txt"]
    run(UV, "pip", "install", "--python", folder / "venv", *pins, requirement, cwd=folder)
    (package,) = (folder / "venv").glob("lib/*/site-packages/voxscreen")
    assert files(package) == files(repository / "services/voxscreen")
    return folder / "venv/bin/voxscreen"


def files(package):
    return {path.relative_to(package) for path in package.rglob("*.*") if path.suffix not in (".pyc", "")}


def test_from_a_git_url_it_screens_a_recording(repository, tmp_path):
    voxscreen = install(f"git+{repository.as_uri()}", repository, tmp_path)
    (tmp_path / "ah.wav").write_bytes(sounds.voice(hoarse=True))
    assert (
        json.loads(run(voxscreen, "analyze", "ah.wav", "--json", cwd=tmp_path))["outcome"] == "pathological"
    )


def test_from_a_wheel_it_migrates_serves_its_pages_and_screens_a_recording(repository, tmp_path, monkeypatch):
    # uv builds the wheel from the source distribution, which checks both.
    run(UV, "build", "--python", sys.executable, "--out-dir", tmp_path, repository, cwd=tmp_path)
    (wheel,) = tmp_path.glob("*.whl")
    monkeypatch.setattr("tests.support.deployment.VOXSCREEN", str(install(wheel, repository, tmp_path)))
    # As in the image.
    training = "scikit-learn", "scipy", "fonttools", "pillow", "kiwisolver", "contourpy"
    run(UV, "pip", "uninstall", "--python", tmp_path / "venv", *training, cwd=tmp_path)
    monkeypatch.delenv("PYTHONPATH", raising=False)
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
    monkeypatch.chdir(tmp_path)

    with Embedded(tmp_path) as deployment:
        clinician = Clinic(deployment).new_user()
        for page in ("/", "/record"):
            reply = clinician.get(page)
            assert reply.status_code == 200 and "<html" in reply.text
        assessment = clinician.settled(
            clinician.pair(clinician.enrol("Zoë 山田 ᐃᓄᒃ")).upload(voice=sounds.voice(hoarse=True))
        )
        assert assessment["report"]["outcome"] == "pathological"
        assert clinician.get(f"/v1/assessments/{assessment['id']}/report.pdf").content.startswith(b"%PDF")
        assert ok(clinician.get(f"/v1/assessments/{assessment['id']}/fhir"))["resourceType"] == "Bundle"
