"""A mail server and a webhook's other end on loopback, which do as a test tells them."""

# aiosmtpd chooses the names of the hooks.
# ruff: noqa: N802

import asyncio
import json
import threading
import time
from contextlib import contextmanager, suppress
from email import message_from_bytes, policy
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

from aiosmtpd.controller import Controller

from tests.support.deployment import free_port

HANG, TRICKLE, HANG_UP = "hang", "trickle", "hang up"


class _Call(BaseHTTPRequestHandler):
    def do_POST(self):
        server, body = self.server, self.rfile.read(int(self.headers["content-length"]))
        call = SimpleNamespace(path=self.path, headers=dict(self.headers), body=body, at=time.monotonic())
        call.payload = None if self.headers["content-encoding"] else json.loads(body)
        server.calls.append(call)
        reply = server.replies.pop(0) if server.replies else server.then
        with suppress(OSError):
            while reply in (HANG, TRICKLE) and not server.released.wait(0.05):
                if reply == TRICKLE:
                    self.wfile.write(b"HTTP/1.1 102 Processing\r\n\r\n")
            reply = 204 if reply in (HANG, TRICKLE) else reply
            status, headers = reply if isinstance(reply, tuple) else (reply, {})
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()

    def log_message(self, *_):
        pass


class _Server(ThreadingHTTPServer):
    request_queue_size = 64


@contextmanager
def webhook_receiver(then=204):
    """Gives the `replies`, and `then` after them: a status, one with headers, HANG or TRICKLE."""
    with _Server(("127.0.0.1", 0), _Call) as server:
        server.calls, server.replies, server.then, server.released = [], [], then, threading.Event()
        server.url = f"http://127.0.0.1:{server.server_port}/hook"
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield server
        finally:
            server.released.set()
            server.shutdown()


class _Script:
    """`replies` maps a command to a list of its next answers: a reply, a delay in seconds, or HANG_UP."""

    def __init__(self):
        self.replies, self.mails = {}, []

    async def _answer(self, server, command, usual):
        reply = self.replies[command].pop(0) if self.replies.get(command) else usual
        if reply == HANG_UP:
            server.transport.abort()
        elif isinstance(reply, str):
            return reply
        else:
            await asyncio.sleep(reply)
        return usual

    async def handle_MAIL(self, server, session, envelope, address, options):
        envelope.mail_from = address
        return await self._answer(server, "MAIL", "250 OK")

    async def handle_RCPT(self, server, session, envelope, address, options):
        envelope.rcpt_tos.append(address)
        return await self._answer(server, "RCPT", "250 OK")

    async def handle_DATA(self, server, session, envelope):
        self.mails.append(message_from_bytes(envelope.content, policy=policy.SMTPUTF8))
        return await self._answer(server, "DATA", "250 OK")

    async def handle_QUIT(self, server, session, envelope):
        return await self._answer(server, "QUIT", "221 Bye")


@contextmanager
def mail_server(port=None, **options):
    """`mails` has every message that it read, whatever it then answered. `settings` send to it."""
    script, port = _Script(), port or free_port()
    script.settings = {
        "smtp_host": "127.0.0.1",
        "smtp_port": port,
        "smtp_security": "none",
        "mail_from": "voxscreen@clinic.example",
    }
    controller = Controller(script, "127.0.0.1", port, server_hostname="mail.test", **options)
    controller.start()
    try:
        yield script
    finally:
        controller.stop()
