"""Logging in with an email address and a password."""

import sqlalchemy as sa

from voxscreen.clinic import audit
from voxscreen.clinic.callers import Caller
from voxscreen.clinic.tables import users
from voxscreen.gateway.accounts.credentials import PASSWORDS_ARE_OFF
from voxscreen.gateway.accounts.queries import find_locked
from voxscreen.gateway.auth import throttles, tokens
from voxscreen.gateway.auth.failures import note_failure
from voxscreen.gateway.auth.grants import denied
from voxscreen.gateway.auth.passwords import password_matches
from voxscreen.gateway.auth.schemas import Grant, Tokens
from voxscreen.gateway.auth.second_factor import check_second_factor
from voxscreen.gateway.state import Gateway
from voxscreen.runtime.keys import read_keys

_WRONG = "wrong_password", "The email address or the password is wrong."


def password_grant(gateway: Gateway, grant: Grant, address: str) -> Tokens:
    settings, database, throttle = gateway.context.settings, gateway.context.database, gateway.throttle
    if not settings.local_login:
        raise denied(*PASSWORDS_ARE_OFF)
    email = grant.username.strip().lower()
    with throttle.counting_failures(throttles.WRONG_PASSWORDS_FROM_ADDRESS, address):
        with database.read() as connection:
            user = connection.execute(sa.select(users).filter_by(email=email)).first()
        password_hash = user.password_hash if user else ""
        # Guesses count against one password, so a new one lifts the lock at every address. With none, a key
        # keeps the count's name from giving away a password that was typed where the address should go.
        target = email, password_hash or read_keys(settings, "token_keys")[0]
        # Spent before the check and forgiven after it, so that guesses sent at the same instant count too.
        throttle.spend(throttles.GUESSES_AT_ACCOUNT_FROM_ADDRESS, *target, address)
        throttle.spend(throttles.GUESSES_AT_ACCOUNT, *target)
        if not password_matches(password_hash, grant.password) or not user or not user.active:
            note_failure(gateway, user, "failed_login")
            raise denied(*_WRONG)
    if user.totp_secret:
        check_second_factor(gateway, user, grant.otp)
    with database.write() as connection:
        # What ended the user's logins while the password was being checked must end this one too.
        if not find_locked(connection, id=user.id, password_hash=password_hash, active=True):
            raise denied(*_WRONG)
        audit.record(connection, Caller(user.id, user.role), "log_in")
        issued = tokens.log_in(gateway, connection, user.id)
    throttle.forgive(throttles.GUESSES_AT_ACCOUNT_FROM_ADDRESS, *target, address)
    throttle.forgive(throttles.GUESSES_AT_ACCOUNT, *target)
    return issued
