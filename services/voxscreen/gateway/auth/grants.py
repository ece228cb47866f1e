"""Checking a user's password, or a device's or a service client's secret."""

import hmac

import sqlalchemy as sa

from voxscreen.clinic import audit
from voxscreen.clinic.callers import Caller
from voxscreen.clinic.tables import clients, devices, users
from voxscreen.gateway.auth import throttles, tokens
from voxscreen.gateway.auth.passwords import decoy_hash, password_matches
from voxscreen.gateway.auth.schemas import Grant, Tokens
from voxscreen.gateway.auth.second_factor import spend_code
from voxscreen.gateway.devices.queries import recognise
from voxscreen.gateway.state import Gateway
from voxscreen.runtime.http.problems import Refusal
from voxscreen.runtime.keys import digest, unseal
from voxscreen.runtime.storage.database import Row


def denied(code: str, detail: str, **more: str) -> Refusal:
    return Refusal(400, code, detail, None, error="invalid_grant", **more)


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
            raise denied("wrong_otp", "That code is wrong or has been used. Enter the next one.", field="otp")
        audit.record(connection, Caller(user.id, user.role), "log_in")
        issued = tokens.log_in(gateway, connection, user.id)
    throttle.forgive(throttles.GUESSES_AT_ACCOUNT_FROM_ADDRESS, email, address)
    throttle.forgive(throttles.GUESSES_AT_ACCOUNT, email)
    return issued


def _opens(secret: str, holder: Row | None) -> bool:
    stored = holder.secret_digest if holder and not holder.revoked_at else None
    return hmac.compare_digest(stored or "", digest(secret))


def _unknown(code: str, detail: str) -> Refusal:
    return Refusal(401, code, detail, {"WWW-Authenticate": "Bearer"}, error="invalid_client")


def _service_client_grant(gateway: Gateway, client: Row, secret: str, scope: str) -> Tokens:
    if not _opens(secret, client):
        raise _unknown("unknown_client", "The secret is wrong, or the operator has rotated or revoked it.")
    asked = scope.split() or client.scopes
    if not set(asked) <= set(client.scopes):
        detail = f"This client may ask only for: {' '.join(client.scopes)}."
        raise Refusal(400, "invalid_scope", detail, error="invalid_scope")
    return tokens.client_tokens(gateway, client, " ".join(name for name in client.scopes if name in asked))


def credentials_grant(gateway: Gateway, client_id: str, secret: str, scope: str) -> Tokens:
    device = client = None
    if client_id.isprintable():
        with gateway.context.database.read() as connection:
            device = connection.execute(sa.select(devices).filter_by(id=client_id)).first()
            if device is None:
                client = connection.execute(sa.select(clients).filter_by(id=client_id)).first()
    if client:
        return _service_client_grant(gateway, client, secret, scope)
    recognise(gateway.context.database, client_id, secret)
    return Tokens(access_token=tokens.device_token(gateway, client_id))
