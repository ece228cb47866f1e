"""Choosing a new password through a single-use link."""

import sqlalchemy as sa

from voxscreen.clinic import audit
from voxscreen.clinic.callers import Caller
from voxscreen.clinic.notices.password_resets import cancel_resets, link_owner
from voxscreen.clinic.tables import users
from voxscreen.gateway.auth import throttles, tokens
from voxscreen.gateway.auth.passwords import hash_password
from voxscreen.gateway.auth.schemas import NewPassword
from voxscreen.gateway.state import Gateway
from voxscreen.runtime.http.problems import Refusal


def complete_reset(gateway: Gateway, body: NewPassword, address: str) -> None:
    database = gateway.context.database
    spent = Refusal(400, "bad_reset_link", "This link has expired or has been used. Ask for a new one.")
    with (
        gateway.throttle.counting_failures(throttles.WRONG_CODES_FROM_ADDRESS, "reset", address),
        database.read() as connection,
    ):
        if (owner := link_owner(connection, body.token)) is None:
            raise spent
    change = {"password_hash": hash_password(body.password), "must_change_password": False}
    theirs = sa.update(users).filter_by(id=owner, active=True).returning(users.c.id, users.c.role)
    with database.write() as connection:
        user = connection.execute(theirs, change).first()
        # Asked again under the lock on the user, so that of two uses at once only one counts.
        if user is None or link_owner(connection, body.token) is None:
            raise spent
        cancel_resets(connection, user.id)
        tokens.end_logins(connection, user.id)
        audit.record(connection, Caller(user.id, user.role), "complete_password_reset")
