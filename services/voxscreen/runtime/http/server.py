"""The HTTP server, and its socket."""

import asyncio
import socket
import sys

import uvicorn
from starlette.types import ASGIApp
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from voxscreen.errors import SettingsError
from voxscreen.runtime.http.deadlines import IDLE_S
from voxscreen.runtime.settings import Settings

# Longer than a proxy keeps an idle connection, so that it never writes to one just closed.
_KEEP_ALIVE_S = 150


class _Connection(HttpToolsProtocol):
    """uvicorn would wait for ever for a request's headers, or for the rest of one that it has answered."""

    _hanging_up: asyncio.TimerHandle | None = None

    def _hang_up_after(self, delay_s: float | None) -> None:
        if self._hanging_up:
            self._hanging_up.cancel()
        if delay_s:
            self._hanging_up = asyncio.get_running_loop().call_later(delay_s, self._abort)

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._abort = transport.abort
        self._hang_up_after(_KEEP_ALIVE_S)

    def on_message_begin(self) -> None:
        super().on_message_begin()
        self._hang_up_after(IDLE_S)

    def on_headers_complete(self) -> None:
        self._hang_up_after(None)
        super().on_headers_complete()

    def on_response_complete(self) -> None:
        self._hang_up_after(_KEEP_ALIVE_S)
        super().on_response_complete()

    def connection_lost(self, exc: Exception | None) -> None:
        self._hang_up_after(None)
        super().connection_lost(exc)


def new_server(app: ASGIApp, settings: Settings) -> uvicorn.Server:
    config = uvicorn.Config(
        app,
        http=_Connection,
        lifespan="off",
        ws="none",
        log_config=None,
        access_log=False,
        server_header=False,
        proxy_headers=bool(settings.trusted_proxies),
        forwarded_allow_ips=[str(network) for network in settings.trusted_proxies],
        timeout_keep_alive=_KEEP_ALIVE_S,
        timeout_graceful_shutdown=5,
    )
    return uvicorn.Server(config)


def listen(host: str, port: int, setting: str) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        raise SettingsError(
            f"cannot listen on {host}:{port} (VOXSCREEN_HOST, VOXSCREEN_{setting}): {error.strerror}"
        ) from None
    if sys.platform == "linux":
        # Closing a connection waits until its buffer has been read. This makes the kernel give up on that.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, round(2000 * IDLE_S))
    return listener
