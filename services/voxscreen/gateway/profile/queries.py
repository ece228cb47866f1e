"""A user's own account: reading it, proving that it is theirs, and naming a deputy."""

from datetime import timedelta

import sqlalchemy as sa

from voxscreen.clinic import audit
from voxscreen.clinic.callers import Caller
from voxscreen.clinic.care_teams import hold_clinician
from voxscreen.clinic.errors import Invalid
from voxscreen.clinic.http.admission import unauthorised
from voxscreen.clinic.notices.mail_server import has_mail_server
from voxscreen.clinic.tables import logins, users
from voxscreen.gateway.accounts.queries import account, update_user
from voxscreen.gateway.accounts.safeguards import is_claimed
from voxscreen.gateway.auth import throttles
from voxscreen.gateway.auth.passwords import password_matches
from voxscreen.gateway.auth.second_factor import recovery_codes_left
from voxscreen.gateway.auth.tokens import LOGIN_LIFETIME
from voxscreen.gateway.profile.schemas import Profile, Proof
from voxscreen.gateway.state import Gateway
from voxscreen.runtime.fields import now
from voxscreen.runtime.http.problems import Refusal
from voxscreen.runtime.storage.database import Row

_JUST_SIGNED_ON = timedelta(minutes=10)
_WITH_LOGIN = sa.select(users, *logins.c["expires_at", "signed_on", "provider_checked_factor"]).join(logins)


def read_user(gateway: Gateway, user: Caller) -> Row:
    """With how this login was made."""
    with gateway.context.database.read() as connection:
        row = connection.execute(_WITH_LOGIN.where(logins.c.id == user.login_id)).first()
    if row is None:
        raise unauthorised("This token has been revoked.")
    return row


def proven_user(gateway: Gateway, user: Caller, proof: Proof) -> Row:
    """A token left on an unlocked screen must not be enough to take the account."""
    row = read_user(gateway, user)
    if row.signed_on and not proof.password:
        if abs(now() - (row.expires_at - LOGIN_LIFETIME)) > _JUST_SIGNED_ON:
            raise Refusal(
                403, "sign_on_again", "To show that it is you, log out, sign on and then do this again."
            )
        return row
    target = user.id, row.password_hash
    gateway.throttle.spend(throttles.GUESSES_AT_ACCOUNT_FROM_ADDRESS, *target)
    if not password_matches(row.password_hash, proof.password):
        raise Refusal(403, "wrong_password", "Your present password is wrong.", field="password")
    gateway.throttle.forgive(throttles.GUESSES_AT_ACCOUNT_FROM_ADDRESS, *target)
    return row


def profile_of(gateway: Gateway, user: Caller) -> Profile:
    row, settings = read_user(gateway, user), gateway.context.settings
    with gateway.context.database.read() as connection:
        return Profile(
            **account(connection, user.id).model_dump(),
            healthy_results=row.healthy_results,
            second_factor_required=settings.require_second_factor and not row.provider_checked_factor,
            recovery_codes_left=recovery_codes_left(connection, user.id),
            signed_on=row.signed_on,
            mail_enabled=has_mail_server(connection, settings),
        )


def name_deputy(connection: sa.Connection, clinician: Caller, deputy_id: str | None) -> None:
    if deputy_id:
        hold_clinician(connection, deputy_id)
        deputy = connection.execute(sa.select(users).filter_by(id=deputy_id)).one()
        if deputy_id == clinician.id or not is_claimed(deputy):
            raise Invalid(
                "not_a_clinician", "Choose a colleague who has a password or a sign-on of their own."
            )
    update_user(connection, clinician.id, deputy_id=deputy_id)
    audit.record(connection, clinician, "name_deputy" if deputy_id else "remove_deputy", subject_id=deputy_id)
