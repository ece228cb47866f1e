"""What keeps an admin, who manages every account, out of the clinicians' patients.

An admin can make a clinician's account and be its user. So patients reach an account only by a clinician's
choice or the operator's, and an admin gets no hold on an account that has any. docs/security.md lists the
chains of steps, and tests/gateway/accounts/test_chains.py tries each.
"""

import shlex

import sqlalchemy as sa

from voxscreen.clinic.care_teams import patients_of
from voxscreen.clinic.errors import Conflict
from voxscreen.clinic.tables import users
from voxscreen.runtime.settings import Settings
from voxscreen.runtime.storage.database import Row


def is_invited(user: Row) -> bool:
    return not user.password_hash and user.sign_on_subject is None


def is_claimed(user: Row) -> bool:
    """Whether its owner has put in a password or a sign-on of their own."""
    return not is_invited(user) and not user.must_change_password


def is_entrusted(connection: sa.Connection, user: Row) -> bool:
    """Whether they have patients, or could be handed some. The caller holds the lock on the user."""
    is_deputy = sa.select(users.c.id).filter_by(deputy_id=user.id).exists()
    return bool(connection.scalar(sa.select(patients_of(user.id).exists() | is_deputy)))


def admin_may_hold_link(connection: sa.Connection, user: Row) -> bool:
    """Asked again when the link is used. It gives nothing new to an admin who set the password."""
    return user.must_change_password or not is_entrusted(connection, user)


def admin_may_set_email(connection: sa.Connection, user: Row) -> bool:
    """One who signs on never types their address, so would not notice that their mail goes elsewhere."""
    return user.sign_on_subject is None and not is_entrusted(connection, user)


def admin_may_hand_over(settings: Settings, leaver: Row, successor: str | None) -> bool:
    admin_can_log_in = settings.local_login and leaver.must_change_password and leaver.totp_secret is None
    return admin_can_log_in or successor == leaver.deputy_id


def for_the_operator(why: str, *arguments: str) -> Conflict:
    command = shlex.join(["voxscreen", "users", *arguments])
    return Conflict("operator_needed", f"{why} Ask the operator to run `{command}`.")
