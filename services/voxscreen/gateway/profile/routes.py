"""A user's own account: notification settings, password and second factor."""

import pyotp
from fastapi import APIRouter

from voxscreen.clinic import audit
from voxscreen.clinic.errors import Conflict
from voxscreen.clinic.http.admission import User
from voxscreen.clinic.notices.password_resets import cancel_resets
from voxscreen.gateway.accounts.queries import update_user
from voxscreen.gateway.auth.passwords import hash_password, password_matches
from voxscreen.gateway.auth.second_factor import spend_code
from voxscreen.gateway.auth.tokens import end_logins
from voxscreen.gateway.profile.queries import profile_of, proven_user, read_user
from voxscreen.gateway.profile.schemas import Code, Enrolment, PasswordChange, Preferences, Profile, Proof
from voxscreen.gateway.qr_codes import qr_data_uri
from voxscreen.gateway.state import InGateway
from voxscreen.runtime.http.problems import Refusal
from voxscreen.runtime.keys import seal, unseal

router = APIRouter(prefix="/v1/account", tags=["account"])


@router.get("")
def get_account(gateway: InGateway, user: User) -> Profile:
    return profile_of(gateway, user)


@router.patch("")
def set_preferences(gateway: InGateway, user: User, body: Preferences) -> Profile:
    with gateway.context.database.write() as connection:
        update_user(connection, user.id, **body.model_dump())
    return profile_of(gateway, user)


@router.post("/password", status_code=204)
def change_password(gateway: InGateway, user: User, body: PasswordChange) -> None:
    """Ends the user's other logins."""
    row = proven_user(gateway, user, body)
    if row.must_change_password and password_matches(row.password_hash, body.new_password):
        raise Refusal(
            422, "same_password", "An admin knows that password. Choose another.", field="new_password"
        )
    password_hash = hash_password(body.new_password)
    with gateway.context.database.write() as connection:
        update_user(connection, user.id, password_hash=password_hash, must_change_password=False)
        cancel_resets(connection, user.id)
        end_logins(connection, user.id, keep=user.login_id)
        audit.record(connection, user, "change_password")


@router.post("/second-factor", status_code=201)
def offer_second_factor(gateway: InGateway, user: User, body: Proof) -> Enrolment:
    """Nothing changes until a code from this secret is confirmed."""
    row, secret = proven_user(gateway, user, body), pyotp.random_base32()
    with gateway.context.database.write() as connection:
        update_user(connection, user.id, totp_offered=seal(gateway.context.settings, secret))
    uri = pyotp.TOTP(secret).provisioning_uri(row.email, issuer_name="voxscreen")
    return Enrolment(secret=secret, uri=uri, qr=qr_data_uri(uri))


@router.post("/second-factor/confirm", status_code=204)
def confirm_second_factor(gateway: InGateway, user: User, body: Code) -> None:
    """From now on every login needs a code. Ends the user's other logins."""
    offered, settings = read_user(gateway, user).totp_offered, gateway.context.settings
    with gateway.context.database.write() as connection:
        if not offered or not spend_code(connection, user.id, unseal(settings, offered), body.otp):
            detail = "That code is wrong. Scan the QR code and enter the code shown."
            raise Refusal(422, "wrong_otp", detail, field="otp")
        update_user(connection, user.id, totp_secret=offered, totp_offered=None)
        end_logins(connection, user.id, keep=user.login_id)
        audit.record(connection, user, "enrol_second_factor")


@router.post("/second-factor/remove", status_code=204)
def remove_second_factor(gateway: InGateway, user: User, body: Proof) -> None:
    if gateway.context.settings.require_second_factor:
        raise Conflict("second_factor_required", "This clinic requires one. Enrol a new one instead.")
    proven_user(gateway, user, body)
    with gateway.context.database.write() as connection:
        update_user(connection, user.id, totp_secret=None)
        audit.record(connection, user, "remove_second_factor")
