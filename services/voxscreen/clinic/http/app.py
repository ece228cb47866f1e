"""An HTTP service of the clinic: the status that each of its errors gets, and the limits on a request."""

import re
from dataclasses import replace
from typing import Any

from fastapi import FastAPI, Request, Response
from starlette.concurrency import run_in_threadpool
from starlette.types import Scope

from voxscreen.clinic.errors import ClinicError, Conflict, Gone, Invalid, NotFound, TooLarge
from voxscreen.clinic.http.refusals import note_refusal
from voxscreen.results.measures import MAX_BYTES
from voxscreen.runtime.context import Context
from voxscreen.runtime.http.app import Limits, create_app
from voxscreen.runtime.http.problems import Refusal, problem_response

TOO_LARGE = f"The file is too large: the limit is {MAX_BYTES // 2**20} MB. Send a shorter recording."
_TOO_MUCH = f"The upload is too large: the limit is {MAX_BYTES // 2**20} MB a file, and twice that in all."
LONGEST_WAIT_S = 60
_ORDINARY = Limits(128 * 1024, "The request is too large.", reply_s=20)
_WAITING = replace(_ORDINARY, reply_s=_ORDINARY.reply_s + LONGEST_WAIT_S)
# A large file may wait its turn to be decoded.
_UPLOAD = Limits(2 * MAX_BYTES + _ORDINARY.size_bytes, _TOO_MUCH, reply_s=80)
# A large caseload is handed over, and a long history erased, in many short transactions.
_BULK = replace(_ORDINARY, reply_s=300)
_BULK_REQUEST = re.compile(r"POST /v1/users/[^/]+/deactivate|DELETE /v1/patients/[^/]+")
_STATUSES = {NotFound: 404, Conflict: 409, Gone: 410, TooLarge: 413, Invalid: 422}


def is_upload(scope: Scope) -> bool:
    return bool(scope["method"] == "POST" and scope["path"].endswith("/recordings"))


def _limits_of(scope: Scope) -> Limits:
    if _BULK_REQUEST.fullmatch(f"{scope['method']} {scope['path']}"):
        return _BULK
    return _UPLOAD if is_upload(scope) else _WAITING if b"wait=" in scope["query_string"] else _ORDINARY


async def _note_refusal(request: Request, *, forbidden: bool) -> None:
    if caller := request.scope.get("caller"):
        database, reading = request.app.state.context.database, request.method == "GET"
        await run_in_threadpool(
            note_refusal, database, caller, request.path_params, reading=reading, forbidden=forbidden
        )


async def _not_admitted(request: Request, error: Exception) -> Response:
    assert isinstance(error, Refusal)
    if error.members["code"] in ("forbidden", "insufficient_scope"):
        await _note_refusal(request, forbidden=True)
    return problem_response(error)


async def _refused(request: Request, error: Exception) -> Response:
    assert isinstance(error, ClinicError)
    if isinstance(error, NotFound):
        await _note_refusal(request, forbidden=False)
    return problem_response(Refusal(_STATUSES[type(error)], error.code, str(error), None, **error.members))


def clinic_app(context: Context, service: str, *, public: bool, gate: Any) -> FastAPI:
    app = create_app(context, service, public=public, gate=gate, limits_of=_limits_of)
    app.add_exception_handler(ClinicError, _refused)
    app.add_exception_handler(Refusal, _not_admitted)
    return app
