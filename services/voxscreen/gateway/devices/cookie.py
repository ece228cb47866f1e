"""A copy of a phone's pairing, in a cookie.

Safari clears what a page has stored after a week without a visit, and a home-screen icon starts with none
of it. A cookie from the server outlives both. It admits no request: it is only handed back to the page.
"""

from contextlib import suppress

from fastapi import Request, Response

from voxscreen.gateway.devices.schemas import Remembered
from voxscreen.runtime.http.problems import Refusal
from voxscreen.runtime.settings import Settings

# The longest that browsers allow. Each visit begins it anew.
_LIFETIME_S = 400 * 24 * 3600


def _is_secure(settings: Settings) -> bool:
    return settings.site.startswith("https:")


def _name(settings: Settings) -> str:
    """The prefix keeps a neighbouring subdomain from planting one."""
    return "__Host-phone" if _is_secure(settings) else "phone"


def require_own_page(request: Request) -> None:
    """Another site cannot send JSON without the browser asking first, and we never say yes."""
    is_json = request.headers.get("content-type", "").startswith("application/json")
    if not is_json or request.headers.get("sec-fetch-site", "same-origin") != "same-origin":
        raise Refusal(403, "forbidden", "This is only for the patient's page, which sends JSON.")


def write(response: Response, settings: Settings, pairing: Remembered) -> None:
    response.set_cookie(
        _name(settings),
        pairing.model_dump_json().encode().hex(),
        max_age=_LIFETIME_S,
        secure=_is_secure(settings),
        httponly=True,
        samesite="strict",
    )


def read(request: Request, settings: Settings) -> Remembered | None:
    with suppress(ValueError):
        return Remembered.model_validate_json(bytes.fromhex(request.cookies.get(_name(settings), "")))
    return None
