"""A user's own account: notification settings, address, deputy, password and second factor."""

import pyotp
from fastapi import APIRouter

from voxscreen.clinic import audit
from voxscreen.clinic.errors import Conflict
from voxscreen.clinic.http.admission import Clinician, User
from voxscreen.gateway.accounts.credentials import replace_credentials
from voxscreen.gateway.accounts.queries import find_locked, locked_user, set_email, update_user
from voxscreen.gateway.accounts.safeguards import is_claimed
from voxscreen.gateway.auth.passwords import hash_password, password_matches
from voxscreen.gateway.auth.second_factor import new_recovery_codes, set_authenticator, spend_code
from voxscreen.gateway.auth.tokens import end_logins
from voxscreen.gateway.profile.queries import name_deputy, profile_of, proven_user, read_user
from voxscreen.gateway.profile.schemas import (
    Code,
    Deputy,
    EmailAcceptance,
    Enrolment,
    PasswordChange,
    Preferences,
    Profile,
    Proof,
    RecoveryCodes,
)
from voxscreen.gateway.qr_codes import qr_data_uri
from voxscreen.gateway.state import InGateway
from voxscreen.runtime.http.problems import Refusal
from voxscreen.runtime.keys import seal, unseal

router = APIRouter(prefix="/v1/account", tags=["account"])


@router.get("")
def get_account(gateway: InGateway, user: User) -> Profile:
    """The caller's own account and preferences."""
    return profile_of(gateway, user)


@router.patch("")
def set_preferences(gateway: InGateway, user: User, body: Preferences) -> Profile:
    """Changes when the caller is mailed."""
    with gateway.context.database.write() as connection:
        update_user(connection, user.id, **body.model_dump())
    return profile_of(gateway, user)


@router.put("/deputy", status_code=204)
def set_deputy(gateway: InGateway, clinician: Clinician, body: Deputy) -> None:
    """Names the colleague to whom an admin may hand the caller's patients. Until then they see none."""
    with gateway.context.database.write() as connection:
        name_deputy(connection, clinician, body.deputy_id)


@router.post("/proposed-email/accept", status_code=204)
def accept_email(gateway: InGateway, user: User, body: EmailAcceptance) -> None:
    """Takes the address that an admin has proposed, and ends the user's other logins."""
    proven_user(gateway, user, body)
    with gateway.context.database.write() as connection:
        row = locked_user(connection, user.id)
        if body.email == row.proposed_email:
            set_email(connection, user, user.id, body.email)
        elif body.email != row.email:
            raise Conflict("not_proposed", "That address is no longer the one that is proposed.")


@router.delete("/proposed-email", status_code=204)
def decline_email(gateway: InGateway, user: User) -> None:
    """Keeps the present address."""
    with gateway.context.database.write() as connection:
        if locked_user(connection, user.id).proposed_email:
            update_user(connection, user.id, proposed_email=None)
            audit.record(connection, user, "decline_email")


@router.post("/password", status_code=204)
def change_password(gateway: InGateway, user: User, body: PasswordChange) -> None:
    """Ends the user's other logins."""
    row = proven_user(gateway, user, body)
    if not row.password_hash:
        raise Conflict("signs_on", "You sign on, and have no password here.")
    if row.must_change_password and password_matches(row.password_hash, body.new_password):
        raise Refusal(
            422, "same_password", "An admin knows that password. Choose another.", field="new_password"
        )
    password_hash = hash_password(body.new_password)
    with gateway.context.database.write() as connection:
        if not (held := find_locked(connection, id=user.id, password_hash=row.password_hash)):
            raise Refusal(403, "wrong_password", "Your password has just been changed.")
        deputy_id = held.deputy_id if is_claimed(held) else None
        replace_credentials(
            connection, user.id, keep=user.login_id, password_hash=password_hash, deputy_id=deputy_id
        )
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
    """From now on every login needs a code. Ends the user's other logins, and any recovery codes."""
    offered, settings = read_user(gateway, user).totp_offered, gateway.context.settings
    with gateway.context.database.write() as connection:
        if not offered or not spend_code(connection, user.id, unseal(settings, offered), body.otp):
            detail = "That code is wrong. Scan the QR code and enter the code shown."
            raise Refusal(422, "wrong_otp", detail, field="otp")
        set_authenticator(connection, user.id, offered)
        end_logins(connection, user.id, keep=user.login_id)
        audit.record(connection, user, "enrol_second_factor")


@router.post("/second-factor/recovery-codes", status_code=201)
def make_recovery_codes(gateway: InGateway, user: User, body: Proof) -> RecoveryCodes:
    """For when the authenticator is lost. They replace any earlier ones."""
    proven_user(gateway, user, body)
    with gateway.context.database.write() as connection:
        if locked_user(connection, user.id).totp_secret is None:
            raise Conflict("no_second_factor", "Set up an authenticator first.")
        audit.record(connection, user, "make_recovery_codes")
        return RecoveryCodes(codes=new_recovery_codes(connection, user.id))


@router.post("/second-factor/remove", status_code=204)
def remove_second_factor(gateway: InGateway, user: User, body: Proof) -> None:
    """Its recovery codes go too."""
    if profile_of(gateway, user).second_factor_required:
        raise Conflict("second_factor_required", "This clinic requires one. Enrol a new one instead.")
    proven_user(gateway, user, body)
    with gateway.context.database.write() as connection:
        set_authenticator(connection, user.id, None)
        audit.record(connection, user, "remove_second_factor")
