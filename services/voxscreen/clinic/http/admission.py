"""A route's signature says which kinds of caller it admits."""

from typing import Annotated

from fastapi import Depends, Request
from fastapi.security import OAuth2PasswordBearer

from voxscreen.clinic.callers import Caller, Kind
from voxscreen.runtime.http.problems import Refusal


def unauthorised(detail: str = "Send a valid access token, from POST /v1/auth/token.") -> Refusal:
    return Refusal(401, "invalid_token", detail, {"WWW-Authenticate": "Bearer"})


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
