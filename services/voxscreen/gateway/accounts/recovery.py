"""What the operator does at the command line, when a user cannot get in any other way."""

from collections.abc import Iterator
from contextlib import contextmanager

import sqlalchemy as sa

from voxscreen.clinic import audit
from voxscreen.clinic.callers import OPERATOR
from voxscreen.errors import VoxscreenError
from voxscreen.gateway.accounts.credentials import replace_credentials
from voxscreen.gateway.accounts.queries import find_locked
from voxscreen.gateway.auth.passwords import hash_password
from voxscreen.gateway.auth.tokens import end_logins
from voxscreen.runtime.storage.database import Database, Row


def user_at(connection: sa.Connection, email: str) -> Row:
    """The address is not checked, since an earlier release took some that are refused today."""
    if (user := find_locked(connection, email=email.strip().lower())) is None:
        raise VoxscreenError(f"There is no user {email}.")
    return user


@contextmanager
def recovering(database: Database, email: str, action: str) -> Iterator[tuple[sa.Connection, Row]]:
    """One transaction on the user, which also ends their logins and is in the audit trail."""
    with database.write() as connection:
        user = user_at(connection, email)
        yield connection, user
        end_logins(connection, user.id)
        audit.record(connection, OPERATOR, action, subject_id=user.id)


def set_password(database: Database, email: str, password: str, **changes: object) -> None:
    password_hash = hash_password(password)
    with recovering(database, email, "set_password") as (connection, user):
        replace_credentials(connection, user.id, keep=None, password_hash=password_hash, **changes)
