"""Getting and ending tokens, and completing a password reset."""

import hmac
from typing import Annotated, Literal

import sqlalchemy as sa
from fastapi import APIRouter, Depends, Form, Request
from fastapi.security import HTTPBasic, HTTPBasicCredentials
from pydantic import BaseModel, Field

from voxscreen.clinic import audit
from voxscreen.clinic.callers import Caller, User
from voxscreen.clinic.tables import devices, logins, users
from voxscreen.gateway.auth import throttles, tokens
from voxscreen.gateway.auth.passwords import decoy_hash, hash_password, password_matches
from voxscreen.gateway.auth.second_factor import spend_code
from voxscreen.gateway.auth.tokens import Tokens
from voxscreen.gateway.state import Gateway, InGateway
from voxscreen.runtime.fields import Line, Password, now
from voxscreen.runtime.http.app import Refusal
from voxscreen.runtime.keys import digest

router = APIRouter(prefix="/v1/auth", tags=["tokens"])


class Grant(BaseModel):
    grant_type: Literal["password", "refresh_token", "client_credentials"] = "password"
    username: Annotated[str, Field(max_length=254, pattern=r"^[^\x00]*$")] = ""
    password: Annotated[str, Field(max_length=1024)] = ""
    otp: Line = Field("", description="The code from the user's authenticator, once they have enrolled one")
    refresh_token: Line = ""
    client_id: Line = ""
    client_secret: Line = ""


class NewPassword(BaseModel):
    token: Line
    password: Password


def _denied(code: str, detail: str, error: str = "invalid_grant") -> Refusal:
    return Refusal(401, code, detail, {"WWW-Authenticate": "Bearer"}, error=error)


def _password_grant(gateway: Gateway, grant: Grant, address: str) -> Tokens:
    email, throttle, database = grant.username.strip().lower(), gateway.throttle, gateway.context.database
    # Spent before the check and forgiven after it, so that guesses sent at the same instant count too.
    throttle.spend(throttles.GUESSES_AT_ACCOUNT_FROM_ADDRESS, email, address)
    throttle.spend(throttles.GUESSES_AT_ACCOUNT, email)
    with throttle.counting_failures(throttles.WRONG_PASSWORDS_FROM_ADDRESS, address):
        with database.read() as connection:
            user = connection.execute(sa.select(users).filter_by(email=email, active=True)).first()
        if not password_matches(user.password_hash if user else decoy_hash(), grant.password) or not user:
            raise _denied("wrong_password", "The email address or the password is wrong.")
    with database.write() as connection:
        if user.totp_secret and not grant.otp:
            raise _denied("otp_required", "Enter the six-digit code from your authenticator.")
        if user.totp_secret and not spend_code(connection, user.id, user.totp_secret, grant.otp):
            raise _denied("wrong_otp", "That code is wrong or has been used. Enter the next one.")
        audit.record(connection, Caller(user.id, user.role), "log_in")
        issued = tokens.log_in(gateway, connection, user.id)
    throttle.forgive(throttles.GUESSES_AT_ACCOUNT_FROM_ADDRESS, email, address)
    throttle.forgive(throttles.GUESSES_AT_ACCOUNT, email)
    return issued


def _device_grant(gateway: Gateway, client_id: str, client_secret: str) -> Tokens:
    stored = None
    if client_id.isprintable():
        with gateway.context.database.read() as connection:
            stored = connection.scalar(
                sa.select(devices.c.secret_digest).filter_by(id=client_id, revoked_at=None)
            )
    if not stored or not hmac.compare_digest(stored, digest(client_secret)):
        detail = "This device is not paired, or has been revoked. Ask the clinic for a new pairing code."
        raise _denied("unknown_device", detail, "invalid_client")
    return Tokens(access_token=tokens.device_token(gateway, client_id))


@router.post("/token", response_model_exclude_none=True)
def get_token(
    gateway: InGateway,
    request: Request,
    grant: Annotated[Grant, Form()],
    basic: Annotated[HTTPBasicCredentials | None, Depends(HTTPBasic(auto_error=False))],
) -> Tokens:
    """OAuth2. Users give a password or a refresh token; devices, their credentials (form or Basic)."""
    if grant.grant_type == "password":
        return _password_grant(gateway, grant, throttles.address_of(request))
    if grant.grant_type == "client_credentials":
        credentials = (basic.username, basic.password) if basic else (grant.client_id, grant.client_secret)
        return _device_grant(gateway, *credentials)
    if issued := tokens.refresh(gateway, grant.refresh_token):
        return issued
    raise _denied("login_ended", "This login has ended. Log in again.")


@router.post("/logout", status_code=204)
def log_out(gateway: InGateway, user: User) -> None:
    """Ends this login's access and refresh tokens at once."""
    with gateway.context.database.write() as connection:
        connection.execute(sa.delete(logins).filter_by(id=user.login_id))


@router.post("/password-reset", status_code=204)
def complete_password_reset(gateway: InGateway, request: Request, body: NewPassword) -> None:
    """Sets the password and ends every login. A second factor stays, and is asked for at the next login."""
    database = gateway.context.database
    valid = sa.and_(
        users.c.reset_digest == digest(body.token), users.c.reset_expires_at > now(), users.c.active
    )
    spent = Refusal(400, "bad_reset_link", "This link has expired or has been used. Ask for a new one.")
    with (
        gateway.throttle.counting_failures(
            throttles.WRONG_CODES_FROM_ADDRESS, "reset", throttles.address_of(request)
        ),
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
