"""The demo's `voxscreen serve`, as a child process."""

import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import httpx

from voxscreen.demo.folder import DemoFolder
from voxscreen.errors import SettingsError, Unavailable

HOST = "127.0.0.1"
_START_S, _STOP_S = 180, 20


def _require_free(port: int) -> None:
    """Whatever answers on a taken port is not the demo's server, and must be sent nothing."""
    try:
        socket.create_server((HOST, port)).close()
    except OSError as error:
        raise SettingsError(f"Cannot listen on port {port}: {error.strerror}. Give another --port.") from None


def stopped(folder: DemoFolder) -> Unavailable:
    last_line = folder.log.read_text(errors="replace").strip().rpartition("\n")[2]
    return Unavailable(f"The server has stopped. Its log, {folder.log}, ends: {last_line}")


def _wait_until_ready(server: "subprocess.Popen[bytes]", client: httpx.Client, folder: DemoFolder) -> None:
    deadline = time.monotonic() + _START_S
    while time.monotonic() < deadline:
        if server.poll() is not None:
            raise stopped(folder)
        with suppress(httpx.TransportError):
            if client.get("/readyz").is_success:
                return
        time.sleep(0.1)
    raise Unavailable(f"The server was not ready within {_START_S} s. Its log is {folder.log}.")


@contextmanager
def serving(folder: DemoFolder, port: int, client: httpx.Client) -> Iterator["subprocess.Popen[bytes]"]:
    _require_free(port)
    command = [sys.executable, "-m", "voxscreen", "serve", f"--data-dir={folder.path}", f"--port={port}"]
    with folder.log.open("ab") as log:
        server = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
    try:
        _wait_until_ready(server, client, folder)
        yield server
    finally:
        server.terminate()
        with suppress(subprocess.TimeoutExpired, KeyboardInterrupt):
            server.wait(_STOP_S)
        server.kill()
        server.wait()
