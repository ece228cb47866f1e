"""Users' accounts, for the API and the command line alike."""

import sqlalchemy as sa
from sqlalchemy.exc import IntegrityError

from voxscreen.clinic import audit
from voxscreen.clinic.callers import OPERATOR, Caller
from voxscreen.clinic.care_teams import leave_all
from voxscreen.clinic.errors import Conflict, NotFound
from voxscreen.clinic.http.repeats import made_earlier
from voxscreen.clinic.notices.deliveries import queue_delivery
from voxscreen.clinic.notices.mail_server import has_mail_server
from voxscreen.clinic.notices.password_resets import cancel_resets, new_reset_link
from voxscreen.clinic.tables import users
from voxscreen.errors import VoxscreenError
from voxscreen.gateway.accounts.schemas import Account, Colleague, NewAccount, NewUser, PasswordReset
from voxscreen.gateway.auth.passwords import hash_password
from voxscreen.gateway.auth.tokens import end_logins
from voxscreen.runtime.context import Context
from voxscreen.runtime.fields import new_id
from voxscreen.runtime.storage.database import Database, Row


def account(user: Row) -> Account:
    return Account(
        **user._asdict(), second_factor=user.totp_secret is not None, invited=not user.password_hash
    )


def _insert_user(
    connection: sa.Connection, creator: Caller, user: NewUser, password_hash: str, user_id: str
) -> Account:
    if earlier := made_earlier(connection, users, user_id, email=user.email, role=user.role):
        return account(earlier)
    row = user.model_dump(exclude={"password"}) | {
        "id": user_id,
        "password_hash": password_hash,
        "must_change_password": bool(password_hash) and creator.kind == "admin",
    }
    try:
        created = connection.execute(sa.insert(users).returning(users), row).one()
    except IntegrityError:
        detail = "There is already a user with this email address."
        raise Conflict("email_taken", detail, field="email") from None
    audit.record(connection, creator, "create_user", subject_id=created.id)
    return account(created)


def create_user(database: Database, creator: Caller, user: NewUser, user_id: str | None = None) -> Account:
    assert user.password is not None
    password_hash = hash_password(user.password)
    with database.write() as connection:
        return _insert_user(connection, creator, user, password_hash, user_id or new_id())


def invite_user(context: Context, admin: Caller, user: NewUser, user_id: str) -> NewAccount:
    with context.database.write() as connection:
        created = _insert_user(connection, admin, user, "", user_id)
        # A repeat must not give a way into an account that has been taken up since.
        invitation = start_reset(context, connection, created.id) if created.invited else None
        return NewAccount(**dict(created), invitation=invitation)


def recover_account(database: Database, email: str, action: str, **changes: object) -> None:
    """For an operator at the command line, when a user cannot get in any other way."""
    with database.write() as connection:
        theirs = sa.update(users).filter_by(email=email.strip().lower()).returning(users.c.id)
        user_id = connection.scalar(theirs, changes)
        if user_id is None:
            raise VoxscreenError(f"There is no user {email}.")
        if "password_hash" in changes:
            update_user(connection, user_id, must_change_password=False)
            cancel_resets(connection, user_id)
        end_logins(connection, user_id)
        audit.record(connection, OPERATOR, action, subject_id=user_id)


def locked_user(connection: sa.Connection, user_id: str) -> Row:
    user = connection.execute(sa.select(users).filter_by(id=user_id).with_for_update(key_share=True)).first()
    if user is None:
        raise NotFound("user")
    return user


def all_accounts(connection: sa.Connection) -> list[Account]:
    return [account(user) for user in connection.execute(sa.select(users).order_by(users.c.email))]


def active_clinicians(connection: sa.Connection) -> list[Colleague]:
    active = sa.select(users).filter_by(role="clinician", active=True).order_by(users.c.name)
    return [Colleague(**row._asdict()) for row in connection.execute(active)]


def update_user(connection: sa.Connection, user_id: str, **changes: object) -> None:
    connection.execute(sa.update(users).filter_by(id=user_id), changes)


def deactivate(connection: sa.Connection, admin: Caller, user_id: str, successor: str | None) -> None:
    if user_id == admin.id:
        raise Conflict("own_account", "Another admin must deactivate your account.")
    locked_user(connection, user_id)
    update_user(connection, user_id, active=False)
    cancel_resets(connection, user_id)
    left, handed_over = leave_all(connection, user_id, successor)
    if handed_over:
        audit.record(connection, admin, "hand_over", *handed_over, subject_id=successor)
    end_logins(connection, user_id)
    audit.record(connection, admin, "deactivate_user", None, *left, subject_id=user_id)


def start_reset(context: Context, connection: sa.Connection, user_id: str) -> PasswordReset:
    if not locked_user(connection, user_id).active:
        raise Conflict("inactive", "Activate this user first.")
    cancel_resets(connection, user_id)
    if not has_mail_server(connection, context.settings):
        return PasswordReset(mailed=False, url=new_reset_link(connection, context.settings, user_id))
    queue_delivery(context, connection, "password_reset", user_id=user_id, priority="raised")
    return PasswordReset(mailed=True, url=None)
