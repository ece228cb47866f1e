"""Errors as RFC 9457 problem documents."""

from collections.abc import Mapping
from http import HTTPStatus
from typing import Any

from pydantic import BaseModel
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse, Response

PROBLEM_JSON = "application/problem+json"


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


def unavailable() -> Refusal:
    detail = "The service cannot do this just now. Try again shortly."
    return Refusal(503, "unavailable", detail, {"Retry-After": "2"})


def problem_response(error: HTTPException) -> Response:
    status = HTTPStatus(error.status_code)
    document = {"type": "about:blank", "title": status.phrase, "status": status, "detail": error.detail}
    members = error.members if isinstance(error, Refusal) else {"code": status.name.lower()}
    return JSONResponse(document | members, status, error.headers, PROBLEM_JSON)


def invalid(faults: list[Any]) -> Refusal:
    """Names each bad field and why, without quoting its value, which may be a password."""
    causes = []
    for fault in faults:
        field = ".".join(str(part) for part in fault["loc"] if part not in ("body", "query", "header"))
        unreadable = fault["type"] == "string_pattern_mismatch"
        cause = "is not in the expected form" if unreadable else fault["msg"].removeprefix("Value error, ")
        if fault["type"] == "extra_forbidden":
            cause = "is not a field here"
        causes.append(f"{field or 'body'}: {cause}")
    return Refusal(422, "invalid", "; ".join(causes).encode(errors="replace").decode())
