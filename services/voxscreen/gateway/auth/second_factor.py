"""Time-based one-time codes (RFC 6238) as a second factor."""

import hmac
import time

import pyotp
import sqlalchemy as sa

from voxscreen.clinic.tables import users

_STEP_S = 30


def spend_code(connection: sa.Connection, user_id: str, secret: str, code: str) -> bool:
    """Accepts the present code and its two neighbours, for a clock that is off, and each only once."""
    typed, present = "".join(code.split()).encode(errors="replace"), int(time.time()) // _STEP_S
    for step in (present - 1, present, present + 1):
        if hmac.compare_digest(pyotp.TOTP(secret).generate_otp(step).encode(), typed):
            unused = sa.update(users).where(users.c.id == user_id, users.c.totp_last_step < step)
            return bool(connection.execute(unused, {"totp_last_step": step}).rowcount)
    return False
