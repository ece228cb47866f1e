"""Checks every token before a request's body is read."""

import re
import time

from limits import RateLimitItemPerMinute
from limits.storage import MemoryStorage
from limits.strategies import MovingWindowRateLimiter
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Receive, Scope, Send

from voxscreen.clinic.callers import Caller
from voxscreen.clinic.http.admission import unauthorised
from voxscreen.clinic.http.app import is_upload
from voxscreen.gateway.auth.throttles import too_many
from voxscreen.gateway.auth.tokens import identify
from voxscreen.gateway.state import Gateway
from voxscreen.runtime.http.problems import Refusal

_NEEDS_NO_TOKEN = {
    "/v1/auth/token",
    "/v1/auth/methods",
    "/v1/auth/password-reset",
    "/v1/auth/password-reset/check",
    "/v1/auth/sign-on/start",
    "/v1/auth/sign-on/finish",
    "/v1/auth/sign-on/second-factor",
    "/v1/devices/pair",
    "/v1/devices/remember",
    "/v1/devices/recall",
}
_WHILE_ENROLLING = re.compile(r"/v1/(account(/second-factor.*)?|auth/logout)")
# One clinician may be uploading for a whole clinic.
_CLINIC_FACTOR = 10


class Gate:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        # In memory, since a row for each upload would cost more than it guards.
        self._uploads = MovingWindowRateLimiter(MemoryStorage())

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["path"].startswith("/v1/") and scope["path"] not in _NEEDS_NO_TOKEN:
            gateway: Gateway = scope["app"].state.gateway
            scope["caller"] = caller = await _admit(gateway, scope)
            if is_upload(scope):
                self._count(caller, "uploads", gateway.context.settings.uploads_per_minute)
            # Counted apart, so that a backlog of recordings cannot hold up a warning sign.
            elif scope["path"] == "/v1/me/answers":
                self._count(caller, "answers", gateway.context.settings.uploads_per_minute)
        await self._app(scope, receive, send)

    def _count(self, caller: Caller, what: str, per_minute: int) -> None:
        limit = RateLimitItemPerMinute(per_minute * (1 if caller.patient_id else _CLINIC_FACTOR))
        if not self._uploads.hit(limit, caller.id, what):
            raise too_many(
                limit, self._uploads.get_window_stats(limit, caller.id, what).reset_time - time.time()
            )


async def _admit(gateway: Gateway, scope: Scope) -> Caller:
    scheme, _, token = Headers(scope=scope).get("authorization", "").partition(" ")
    if scheme.lower() != "bearer":
        raise unauthorised()
    caller, must_enrol = await run_in_threadpool(identify, gateway, token.strip())
    if must_enrol and not _WHILE_ENROLLING.fullmatch(scope["path"]):
        raise Refusal(403, "enrol_second_factor", "This clinic requires a second factor. Enrol one first.")
    return caller
