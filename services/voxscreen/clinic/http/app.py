"""An HTTP service of the clinic: the status that each of its errors gets, and how large a request may be."""

from typing import Any

from fastapi import FastAPI, Request, Response
from starlette.types import Scope

from voxscreen.clinic.errors import ClinicError, Conflict, Gone, Invalid, NotFound, TooLarge
from voxscreen.results.measures import MAX_BYTES
from voxscreen.runtime.context import Context
from voxscreen.runtime.http.app import BodyLimit, create_app
from voxscreen.runtime.http.problems import Refusal, problem_response

TOO_LARGE = f"The file is too large: the limit is {MAX_BYTES // 2**20} MB. Send a shorter recording."
_ORDINARY = BodyLimit(128 * 1024, "The request is too large.")
_UPLOAD = BodyLimit(2 * MAX_BYTES + _ORDINARY.size_bytes, TOO_LARGE)
_STATUSES = {NotFound: 404, Conflict: 409, Gone: 410, TooLarge: 413, Invalid: 422}


def is_upload(scope: Scope) -> bool:
    return bool(scope["method"] == "POST" and scope["path"].endswith("/recordings"))


async def _refused(request: Request, error: Exception) -> Response:
    assert isinstance(error, ClinicError)
    return problem_response(Refusal(_STATUSES[type(error)], error.code, str(error), None, **error.members))


def clinic_app(context: Context, service: str, *, public: bool, gate: Any) -> FastAPI:
    app = create_app(
        context,
        service,
        public=public,
        gate=gate,
        body_limit=lambda scope: _UPLOAD if is_upload(scope) else _ORDINARY,
    )
    app.add_exception_handler(ClinicError, _refused)
    return app
