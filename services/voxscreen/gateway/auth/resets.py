"""Choosing a new password through a single-use link."""

import sqlalchemy as sa

from voxscreen.clinic import audit
from voxscreen.clinic.callers import Caller
from voxscreen.clinic.notices.password_resets import live_link
from voxscreen.gateway.accounts.credentials import PASSWORDS_ARE_OFF, UNBOUND, replace_credentials
from voxscreen.gateway.accounts.queries import find_locked
from voxscreen.gateway.accounts.safeguards import admin_may_hold_link
from voxscreen.gateway.auth import throttles
from voxscreen.gateway.auth.passwords import hash_password
from voxscreen.gateway.auth.schemas import NewPassword
from voxscreen.gateway.state import Gateway
from voxscreen.runtime.http.problems import Refusal
from voxscreen.runtime.storage.database import Row


def _locked_owner(connection: sa.Connection, token: str) -> Row:
    link = live_link(connection, token)
    user = find_locked(connection, id=link.user_id, active=True) if link else None
    # Asked again under the lock on the user, so that of two uses at once only one counts.
    link = live_link(connection, token)
    if link and user and (not link.shown_to_admin or admin_may_hold_link(connection, user)):
        return user
    raise Refusal(
        400, "bad_reset_link", "This link has expired or has been used. Ask an admin for a new one."
    )


def link_owner(gateway: Gateway, token: str, address: str) -> Row:
    if not gateway.context.settings.local_login:
        raise Refusal(400, *PASSWORDS_ARE_OFF)
    with (
        gateway.throttle.counting_failures(throttles.WRONG_CODES_FROM_ADDRESS, "reset", address),
        gateway.context.database.write() as connection,
    ):
        return _locked_owner(connection, token)


def complete_reset(gateway: Gateway, body: NewPassword, address: str) -> None:
    link_owner(gateway, body.token, address)
    password_hash = hash_password(body.password)
    with gateway.context.database.write() as connection:
        user = _locked_owner(connection, body.token)
        replace_credentials(connection, user.id, keep=None, password_hash=password_hash, **UNBOUND)
        audit.record(connection, Caller(user.id, user.role), "complete_password_reset")
