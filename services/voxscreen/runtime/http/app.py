"""What both HTTP services do alike: problem documents, request ids, logs and limits on size."""

import logging
import re
import time
from collections.abc import Mapping
from http import HTTPStatus
from importlib.metadata import version
from typing import Annotated, Any

from fastapi import Depends, FastAPI, Request
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel
from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from voxscreen.results.measures import MAX_BYTES
from voxscreen.runtime.context import Context
from voxscreen.runtime.logs import new_request_id, request_id
from voxscreen.runtime.metrics import REQUESTS
from voxscreen.runtime.outages import describe, is_outage

PROBLEM_JSON = "application/problem+json"
TOO_LARGE = f"The file is too large: the limit is {MAX_BYTES // 2**20} MB. Send a shorter recording."
_BODY_BYTES = 128 * 1024
_UPLOAD_BYTES = 2 * MAX_BYTES + _BODY_BYTES
_REQUEST_ID = re.compile(r"[0-9a-f]{32}")


class ProblemDocument(BaseModel):
    """An error, as in RFC 9457. `code` is stable for programs; `detail` is for people."""

    type: str = "about:blank"
    title: str
    status: int
    detail: str
    code: str


class Refusal(HTTPException):
    def __init__(
        self, status: int, code: str, detail: str, headers: Mapping[str, str] | None = None, **more: object
    ) -> None:
        super().__init__(status, detail, headers)
        self.members = {"code": code, **more}


def not_found(what: str) -> Refusal:
    """The same reply whether the thing does not exist or is somebody else's."""
    return Refusal(404, "not_found", f"There is no such {what}.")


def unavailable() -> Refusal:
    detail = "The service cannot do this just now. Try again shortly."
    return Refusal(503, "unavailable", detail, {"Retry-After": "2"})


def is_upload(scope: Scope) -> bool:
    return bool(scope["method"] == "POST" and scope["path"].endswith("/recordings"))


def _problem(error: HTTPException) -> Response:
    status = HTTPStatus(error.status_code)
    document = {"type": "about:blank", "title": status.phrase, "status": status, "detail": error.detail}
    members = error.members if isinstance(error, Refusal) else {"code": status.name.lower()}
    return JSONResponse(document | members, status, error.headers, PROBLEM_JSON)


async def _refused(request: Request, error: Exception) -> Response:
    assert isinstance(error, HTTPException)
    return _problem(error)


def invalid(faults: list[Any]) -> Refusal:
    """Names each bad field and why, without quoting its value, which may be a password."""
    causes = []
    for fault in faults:
        field = ".".join(str(part) for part in fault["loc"] if part not in ("body", "query", "header"))
        unreadable = fault["type"] == "string_pattern_mismatch"
        cause = "is not in the expected form" if unreadable else fault["msg"].removeprefix("Value error, ")
        causes.append(f"{field or 'body'}: {cause}")
    return Refusal(422, "invalid", "; ".join(causes).encode(errors="replace").decode())


async def _invalid(request: Request, error: Exception) -> Response:
    assert isinstance(error, RequestValidationError)
    faults = list(error.errors())
    return _problem(not_found("thing") if any(f["loc"][0] == "path" for f in faults) else invalid(faults))


async def _context(request: Request) -> Context:
    context: Context = request.app.state.context
    return context


InContext = Annotated[Context, Depends(_context)]


def _limited(scope: Scope, receive: Receive) -> Receive:
    upload = is_upload(scope)
    room = _UPLOAD_BYTES if upload else _BODY_BYTES
    refusal = Refusal(413, "too_large", TOO_LARGE if upload else "The request is too large.")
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
    def __init__(self, app: ASGIApp, service: str, public: bool) -> None:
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

        try:
            await self._app(scope, _limited(scope, receive), observed)
        except ClientDisconnect:
            return
        except Exception as error:
            if status:
                raise
            await _problem(self._explain(error))(scope, receive, observed)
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


def create_app(context: Context, service: str, *, public: bool, gate: Any = None) -> FastAPI:
    """`gate` is middleware that sees each request before its body is read."""
    problem = {
        "description": "A problem",
        "content": {PROBLEM_JSON: {"schema": ProblemDocument.model_json_schema()}},
    }
    app = FastAPI(
        title="voxscreen",
        version=version("voxscreen"),
        openapi_url=None,
        redirect_slashes=False,
        responses={"4XX": problem, "5XX": problem},
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.context = context
    app.add_exception_handler(HTTPException, _refused)
    app.add_exception_handler(RequestValidationError, _invalid)
    if gate:
        app.add_middleware(gate)
    app.add_middleware(_Envelope, service=service, public=public)
    return app
