"""What both HTTP services do alike: problem documents, request ids, logs and limits."""

import logging
import re
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from importlib.metadata import version
from typing import Annotated, Any

from fastapi import Depends, FastAPI, Request
from fastapi.exceptions import RequestValidationError
from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from voxscreen.runtime.context import Context
from voxscreen.runtime.http.deadlines import Exchange
from voxscreen.runtime.http.parameters import refuse_unknown_parameters
from voxscreen.runtime.http.problems import (
    Refusal,
    invalid,
    problem_response,
    unavailable,
)
from voxscreen.runtime.logs import new_request_id, request_id
from voxscreen.runtime.metrics import REQUESTS
from voxscreen.runtime.outages import describe, is_outage

_REQUEST_ID = re.compile(r"[0-9a-f]{32}")


async def _refused(request: Request, error: Exception) -> Response:
    assert isinstance(error, HTTPException)
    return problem_response(error)


async def _invalid(request: Request, error: Exception) -> Response:
    assert isinstance(error, RequestValidationError)
    faults = list(error.errors())
    if any(fault["loc"][0] == "path" for fault in faults):
        return problem_response(Refusal(404, "not_found", "There is no such thing."))
    return problem_response(invalid(faults))


async def _context(request: Request) -> Context:
    context: Context = request.app.state.context
    return context


InContext = Annotated[Context, Depends(_context)]


@dataclass(frozen=True)
class Limits:
    """On one request: the size of its body, what to say of a larger one, and the time to begin the reply."""

    size_bytes: int
    too_large: str
    reply_s: float


def _limited(scope: Scope, receive: Receive, limits: Limits) -> Receive:
    room, refusal = limits.size_bytes, Refusal(413, "too_large", limits.too_large)
    if int(Headers(scope=scope).get("content-length", 0)) > room:
        raise refusal

    async def counted() -> Message:
        nonlocal room
        message = await receive()
        room -= len(message.get("body", b""))
        if room < 0:
            raise refusal
        return message

    return counted


class _Envelope:
    def __init__(
        self, app: ASGIApp, service: str, public: bool, limits_of: Callable[[Scope], Limits]
    ) -> None:
        self._limits_of = limits_of
        self._app, self._service, self._public = app, service, public
        self._log = logging.getLogger(f"voxscreen.{service}")

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        given = "" if self._public else Headers(scope=scope).get("x-request-id", "")
        request = given if _REQUEST_ID.fullmatch(given) else new_request_id()
        request_id.set(request)
        started, status = time.perf_counter(), 0

        async def observed(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                if self._public:
                    message["headers"] = [*message["headers"], (b"x-request-id", request.encode())]
            await send(message)

        async def answer(scope: Scope, receive: Receive, send: Send) -> None:
            try:
                await self._app(scope, _limited(scope, receive, limits), send)
            except ClientDisconnect:
                raise
            except Exception as error:
                if status:
                    raise
                await problem_response(self._explain(error))(scope, receive, send)

        limits = self._limits_of(scope)
        with suppress(ClientDisconnect):
            # The public port holds the deadlines for what lies behind it too.
            await (
                Exchange(scope, receive, observed, limits.reply_s).run(answer)
                if self._public
                else answer(scope, receive, observed)
            )
        if not status:
            return
        REQUESTS.labels(self._service, int(status)).inc()
        # The query may hold a searched name, and an unknown path anything at all.
        path = None if status in (401, 404) else scope["path"]
        milliseconds = round((time.perf_counter() - started) * 1000, 1)
        fields = {"method": scope["method"], "path": path, "status": status, "ms": milliseconds}
        routine = status == 304 or path in ("/healthz", "/readyz")
        self._log.log(logging.DEBUG if routine else logging.INFO, "request", extra={"fields": fields})

    def _explain(self, error: Exception) -> HTTPException:
        if isinstance(error, HTTPException):
            return error
        if is_outage(error):
            self._log.warning("unavailable: %s", describe(error))
            return unavailable()
        self._log.error("request failed", exc_info=error)
        return Refusal(
            500, "internal_error", f"Something went wrong. Quote {request_id.get()} to the operator."
        )


def create_app(
    context: Context, service: str, *, public: bool, gate: Any, limits_of: Callable[[Scope], Limits]
) -> FastAPI:
    """`gate` is middleware that sees each request before its body is read."""
    app = FastAPI(
        title="voxscreen",
        version=version("voxscreen"),
        openapi_url=None,
        redirect_slashes=False,
        dependencies=[Depends(refuse_unknown_parameters)],
        # Or FastAPI would describe its own kind of 422. The gateway's document adds the real errors.
        responses={"default": {"description": "A problem"}},
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.context = context
    app.add_exception_handler(HTTPException, _refused)
    app.add_exception_handler(RequestValidationError, _invalid)
    app.add_middleware(gate)
    app.add_middleware(_Envelope, service=service, public=public, limits_of=limits_of)
    return app
