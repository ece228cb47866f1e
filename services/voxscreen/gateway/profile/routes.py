"""A user's own account: notification settings, password and second factor."""

from typing import Annotated, Literal

import pyotp
import sqlalchemy as sa
from fastapi import APIRouter
from pydantic import BaseModel, Field

from voxscreen.clinic import audit
from voxscreen.clinic.callers import Caller, User
from voxscreen.clinic.tables import users
from voxscreen.gateway.accounts.queries import Account, account
from voxscreen.gateway.auth import throttles
from voxscreen.gateway.auth.passwords import hash_password, password_matches
from voxscreen.gateway.auth.second_factor import spend_code
from voxscreen.gateway.auth.tokens import end_logins
from voxscreen.gateway.qr_codes import qr_data_uri
from voxscreen.gateway.state import Gateway, InGateway
from voxscreen.runtime.fields import Line, Password
from voxscreen.runtime.http.app import Refusal
from voxscreen.runtime.storage.database import Row

router = APIRouter(prefix="/v1/account", tags=["account"])


class Preferences(BaseModel):
    healthy_results: Literal["at_once", "daily_digest"] = Field(
        description="When to be mailed of healthy results"
    )


class Profile(Account, Preferences):
    second_factor_required: bool
    mail_enabled: bool


class Proof(BaseModel):
    password: Annotated[str, Field(max_length=1024)] = Field(description="The present password")


class PasswordChange(Proof):
    new_password: Password


class Code(BaseModel):
    otp: Line


class Enrolment(BaseModel):
    secret: str
    uri: str
    qr: str = Field(description="The URI as a QR code: an SVG data URI")


def _read(gateway: Gateway, user: Caller) -> Row:
    with gateway.context.database.read() as connection:
        return connection.execute(sa.select(users).filter_by(id=user.id)).one()


def _proven(gateway: Gateway, user: Caller, proof: Proof) -> Row:
    """A token left on an unlocked screen must not be enough to take the account."""
    gateway.throttle.spend(throttles.GUESSES_AT_ACCOUNT_FROM_ADDRESS, user.id)
    row = _read(gateway, user)
    if not password_matches(row.password_hash, proof.password):
        raise Refusal(403, "wrong_password", "Your present password is wrong.")
    gateway.throttle.forgive(throttles.GUESSES_AT_ACCOUNT_FROM_ADDRESS, user.id)
    return row


@router.get("")
def get_account(gateway: InGateway, user: User) -> Profile:
    row, settings = _read(gateway, user), gateway.context.settings
    return Profile(
        **account(row).model_dump(),
        healthy_results=row.healthy_results,
        second_factor_required=settings.require_second_factor,
        mail_enabled=settings.smtp_host is not None,
    )


@router.patch("")
def set_preferences(gateway: InGateway, user: User, body: Preferences) -> Profile:
    with gateway.context.database.write() as connection:
        connection.execute(sa.update(users).filter_by(id=user.id), body.model_dump())
    return get_account(gateway, user)


@router.post("/password", status_code=204)
def change_password(gateway: InGateway, user: User, body: PasswordChange) -> None:
    """Ends the user's other logins."""
    _proven(gateway, user, body)
    change = {"password_hash": hash_password(body.new_password), "reset_digest": None}
    with gateway.context.database.write() as connection:
        connection.execute(sa.update(users).filter_by(id=user.id), change)
        end_logins(connection, user.id, keep=user.login_id)
        audit.record(connection, user, "change_password")


@router.post("/second-factor", status_code=201)
def offer_second_factor(gateway: InGateway, user: User, body: Proof) -> Enrolment:
    """Nothing changes until a code from this secret is confirmed."""
    row, secret = _proven(gateway, user, body), pyotp.random_base32()
    with gateway.context.database.write() as connection:
        connection.execute(sa.update(users).filter_by(id=user.id), {"totp_offered": secret})
    uri = pyotp.TOTP(secret).provisioning_uri(row.email, issuer_name="voxscreen")
    return Enrolment(secret=secret, uri=uri, qr=qr_data_uri(uri))


@router.post("/second-factor/confirm", status_code=204)
def confirm_second_factor(gateway: InGateway, user: User, body: Code) -> None:
    """From now on every login needs a code. Ends the user's other logins."""
    offered = _read(gateway, user).totp_offered
    with gateway.context.database.write() as connection:
        if not offered or not spend_code(connection, user.id, offered, body.otp):
            raise Refusal(422, "wrong_otp", "That code is wrong. Scan the QR code and enter the code shown.")
        connection.execute(
            sa.update(users).filter_by(id=user.id), {"totp_secret": offered, "totp_offered": None}
        )
        end_logins(connection, user.id, keep=user.login_id)
        audit.record(connection, user, "enrol_second_factor")


@router.post("/second-factor/remove", status_code=204)
def remove_second_factor(gateway: InGateway, user: User, body: Proof) -> None:
    if gateway.context.settings.require_second_factor:
        raise Refusal(409, "second_factor_required", "This clinic requires one. Enrol a new one instead.")
    _proven(gateway, user, body)
    with gateway.context.database.write() as connection:
        connection.execute(sa.update(users).filter_by(id=user.id), {"totp_secret": None})
        audit.record(connection, user, "remove_second_factor")
