"""Nobody waits for ever: neither a client for its reply, nor the server for a client."""

import asyncio
import time

from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from voxscreen.runtime.http.problems import Refusal, problem_response

IDLE_S = 30.0
# Slower than the weakest mobile signal, but it ends a request that is only being kept alive.
_SLOWEST_BYTES_PER_S = 500
_PIECE_BYTES = 256 * 1024
_CLOSE = {"Connection": "close"}


class Exchange:
    """One request and its reply. `patience_s` runs from the last that the client sent."""

    def __init__(self, scope: Scope, receive: Receive, send: Send, patience_s: float) -> None:
        self._scope, self._receive, self._send, self._patience_s = scope, receive, send, patience_s
        self._credit_s = IDLE_S
        self._more_body = True
        self._replying = False
        self._timer: asyncio.TimerHandle | None = None
        self._apology: asyncio.Task[None] | None = None

    async def run(self, app: ASGIApp) -> None:
        """A late `app` is left to finish unheard, since its thread cannot be stopped."""
        self._start_timer()
        try:
            await app(self._scope, self._receiving, self._sending)
        finally:
            self._stop_timer()
            if self._apology:
                await self._apology

    def _start_timer(self) -> None:
        if not self._replying:
            self._timer = asyncio.get_running_loop().call_later(self._patience_s, self._apologise)

    def _stop_timer(self) -> None:
        if self._timer:
            self._timer.cancel()

    def _apologise(self) -> None:
        detail = "The service did not answer in time, and may still do what was asked. Try again shortly."
        reply = problem_response(Refusal(503, "unavailable", detail, _CLOSE | {"Retry-After": "5"}))
        self._replying = True
        self._apology = asyncio.create_task(reply(self._scope, self._receive, self._send))

    async def _receiving(self) -> Message:
        if not self._more_body:
            return await self._receive()
        self._stop_timer()
        started = time.monotonic()
        try:
            async with asyncio.timeout(self._credit_s):
                message = await self._receive()
        except TimeoutError:
            raise Refusal(408, "stalled", "The request stopped arriving. Send it again.", _CLOSE) from None
        finally:
            self._start_timer()
        earned_s = len(message.get("body", b"")) / _SLOWEST_BYTES_PER_S
        self._credit_s = min(self._credit_s - (time.monotonic() - started) + earned_s, IDLE_S)
        self._more_body = message.get("more_body", False)
        return message

    async def _sending(self, message: Message) -> None:
        if self._apology:
            raise ClientDisconnect
        self._replying = True
        self._stop_timer()
        body = message.get("body", b"")
        # In pieces, since the server would buffer any one message whole for a client that reads nothing.
        for start in range(0, len(body) or 1, _PIECE_BYTES):
            piece = message
            if len(body) > _PIECE_BYTES:
                end = start + _PIECE_BYTES
                piece = {
                    **message,
                    "body": body[start:end],
                    "more_body": end < len(body) or message.get("more_body", False),
                }
            try:
                async with asyncio.timeout(IDLE_S):
                    await self._send(piece)
            except TimeoutError:
                raise ClientDisconnect from None
