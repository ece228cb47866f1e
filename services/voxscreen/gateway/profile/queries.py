"""Reading a user's own account."""

import sqlalchemy as sa

from voxscreen.clinic.callers import Caller
from voxscreen.clinic.notices.mail_server import has_mail_server
from voxscreen.clinic.tables import users
from voxscreen.gateway.accounts.queries import account
from voxscreen.gateway.auth import throttles
from voxscreen.gateway.auth.passwords import password_matches
from voxscreen.gateway.profile.schemas import Profile, Proof
from voxscreen.gateway.state import Gateway
from voxscreen.runtime.http.problems import Refusal
from voxscreen.runtime.storage.database import Row


def read_user(gateway: Gateway, user: Caller) -> Row:
    with gateway.context.database.read() as connection:
        return connection.execute(sa.select(users).filter_by(id=user.id)).one()


def proven_user(gateway: Gateway, user: Caller, proof: Proof) -> Row:
    """A token left on an unlocked screen must not be enough to take the account."""
    gateway.throttle.spend(throttles.GUESSES_AT_ACCOUNT_FROM_ADDRESS, user.id)
    row = read_user(gateway, user)
    if not password_matches(row.password_hash, proof.password):
        raise Refusal(403, "wrong_password", "Your present password is wrong.", field="password")
    gateway.throttle.forgive(throttles.GUESSES_AT_ACCOUNT_FROM_ADDRESS, user.id)
    return row


def profile_of(gateway: Gateway, user: Caller) -> Profile:
    row, settings = read_user(gateway, user), gateway.context.settings
    with gateway.context.database.read() as connection:
        mail_enabled = has_mail_server(connection, settings)
    return Profile(
        **account(row).model_dump(),
        healthy_results=row.healthy_results,
        second_factor_required=settings.require_second_factor,
        mail_enabled=mail_enabled,
    )
