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
    """uvicorn would wait for ever for a request's headers."""

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._hang_up = transport.abort
        self._headers_due = asyncio.get_running_loop().call_later(_KEEP_ALIVE_S, self._hang_up)

    def on_message_begin(self) -> None:
        super().on_message_begin()
        self._headers_due.cancel()
        self._headers_due = asyncio.get_running_loop().call_later(IDLE_S, self._hang_up)

    def on_headers_complete(self) -> None:
        self._headers_due.cancel()
        super().on_headers_complete()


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
