"""A security scheme for each kind of caller, so that a route's entry says exactly who may call it."""

from typing import Any

from voxscreen.clinic.callers import SCOPES
from voxscreen.clinic.http.admission import TOKEN_PATH

_LOGIN = {"password": {"tokenUrl": TOKEN_PATH, "refreshUrl": TOKEN_PATH, "scopes": {}}}
_PAIRED = {"clientCredentials": {"tokenUrl": TOKEN_PATH, "scopes": {}}}
_SCOPED = {"clientCredentials": {"tokenUrl": TOKEN_PATH, "scopes": SCOPES}}
_CALLERS: dict[str, tuple[object, str]] = {
    "admin": (_LOGIN, "A user who manages accounts and webhooks, and sees nothing clinical"),
    "clinician": (_LOGIN, "A user who sees the patients whose care team they are in. Any other is a 404"),
    "phone": (_PAIRED, "One patient's phone, with the credentials from `POST /v1/devices/pair`"),
    "egg": (_PAIRED, "One patient's EGG machine, with the credentials from `POST /v1/devices/pair`"),
    "service_client": (_SCOPED, "A program from `voxscreen clients add`. Its scopes hold for every patient"),
}
SCHEMES = {
    kind: {"type": "oauth2", "description": description, "flows": flows}
    for kind, (flows, description) in _CALLERS.items()
}
SCHEMES["HTTPBasic"] = {"type": "http", "scheme": "basic", "description": "`client_id` and `client_secret`"}


def alternatives(declared: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """`clinic.http.admission` declares those whom a route admits in one list, and any of them will do."""
    if admitted := [name for requirement in declared for name in requirement.get("bearer", ())]:
        return [{"service_client": [name]} if name in SCOPES else {name: []} for name in admitted]
    return [{}, *declared] if declared else []
