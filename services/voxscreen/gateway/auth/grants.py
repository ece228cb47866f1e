"""Checking a user's password or a device's secret."""

import hmac

import sqlalchemy as sa

from voxscreen.clinic import audit
from voxscreen.clinic.callers import Caller
from voxscreen.clinic.tables import devices, users
from voxscreen.gateway.auth import throttles, tokens
from voxscreen.gateway.auth.passwords import decoy_hash, password_matches
from voxscreen.gateway.auth.schemas import Grant, Tokens
from voxscreen.gateway.auth.second_factor import spend_code
from voxscreen.gateway.state import Gateway
from voxscreen.runtime.http.problems import Refusal
from voxscreen.runtime.keys import digest, unseal


def denied(code: str, detail: str) -> Refusal:
    return Refusal(400, code, detail, error="invalid_grant")


def password_grant(gateway: Gateway, grant: Grant, address: str) -> Tokens:
    email, throttle, database = grant.username.strip().lower(), gateway.throttle, gateway.context.database
    with throttle.counting_failures(throttles.WRONG_PASSWORDS_FROM_ADDRESS, address):
        # Spent before the check and forgiven after it, so that guesses sent at the same instant count too.
        throttle.spend(throttles.GUESSES_AT_ACCOUNT_FROM_ADDRESS, email, address)
        throttle.spend(throttles.GUESSES_AT_ACCOUNT, email)
        with database.read() as connection:
            user = connection.execute(sa.select(users).filter_by(email=email, active=True)).first()
        if not password_matches(user.password_hash if user else decoy_hash(), grant.password) or not user:
            raise denied("wrong_password", "The email address or the password is wrong.")
    with database.write() as connection:
        if user.totp_secret and not grant.otp:
            raise denied("otp_required", "Enter the six-digit code from your authenticator.")
        secret = user.totp_secret and unseal(gateway.context.settings, user.totp_secret)
        if secret and not spend_code(connection, user.id, secret, grant.otp):
            raise denied("wrong_otp", "That code is wrong or has been used. Enter the next one.")
        audit.record(connection, Caller(user.id, user.role), "log_in")
        issued = tokens.log_in(gateway, connection, user.id)
    throttle.forgive(throttles.GUESSES_AT_ACCOUNT_FROM_ADDRESS, email, address)
    throttle.forgive(throttles.GUESSES_AT_ACCOUNT, email)
    return issued


def device_grant(gateway: Gateway, client_id: str, client_secret: str) -> Tokens:
    stored = None
    if client_id.isprintable():
        with gateway.context.database.read() as connection:
            stored = connection.scalar(
                sa.select(devices.c.secret_digest).filter_by(id=client_id, revoked_at=None)
            )
    if not stored or not hmac.compare_digest(stored, digest(client_secret)):
        detail = "This device is not paired, or has been revoked. Ask the clinic for a new pairing code."
        raise Refusal(401, "unknown_device", detail, {"WWW-Authenticate": "Bearer"}, error="invalid_client")
    return Tokens(access_token=tokens.device_token(gateway, client_id))
