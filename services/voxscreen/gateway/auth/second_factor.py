"""Time-based one-time codes (RFC 6238) as a second factor, and recovery codes for when the app is lost."""

import hmac
import time

import pyotp
import sqlalchemy as sa

from voxscreen.clinic import audit
from voxscreen.clinic.callers import Caller
from voxscreen.clinic.tables import recovery_codes, users
from voxscreen.gateway.auth import throttles
from voxscreen.gateway.auth.failures import note_failure
from voxscreen.gateway.auth.grants import denied
from voxscreen.gateway.state import Gateway
from voxscreen.gateway.typed_codes import code_digest, new_code
from voxscreen.runtime.keys import unseal
from voxscreen.runtime.storage.database import Row

_STEP_S = 30
_RECOVERY_CODES = 10


def spend_code(connection: sa.Connection, user_id: str, secret: str, code: str) -> bool:
    """Accepts the present code and its two neighbours, for a clock that is off, and each only once."""
    typed, present = "".join(code.split()).encode(errors="replace"), int(time.time()) // _STEP_S
    for step in (present - 1, present, present + 1):
        if hmac.compare_digest(pyotp.TOTP(secret).generate_otp(step).encode(), typed):
            unused = sa.update(users).where(users.c.id == user_id, users.c.totp_last_step < step)
            return bool(connection.execute(unused, {"totp_last_step": step}).rowcount)
    return False


def set_authenticator(connection: sa.Connection, user_id: str, sealed_secret: str | None) -> None:
    """The recovery codes go with the authenticator that they stood in for."""
    change = {"totp_secret": sealed_secret, "totp_offered": None}
    connection.execute(sa.update(users).filter_by(id=user_id), change)
    connection.execute(sa.delete(recovery_codes).filter_by(user_id=user_id))


def new_recovery_codes(connection: sa.Connection, user_id: str) -> list[str]:
    codes = [new_code(groups=4) for _ in range(_RECOVERY_CODES)]
    connection.execute(sa.delete(recovery_codes).filter_by(user_id=user_id))
    connection.execute(
        sa.insert(recovery_codes), [{"user_id": user_id, "digest": code_digest(code)} for code in codes]
    )
    return codes


def recovery_codes_left(connection: sa.Connection, user_id: str) -> int:
    return connection.execute(
        sa.select(sa.func.count()).where(recovery_codes.c.user_id == user_id)
    ).scalar_one()


def _spend_recovery_code(connection: sa.Connection, user: Row, code: str) -> bool:
    theirs = sa.delete(recovery_codes).filter_by(user_id=user.id, digest=code_digest(code))
    if spent := bool(connection.execute(theirs).rowcount):
        audit.record(connection, Caller(user.id, user.role), "use_recovery_code")
    return spent


def check_second_factor(gateway: Gateway, user: Row, code: str) -> None:
    """Spends a code from the user's authenticator or a recovery code, or refuses the login."""
    if not code:
        raise denied("otp_required", "Enter the six-digit code from your authenticator, or a recovery code.")
    gateway.throttle.spend(throttles.GUESSES_AT_SECOND_FACTOR, user.id)
    with gateway.context.database.write() as connection:
        # A recovery code first, since it works even if the sealing key is lost.
        passed = _spend_recovery_code(connection, user, code) or spend_code(
            connection, user.id, unseal(gateway.context.settings, user.totp_secret), code
        )
    if not passed:
        note_failure(gateway, user, "failed_second_factor")
        raise denied("wrong_otp", "That code is wrong or has been used. Enter the next one.", field="otp")
    gateway.throttle.forgive(throttles.GUESSES_AT_SECOND_FACTOR, user.id)
