"""Checks every token before a request's body is read, and passes on what is the data manager's."""

import re

from limits import RateLimitItemPerMinute
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Receive, Scope, Send

from voxscreen.clinic.callers import VOUCHER_HEADER, Caller, unauthorised, vouch
from voxscreen.gateway.auth.tokens import identify
from voxscreen.gateway.state import Gateway
from voxscreen.runtime.http.app import Refusal, is_upload
from voxscreen.runtime.logs import request_id

_NEEDS_NO_TOKEN = {"/v1/auth/token", "/v1/auth/password-reset", "/v1/devices/pair"}
_WHILE_ENROLLING = re.compile(r"/v1/(account(/second-factor.*)?|auth/logout)")
_OWN_PATHS = re.compile(
    r"/v1/((auth|account|users|clinicians|devices|webhooks)(/.*)?|patients/[^/]+/devices)"
)
_PASSED_ON = {b"content-type", b"content-length", b"idempotency-key", b"if-none-match"}
# One clinician may be uploading for a whole clinic.
_CLINIC_FACTOR = 10


class Gate:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        gateway: Gateway = scope["app"].state.gateway
        path = scope["path"]
        if path.startswith("/v1/") and path not in _NEEDS_NO_TOKEN:
            scope["caller"] = caller = await _admit(gateway, scope)
            if not _OWN_PATHS.fullmatch(path):
                return await gateway.data_manager(_vouched(gateway, caller, scope), receive, send)
        return await self._app(scope, receive, send)


async def _admit(gateway: Gateway, scope: Scope) -> Caller:
    scheme, _, token = Headers(scope=scope).get("authorization", "").partition(" ")
    if scheme.lower() != "bearer":
        raise unauthorised()
    caller, must_enrol = await run_in_threadpool(identify, gateway, token.strip())
    if must_enrol and not _WHILE_ENROLLING.fullmatch(scope["path"]):
        raise Refusal(403, "enrol_second_factor", "This clinic requires a second factor. Enrol one first.")
    if is_upload(scope):
        allowed = gateway.context.settings.uploads_per_minute * (1 if caller.patient_id else _CLINIC_FACTOR)
        gateway.throttle.spend(RateLimitItemPerMinute(allowed), "upload", caller.id)
    return caller


def _vouched(gateway: Gateway, caller: Caller, scope: Scope) -> Scope:
    """The request as the data manager gets it: the caller's own token goes no further."""
    headers = [(name, value) for name, value in scope["headers"] if name in _PASSED_ON]
    headers.append((VOUCHER_HEADER.encode(), vouch(gateway.gateway_keys, caller, scope).encode()))
    headers.append((b"x-request-id", request_id.get().encode()))
    kept = ("type", "asgi", "http_version", "method", "scheme", "path", "query_string", "server")
    return {name: scope[name] for name in kept} | {"headers": headers}
