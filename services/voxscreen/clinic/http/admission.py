"""A route's signature says which kinds of caller it admits, and by which scope a service client."""

from typing import Annotated, Any

from fastapi import Request, Security
from fastapi.security import OAuth2PasswordBearer, SecurityScopes

from voxscreen.clinic.callers import SCOPES, Caller, Kind, Scope
from voxscreen.runtime.http.problems import Refusal

TOKEN_PATH = "/v1/auth/token"


def unauthorised(detail: str = "Send a valid access token, from POST /v1/auth/token.") -> Refusal:
    return Refusal(401, "invalid_token", detail, {"WWW-Authenticate": "Bearer"})


class _Admission(OAuth2PasswordBearer):
    """Each service's gate has put the caller in the request before any route runs."""

    async def __call__(self, request: Request, admitted: SecurityScopes) -> Caller:  # type: ignore[override]
        caller: Caller = request.scope["caller"]
        if {caller.kind, *caller.scopes}.intersection(admitted.scopes):
            return caller
        scope = next((name for name in admitted.scopes if name in SCOPES), None)
        if scope and caller.kind == "service_client":
            challenge = {"WWW-Authenticate": f'Bearer error="insufficient_scope", scope="{scope}"'}
            raise Refusal(403, "insufficient_scope", f"This needs a token with the scope {scope}.", challenge)
        kinds = ("service_client" if name == scope else name for name in admitted.scopes)
        raise Refusal(403, "forbidden", f"This is only for: {', '.join(kinds)}.")


_ADMISSION = _Admission(TOKEN_PATH, scheme_name="bearer")


def _admitting(*any_of: Kind | Scope) -> Any:
    return Security(_ADMISSION, scopes=any_of)


Admin = Annotated[Caller, _admitting("admin")]
Clinician = Annotated[Caller, _admitting("clinician")]
User = Annotated[Caller, _admitting("admin", "clinician")]
Device = Annotated[Caller, _admitting("phone", "egg")]
Phone = Annotated[Caller, _admitting("phone")]
PatientReader = Annotated[Caller, _admitting("clinician", "patients:read")]
Enroller = Annotated[Caller, _admitting("clinician", "patients:enrol")]
UserOrEnroller = Annotated[Caller, _admitting("admin", "clinician", "patients:enrol")]
ReportReader = Annotated[Caller, _admitting("clinician", "reports:read")]
ChangeReader = Annotated[Caller, _admitting("changes:read")]
