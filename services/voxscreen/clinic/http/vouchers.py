"""How the gateway tells the data manager who is calling."""

from dataclasses import asdict

from starlette.types import Scope

from voxscreen.clinic.callers import Caller
from voxscreen.clinic.http.admission import unauthorised
from voxscreen.runtime.keys import Keyring

VOUCHER_HEADER = "x-voxscreen-caller"
_AUDIENCE = "voxscreen-data-manager"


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
