"""Making, reading and correcting users' accounts, for the API and the command line alike."""

from collections.abc import Iterator
from contextlib import contextmanager

import sqlalchemy as sa
from sqlalchemy.exc import IntegrityError

from voxscreen.clinic import audit
from voxscreen.clinic.callers import Caller
from voxscreen.clinic.care_teams import patients_of
from voxscreen.clinic.errors import Conflict, NotFound
from voxscreen.clinic.http.repeats import made_earlier
from voxscreen.clinic.notices.password_resets import cancel_resets
from voxscreen.clinic.tables import care_teams, users
from voxscreen.gateway.accounts.safeguards import admin_may_set_email, is_claimed, is_entrusted, is_invited
from voxscreen.gateway.accounts.schemas import Account, Colleague, NewUser, UserCorrection
from voxscreen.gateway.auth.passwords import hash_password
from voxscreen.gateway.auth.tokens import end_logins
from voxscreen.runtime.fields import new_id
from voxscreen.runtime.storage.database import Database, Row

# With no order, PostgreSQL may look through every care team for a user who is in none.
_FIRST_PATIENT = (
    patients_of(users.c.id).with_only_columns(care_teams.c.patient_id).order_by(care_teams.c.sort_name)
)
_HAS_PATIENTS = _FIRST_PATIENT.limit(1).scalar_subquery().is_not(None)
_ACCOUNTS = sa.select(users, _HAS_PATIENTS.label("has_patients")).order_by(users.c.email)
_EMAIL_TAKEN = "email_taken", "There is already a user with this email address."


def _account(user: Row) -> Account:
    return Account(
        **user._asdict(),
        second_factor=user.totp_secret is not None,
        invited=is_invited(user),
        signs_on=user.sign_on_subject is not None,
    )


def account(connection: sa.Connection, user_id: str) -> Account:
    return _account(connection.execute(_ACCOUNTS.where(users.c.id == user_id)).one())


def all_accounts(connection: sa.Connection) -> list[Account]:
    return [_account(user) for user in connection.execute(_ACCOUNTS)]


def active_clinicians(connection: sa.Connection) -> list[Colleague]:
    active = sa.select(users).filter_by(role="clinician", active=True).order_by(users.c.name)
    return [Colleague(**row._asdict(), claimed=is_claimed(row)) for row in connection.execute(active)]


def find_locked(connection: sa.Connection, **equal: object) -> Row | None:
    return connection.execute(sa.select(users).filter_by(**equal).with_for_update(key_share=True)).first()


def locked_user(connection: sa.Connection, user_id: str) -> Row:
    if (user := find_locked(connection, id=user_id)) is None:
        raise NotFound("user")
    return user


def update_user(connection: sa.Connection, user_id: str, **changes: object) -> None:
    connection.execute(sa.update(users).filter_by(id=user_id), changes)


@contextmanager
def _one_account_an_address() -> Iterator[None]:
    try:
        yield
    except IntegrityError:
        raise Conflict(*_EMAIL_TAKEN, field="email") from None


def insert_user(
    connection: sa.Connection, creator: Caller, user: NewUser, password_hash: str, user_id: str
) -> Account:
    if made_earlier(connection, users, user_id, email=user.email, role=user.role):
        return account(connection, user_id)
    row = user.model_dump(exclude={"password"}) | {
        "id": user_id,
        "password_hash": password_hash,
        "must_change_password": bool(password_hash) and creator.kind == "admin",
    }
    with _one_account_an_address():
        connection.execute(sa.insert(users), row)
    audit.record(connection, creator, "create_user", subject_id=user_id)
    return account(connection, user_id)


def create_user(database: Database, creator: Caller, user: NewUser, user_id: str | None = None) -> Account:
    password_hash = hash_password(user.password) if user.password else ""
    with database.write() as connection:
        return insert_user(connection, creator, user, password_hash, user_id or new_id())


def set_email(connection: sa.Connection, caller: Caller, user_id: str, email: str) -> None:
    """Links that went to the old address end, and so do logins, but for the caller's present one."""
    with _one_account_an_address():
        update_user(connection, user_id, email=email, proposed_email=None)
    cancel_resets(connection, user_id)
    end_logins(connection, user_id, keep=caller.login_id)
    audit.record(connection, caller, "change_email", subject_id=user_id)


def _correct_email(connection: sa.Connection, caller: Caller, user: Row, email: str) -> None:
    if email == user.email:
        update_user(connection, user.id, proposed_email=None)
    elif caller.kind == "operator" or admin_may_set_email(connection, user):
        set_email(connection, caller, user.id, email)
    elif connection.scalar(sa.select(users.c.id).filter_by(email=email)):
        raise Conflict(*_EMAIL_TAKEN, field="email")
    elif email != user.proposed_email:
        update_user(connection, user.id, proposed_email=email)
        audit.record(connection, caller, "propose_email", subject_id=user.id)


def _change_role(connection: sa.Connection, caller: Caller, user: Row, role: str) -> None:
    if user.id == caller.id:
        raise Conflict("own_account", "Another admin must change your role.", field="role")
    if is_entrusted(connection, user):
        detail = (
            "They have patients or are somebody's deputy, and an admin may be neither. Deactivate them first."
        )
        raise Conflict("has_patients", detail, field="role")
    update_user(connection, user.id, role=role, deputy_id=None)
    end_logins(connection, user.id)
    audit.record(connection, caller, f"make_{role}", subject_id=user.id)


def correct_user(connection: sa.Connection, caller: Caller, user: Row, wanted: UserCorrection) -> Account:
    """The caller holds the lock on the user."""
    if wanted.name and wanted.name != user.name:
        update_user(connection, user.id, name=wanted.name)
        audit.record(connection, caller, "rename_user", subject_id=user.id)
    if wanted.role and wanted.role != user.role:
        _change_role(connection, caller, user, wanted.role)
    if wanted.email:
        _correct_email(connection, caller, user, wanted.email)
    return account(connection, user.id)
