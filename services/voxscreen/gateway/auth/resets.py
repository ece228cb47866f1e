"""Choosing a new password through a single-use link."""

import sqlalchemy as sa

from voxscreen.clinic import audit
from voxscreen.clinic.callers import Caller
from voxscreen.clinic.tables import users
from voxscreen.gateway.auth import throttles, tokens
from voxscreen.gateway.auth.passwords import hash_password
from voxscreen.gateway.auth.schemas import NewPassword
from voxscreen.gateway.state import Gateway
from voxscreen.runtime.fields import now
from voxscreen.runtime.http.problems import Refusal
from voxscreen.runtime.keys import digest


def complete_reset(gateway: Gateway, body: NewPassword, address: str) -> None:
    database = gateway.context.database
    valid = sa.and_(
        users.c.reset_digest == digest(body.token), users.c.reset_expires_at > now(), users.c.active
    )
    spent = Refusal(400, "bad_reset_link", "This link has expired or has been used. Ask for a new one.")
    with (
        gateway.throttle.counting_failures(throttles.WRONG_CODES_FROM_ADDRESS, "reset", address),
        database.read() as connection,
    ):
        if connection.scalar(sa.select(users.c.id).where(valid)) is None:
            raise spent
    change = {"password_hash": hash_password(body.password), "reset_digest": None}
    with database.write() as connection:
        user = connection.execute(
            sa.update(users).where(valid).returning(users.c.id, users.c.role), change
        ).first()
        if user is None:
            raise spent
        tokens.end_logins(connection, user.id)
        audit.record(connection, Caller(user.id, user.role), "complete_password_reset")
