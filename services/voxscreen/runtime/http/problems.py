"""Errors as RFC 9457 problem documents."""

import re
from collections.abc import Mapping
from http import HTTPStatus
from typing import Any

from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse, Response

PROBLEM_JSON = "application/problem+json"

_ABOUT_A_FIELD = re.compile(r"([a-z_][\w.]*): (.+)", re.DOTALL)
_BLANK, _CHOOSE = "Fill this in.", "Choose one of those offered."
_IN_PLAIN_WORDS = {
    "missing": _BLANK,
    "literal_error": _CHOOSE,
    "enum": _CHOOSE,
    "string_too_short": "Use at least {min_length} characters.",
    "string_too_long": "This is too long. Use at most {max_length} characters.",
    "too_short": "This is too short. It needs at least {min_length}.",
    "too_long": "This is too long. It can have at most {max_length}.",
    "string_pattern_mismatch": "This is not in the expected form. Check it for a slip.",
    "greater_than_equal": "Must be {ge} or more.",
    "less_than_equal": "Must be {le} or less.",
    **dict.fromkeys(("int_parsing", "int_type", "int_from_float"), "Must be a whole number."),
    **dict.fromkeys(("float_parsing", "float_type", "finite_number"), "Must be a number."),
}


class Fault(BaseModel):
    field: str = Field(description="The field or parameter, with dots between the levels of a nested one")
    message: str = Field(description="What is wrong, worded to be shown beside that field")


class ProblemDocument(BaseModel):
    """An error, as in RFC 9457. `code` is stable for programs; `detail` is for people."""

    type: str = Field(default="about:blank", description="Always `about:blank`")
    title: str = Field(description="The status's name")
    status: int = Field(description="The HTTP status")
    detail: str = Field(description="What went wrong and what to do, for people. Its words may change")
    code: str = Field(description="For programs. Each reply lists those that it can have")
    error: str = Field(default="", description="Where a token is refused, OAuth2's name for the cause")
    errors: list[Fault] = Field(default_factory=list, description="The fields that are at fault, if any are")


def _fault(field: str, cause: str) -> dict[str, str]:
    message = cause[:1].upper() + cause[1:].removesuffix(".") + "."
    return {"field": field, "message": f"This {cause}." if cause.startswith(("is ", "has ")) else message}


class Refusal(HTTPException):
    """It is about one field if it is given `field=`, or if its detail starts with a name and a colon."""

    def __init__(
        self, status: int, code: str, detail: str, headers: Mapping[str, str] | None = None, **more: object
    ) -> None:
        super().__init__(status, detail, headers)
        if field := more.pop("field", None):
            more["errors"] = [_fault(str(field), detail)]
        elif about := _ABOUT_A_FIELD.fullmatch(detail):
            more.setdefault("errors", [_fault(*about.groups())])
        self.members = {"code": code, **more}


def unavailable() -> Refusal:
    detail = "The service cannot do this just now. Try again shortly."
    return Refusal(503, "unavailable", detail, {"Retry-After": "2"})


def problem_response(error: HTTPException) -> Response:
    status = HTTPStatus(error.status_code)
    document = {"type": "about:blank", "title": status.phrase, "status": status, "detail": error.detail}
    members = error.members if isinstance(error, Refusal) else {"code": status.name.lower()}
    return JSONResponse(document | members, status, error.headers, PROBLEM_JSON)


def _in_plain_words(fault: Any, cause: str) -> str:
    limits = fault.get("ctx", {})
    if fault["type"] == "string_too_short" and limits["min_length"] == 1:
        return _BLANK
    if words := _IN_PLAIN_WORDS.get(fault["type"]):
        return words.format_map(limits)
    return cause.replace("Input should", "Must")


def invalid(faults: list[Any]) -> Refusal:
    """Names each bad field and why, without quoting its value, which may be a password."""
    causes, errors = [], []
    for fault in faults:
        field = ".".join(str(part) for part in fault["loc"] if part not in ("body", "query", "header"))
        unreadable = fault["type"] == "string_pattern_mismatch"
        cause = "is not in the expected form" if unreadable else fault["msg"].removeprefix("Value error, ")
        if fault["type"] == "extra_forbidden":
            cause = "is not a field here"
        field, cause = (text.encode(errors="replace").decode() for text in (field, cause))
        causes.append(f"{field or 'body'}: {cause}")
        errors.append(_fault(field, _in_plain_words(fault, cause)))
    return Refusal(422, "invalid", "; ".join(causes), errors=errors)
