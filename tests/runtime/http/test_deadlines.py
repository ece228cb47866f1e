"""A real server with a short patience, and clients that misbehave."""

import asyncio
import socket
import threading
import time
from contextlib import suppress
from types import SimpleNamespace

import httpx
import pytest
from fastapi import Request, Response

from tests.support.deployment import eventually
from voxscreen.runtime.http import deadlines, server
from voxscreen.runtime.http.app import Limits, create_app
from voxscreen.runtime.http.downloads import Download
from voxscreen.runtime.settings import Settings

IDLE_S = 0.5


@pytest.fixture
def served(monkeypatch):
    monkeypatch.setattr(deadlines, "IDLE_S", IDLE_S)
    monkeypatch.setattr(server, "IDLE_S", IDLE_S)
    running = set()

    def gate(app):
        async def counted(scope, receive, send):
            running.add(scope["client"])
            try:
                await app(scope, receive, send)
            finally:
                running.remove(scope["client"])

        return counted

    app = create_app(None, "test", public=True, gate=gate, limits_of=lambda _: Limits(2**20, "", reply_s=1))

    @app.post("/echo")
    async def echo(request: Request, after_s: float = 0):
        body = await request.body()
        await asyncio.sleep(after_s)
        return Response(body)

    @app.get("/large")
    async def large():
        return Response(bytes(64 * 2**20))

    @app.get("/endless")
    def endless():
        def pieces():
            running.add("file")
            try:
                while True:
                    yield bytes(2**20)
            finally:
                running.remove("file")

        return Download(pieces(), "audio/wav", {})

    listener, http = server.listen("127.0.0.1", 0, "PORT"), server.new_server(app, Settings())
    address = listener.getsockname()
    thread = threading.Thread(target=http.run, args=([listener],))
    thread.start()
    eventually(lambda: http.started)
    with httpx.Client(base_url=f"http://127.0.0.1:{address[1]}", trust_env=False, timeout=20) as client:
        yield SimpleNamespace(
            client=client, running=running, connect=lambda: socket.create_connection(address, 20)
        )
    http.should_exit = True
    thread.join()


UPLOAD = b"POST /echo HTTP/1.1\r\nHost: x\r\nContent-Length: 100000\r\n\r\n"


def test_an_upload_that_stalls_gets_408(served):
    with served.connect() as link:
        link.sendall(UPLOAD + bytes(50_000))
        assert link.makefile("rb").read().startswith(b"HTTP/1.1 408")


def test_a_trickle_does_not_keep_an_upload_alive(served):
    with served.connect() as link, pytest.raises(ConnectionError):
        link.sendall(UPLOAD)
        for _ in range(100):
            link.sendall(b"x")
            time.sleep(IDLE_S / 5)


def test_a_slow_upload_is_taken_however_long_it_lasts(served):
    def slowly():
        for _ in range(15):
            time.sleep(IDLE_S / 5)
            yield bytes(1000)

    assert served.client.post("/echo", content=slowly()).content == bytes(15_000)


def test_headers_that_never_end_are_dropped(served):
    with served.connect() as link:
        link.sendall(UPLOAD[:30])
        assert link.recv(1) == b""


def test_a_client_that_was_answered_early_and_goes_silent_is_dropped(served, monkeypatch):
    monkeypatch.setattr(server, "_KEEP_ALIVE_S", IDLE_S)
    with served.connect() as link:
        link.sendall(UPLOAD.replace(b"/echo", b"/absent"))
        assert link.recv(10_000).startswith(b"HTTP/1.1 404")
        link.sendall(bytes(1000))
        with suppress(ConnectionResetError):
            link.makefile("rb").read()


def test_a_dropped_download_lets_go_of_what_it_holds(served):
    with served.connect() as link:
        link.sendall(b"GET /endless HTTP/1.1\r\nHost: x\r\n\r\n")
        eventually(lambda: "file" in served.running)
        eventually(lambda: not served.running, timeout_s=5)


def test_a_download_that_nobody_reads_is_dropped(served):
    with served.connect() as link:
        link.sendall(b"GET /large HTTP/1.1\r\nHost: x\r\n\r\n")
        eventually(lambda: served.running)
        eventually(lambda: not served.running)
    assert len(served.client.get("/large").content) == 64 * 2**20


def test_a_late_reply_becomes_a_503_that_does_not_claim_failure(served):
    reply = served.client.post("/echo?after_s=2")
    assert (reply.status_code, reply.headers["Retry-After"]) == (503, "5")
    assert "may still" in reply.json()["detail"]
