"""docker-compose.yml as Compose itself reads it, and its containers turned into local commands."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.support.deployment import environment, free_port

ROOT = Path(__file__).resolve().parents[2]
SERVICES = ("gateway", "data-manager", "signal-worker", "ml-worker", "notifier")
_LISTENING = ("VOXSCREEN_PORT", "VOXSCREEN_METRICS_PORT", "HTTP_PORT", "HTTPS_PORT")
_PRIVATE_RANGES = "10.0.0.0/8,172.16.0.0/12,192.168.0.0/16"


def unavailable(reason):
    """A developer may lack a server. CI may not."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def program(name):
    found = shutil.which(name, path=os.pathsep.join([str(ROOT / ".servers/bin"), os.environ["PATH"]]))
    if found is None:
        unavailable(f"needs {name}, on PATH or in .servers/bin: run `make servers`")
    return str(Path(found).parent.resolve() / name)


def read_compose(*overrides, root=ROOT, **settings):
    """The file with these VOXSCREEN_* settings filled in, every profile on, and nobody's .env."""
    files = [f"--file={file}" for file in (root / "docker-compose.yml", *overrides)]
    command = [program("docker-compose"), *files, f"--env-file={os.devnull}", "--profile=*"]
    read = subprocess.run(
        [*command, "config", "--format=json"], env=environment(**settings), capture_output=True, text=True
    )
    assert read.returncode == 0 and not read.stderr, read.stderr
    # Compose prints a file that could be read again, with each dollar sign doubled.
    return json.loads(read.stdout.replace("$$", "$"))


class Loopback:
    """Gives each container's ports a port on loopback, and each named volume a folder."""

    def __init__(self, folder):
        self.folder, self.ports = folder, {}

    def port(self, container, number):
        while (container, int(number)) not in self.ports:
            if (port := free_port()) not in self.ports.values():
                self.ports[container, int(number)] = port
        return self.ports[container, int(number)]

    def volume(self, name):
        (path := self.folder / name).mkdir(parents=True, exist_ok=True)
        return path

    def mounts(self, container, service):
        """Where each of the container's mounted paths is on this machine."""
        places = {
            mount["target"]: self.volume(mount["source"]) if mount["type"] == "volume" else mount["source"]
            for mount in service.get("volumes", ())
        }
        # The services keep the real /tmp, where a test's own files are, such as a model.
        scratch = [entry.partition(":")[0] for entry in service.get("tmpfs", ()) if container == "minio"]
        return places | {path: self.volume(f"{container}-tmpfs") for path in scratch}

    def text(self, container, service, text):
        """Only what the container mounts is mapped, so a missing mount fails here as it would there."""
        hosts = "|".join((*SERVICES, "postgres", "minio", "mailpit", r"0\.0\.0\.0"))
        text = re.sub(
            rf"(?<![\w-])({hosts}):(\d+)",
            lambda at: f"127.0.0.1:{self.port(container if at[1] == '0.0.0.0' else at[1], at[2])}",
            text,
        )
        if mounts := self.mounts(container, service):
            paths = "|".join(map(re.escape, mounts))
            text = re.sub(rf"(?<!\S)({paths})(?=/|\s|$)", lambda at: str(mounts[at[1]]), text)
        return text

    def command(self, container, service):
        return [self.text(container, service, word) for word in service["command"]]

    def environment(self, container, service):
        given = {name: value for name, value in service.get("environment", {}).items() if value is not None}
        mapped = {name: self.text(container, service, value) for name, value in given.items()}
        mapped |= {name: str(self.port(container, given[name])) for name in _LISTENING if name in given}
        if given.get("VOXSCREEN_HOST") == "0.0.0.0":
            mapped["VOXSCREEN_HOST"] = "127.0.0.1"
        if given.get("VOXSCREEN_SMTP_HOST") == "mailpit":
            mapped["VOXSCREEN_SMTP_HOST"] = "127.0.0.1"
            if port := given.get("VOXSCREEN_SMTP_PORT"):
                mapped["VOXSCREEN_SMTP_PORT"] = str(self.port("mailpit", port))
        if given.get("VOXSCREEN_TRUSTED_PROXIES") == _PRIVATE_RANGES:
            mapped["VOXSCREEN_TRUSTED_PROXIES"] = "127.0.0.1"
        if url := given.get("VOXSCREEN_PUBLIC_URL"):
            mapped["VOXSCREEN_PUBLIC_URL"] = url.replace("http://localhost:", "http://127.0.0.1:")
        return mapped
