"""Who is calling. A route's signature says which kinds of caller it admits."""

from dataclasses import asdict, dataclass
from typing import Annotated, Literal

from fastapi import Depends, Request
from fastapi.security import OAuth2PasswordBearer
from starlette.types import Scope

from voxscreen.runtime.http.app import Refusal
from voxscreen.runtime.keys import Keyring

Kind = Literal["admin", "clinician", "phone", "egg", "operator"]
VOUCHER_HEADER = "x-voxscreen-caller"
_AUDIENCE = "voxscreen-data-manager"


@dataclass(frozen=True)
class Caller:
    id: str
    kind: Kind
    patient_id: str | None = None
    login_id: str | None = None


OPERATOR = Caller("command-line", "operator")


def unauthorised(detail: str = "Send a valid access token, from POST /v1/auth/token.") -> Refusal:
    return Refusal(401, "invalid_token", detail, {"WWW-Authenticate": "Bearer"})


def _request_line(scope: Scope) -> str:
    return f"{scope['method']} {scope['path']}"


def vouch(keyring: Keyring, caller: Caller, scope: Scope) -> str:
    """The gateway's word on who made this request. It is good for no other method or path."""
    claims = {"sub": caller.id, "caller": asdict(caller), "request": _request_line(scope)}
    return keyring.sign(claims, audience=_AUDIENCE, lifetime_s=60)


def vouched_for(keyring: Keyring, voucher: str, scope: Scope) -> Caller:
    claims = keyring.verify(voucher, audience=_AUDIENCE)
    if claims is None or claims["request"] != _request_line(scope):
        raise unauthorised("The data manager accepts only what the gateway has signed.")
    return Caller(**claims["caller"])


class _Admitting(OAuth2PasswordBearer):
    """Each service's gate has put the caller in the scope before any route runs."""

    def __init__(self, *kinds: Kind) -> None:
        super().__init__("/v1/auth/token", scheme_name="bearer")
        self._kinds = kinds

    async def __call__(self, request: Request) -> Caller:  # type: ignore[override]
        caller: Caller = request.scope["caller"]
        if caller.kind not in self._kinds:
            raise Refusal(403, "forbidden", f"This is only for: {', '.join(self._kinds)}.")
        return caller


Admin = Annotated[Caller, Depends(_Admitting("admin"))]
Clinician = Annotated[Caller, Depends(_Admitting("clinician"))]
User = Annotated[Caller, Depends(_Admitting("admin", "clinician"))]
Device = Annotated[Caller, Depends(_Admitting("phone", "egg"))]
Phone = Annotated[Caller, Depends(_Admitting("phone"))]
