"""A data manager in another process, behind the same ASGI interface as one in this process."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from urllib.parse import quote

import aiohttp
from starlette.requests import Request
from starlette.types import Receive, Scope, Send
from yarl import URL

from voxscreen.errors import Unavailable

_HOP_HEADERS = {b"date", b"connection", b"transfer-encoding", b"keep-alive"}


class RemoteDataManager:
    def __init__(self, address: str) -> None:
        self._address = address

    @asynccontextmanager
    async def connected(self) -> AsyncIterator[None]:
        async with aiohttp.ClientSession(
            # No limit on connections: each waiting client holds one.
            connector=aiohttp.TCPConnector(limit=0, keepalive_timeout=60),
            timeout=aiohttp.ClientTimeout(sock_connect=3, sock_read=120),
            cookie_jar=aiohttp.DummyCookieJar(),
            auto_decompress=False,
        ) as self._session:
            yield

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        interruptions: list[Exception] = []

        async def body() -> AsyncIterator[bytes]:
            try:
                async for chunk in Request(scope, receive).stream():
                    yield chunk
            except Exception as error:
                # The caller went away or sent too much; aiohttp would report that as a failure of its own.
                interruptions.append(error)
                raise

        query = quote(scope["query_string"], safe="%&=+")
        try:
            async with self._session.request(
                scope["method"],
                URL(f"{self._address}{quote(scope['path'])}?{query}", encoded=True),
                headers=[(name.decode(), _header_text(value)) for name, value in scope["headers"]],
                data=body() if scope["method"] in ("POST", "PUT", "PATCH") else None,
                allow_redirects=False,
            ) as reply:
                headers = [(name.lower(), value) for name, value in reply.raw_headers]
                kept = [header for header in headers if header[0] not in _HOP_HEADERS]
                await send({"type": "http.response.start", "status": reply.status, "headers": kept})
                await _relay(reply, scope, receive, send)
        except (aiohttp.ClientError, TimeoutError) as error:
            if interruptions:
                raise interruptions[0] from None
            raise Unavailable(f"the data manager is unavailable: {type(error).__name__}") from error


async def _relay(reply: aiohttp.ClientResponse, scope: Scope, receive: Receive, send: Send) -> None:
    async for chunk in reply.content.iter_any():
        await send({"type": "http.response.body", "body": chunk, "more_body": True})
        # Sending to a caller who has gone raises nothing, and an abandoned export would run to its end.
        if not reply.content.at_eof() and await Request(scope, receive).is_disconnected():
            return
    await send({"type": "http.response.body"})


def _header_text(value: bytes) -> str:
    return value.decode(errors="backslashreplace")
