"""A running voxscreen, started the way an operator would start it."""

import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import httpx
import sqlalchemy as sa

VOXSCREEN = str(Path(sys.executable).with_name("voxscreen"))


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener, socket.create_connection(listener.getsockname()):
        # Closing first leaves the port in TIME_WAIT: nobody else is given it, yet a server can bind it.
        listener.accept()[0].close()
        return listener.getsockname()[1]


def eventually(look, timeout_s=30, every_s=0.05):
    """The first truthy thing that `look` returns."""
    deadline = time.monotonic() + timeout_s
    while not (found := look()):
        assert time.monotonic() < deadline, f"still {found!r} after {timeout_s} s"
        time.sleep(every_s)
    return found


def answers(url):
    with suppress(httpx.TransportError):
        return httpx.get(url, timeout=5, trust_env=False, verify=False).status_code == 200


def environment(**settings):
    """This process's environment with only the given settings, and no way to reach AWS."""
    inherited = {
        name: value for name, value in os.environ.items() if not name.startswith(("VOXSCREEN_", "AWS_"))
    }
    ours = {f"VOXSCREEN_{name.upper()}": str(value) for name, value in settings.items()}
    return inherited | {"AWS_EC2_METADATA_DISABLED": "true"} | ours


class Process:
    """A program in a process group of its own, like a container, with its output in a file."""

    def __init__(self, command, env, log, **options):
        self.command, self.env, self.log, self.options = command, env, log, options
        self.popen = None

    def start(self):
        with self.log.open("ab") as log:
            self.popen = subprocess.Popen(
                self.command, env=self.env, stdout=log, stderr=log, start_new_session=True, **self.options
            )

    def wait_until(self, ready, timeout_s=120):
        def up():
            assert self.popen.poll() is None, self.log.read_text()[-4000:]
            return ready()

        eventually(up, timeout_s)

    def send(self, number):
        with suppress(ProcessLookupError):
            os.killpg(self.popen.pid, number)

    def kill(self):
        self.send(signal.SIGKILL)
        self.popen.wait()

    def stop(self):
        """Returns the exit status."""
        if self.popen is None:
            return None
        if self.popen.returncode is None:
            self.popen.terminate()
            try:
                self.popen.wait(30)
            finally:
                self.kill()
        return self.popen.returncode


class Embedded:
    """`voxscreen serve`. The compose shape offers the same attributes and methods.

    While `release` is set, that earlier release runs in place of today's code.
    """

    shape = "embedded"

    def __init__(self, folder, release=None, **settings):
        folder.mkdir(parents=True, exist_ok=True)
        self.data_dir, self.port = folder / "data", free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.settings = {"data_dir": self.data_dir, "metrics_port": free_port()} | settings
        self.release, self.process = release, Process(None, None, folder / "serve.log")

    @property
    def voxscreen(self):
        return self.release.voxscreen if self.release else VOXSCREEN

    def __enter__(self):
        try:
            self.start()
        except BaseException:
            self.stop()
            raise
        return self

    def __exit__(self, *error):
        self.stop()

    def start(self):
        place = ["--data-dir", str(self.data_dir), "--port", str(self.port)]
        self.process.command = [self.voxscreen, "serve", *place]
        self.process.env = environment(**self.settings)
        self.process.start()
        self.process.wait_until(lambda: answers(f"{self.url}/readyz"))

    def stop(self):
        return self.process.stop()

    def run(self, *arguments, input=None):
        """Runs a `voxscreen` command against this deployment."""
        command, env = [self.voxscreen, *map(str, arguments)], environment(**self.settings)
        return subprocess.run(command, env=env, input=input, capture_output=True, text=True)

    def engine(self):
        return sa.create_engine(f"sqlite:///{self.data_dir}/voxscreen.sqlite", poolclass=sa.NullPool)

    def object_keys(self):
        root = self.data_dir / "objects"
        return {str(path.relative_to(root)) for path in root.rglob("*") if path.is_file()}

    def metrics_urls(self):
        return [f"http://127.0.0.1:{self.settings['metrics_port']}"]

    def logs(self):
        return self.process.log.read_text()
