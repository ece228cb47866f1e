"""The released commit, installed from git history."""

import io
import re
import subprocess
import sys
import sysconfig
import tarfile
import tomllib
from importlib.metadata import distributions
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.support.compose_file import ROOT, unavailable
from tests.support.deployment import environment

COMMIT = "342f89a"
UV = str(Path(sys.executable).with_name("uv"))
# Each would lead back to the checkout. Git sets its own while it runs a hook.
_NOT_OURS = ("PYTHONPATH", "GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")


def run(*command, cwd):
    env = {name: value for name, value in environment().items() if name not in _NOT_OURS}
    done = subprocess.run(list(map(str, command)), cwd=cwd, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def _moved_since(source):
    """The release's pins of its dependencies, where today's environment has another version or none."""
    declared = tomllib.loads((source / "pyproject.toml").read_text())["project"]["dependencies"]
    names = {canonicalize_name(Requirement(line).name) for line in declared}
    today = {(canonicalize_name(package.name), package.version) for package in distributions()}
    pins = re.findall(r"^([\w.-]+)==(\S+)$", (source / "constraints.txt").read_text(), re.MULTILINE)
    return [f"{name}=={version}" for name, version in pins if name in names and (name, version) not in today]


class Release:
    """Has an environment of its own, which borrows from today's each dependency that has not moved."""

    def __init__(self, folder):
        archive = subprocess.run(["git", "-C", ROOT, "archive", COMMIT], capture_output=True)
        if archive.returncode:
            unavailable("needs the repository's history")
        self.source, venv = folder / "source", folder / "venv"
        with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
            files.extractall(self.source, filter="data")
        run(UV, "venv", "--python", sys.executable, venv, cwd=folder)
        wanted = [self.source, *_moved_since(self.source)]
        run(UV, "pip", "install", "--python", venv, "--no-deps", *wanted, cwd=folder)
        (packages,) = venv.glob("lib/*/site-packages")
        (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
        self.python, self.voxscreen = str(venv / "bin/python"), str(venv / "bin/voxscreen")
        found = run(self.python, "-c", "import voxscreen; print(voxscreen.__file__)", cwd=folder)
        assert Path(found).is_relative_to(packages)
