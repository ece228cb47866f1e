"""Users' accounts, for the API and the command line alike."""

from datetime import datetime
from typing import Literal

import sqlalchemy as sa
from pydantic import BaseModel
from sqlalchemy.exc import IntegrityError

from voxscreen.clinic import audit
from voxscreen.clinic.callers import OPERATOR, Caller
from voxscreen.clinic.tables import users
from voxscreen.errors import VoxscreenError
from voxscreen.gateway.auth.passwords import hash_password
from voxscreen.gateway.auth.tokens import end_logins
from voxscreen.runtime.fields import Email, Name, Password, new_id
from voxscreen.runtime.storage.database import Database, Row

Role = Literal["admin", "clinician"]


class AccountError(VoxscreenError):
    """The account exists already, or does not exist."""


class NewUser(BaseModel):
    email: Email
    name: Name
    password: Password
    role: Role


class Account(BaseModel):
    id: str
    email: str
    name: str
    role: Role
    active: bool
    second_factor: bool
    created_at: datetime


def account(user: Row) -> Account:
    return Account(**user._asdict(), second_factor=user.totp_secret is not None)


def create_user(database: Database, creator: Caller, user: NewUser) -> Account:
    row = user.model_dump(exclude={"password"}) | {
        "id": new_id(),
        "password_hash": hash_password(user.password),
    }
    try:
        with database.write() as connection:
            created = connection.execute(sa.insert(users).returning(users), row).one()
            audit.record(connection, creator, "create_user", subject_id=created.id)
    except IntegrityError:
        raise AccountError("There is already a user with this email address.") from None
    return account(created)


def recover_account(database: Database, email: str, action: str, **changes: object) -> None:
    """For an operator at the command line, when a user cannot get in any other way."""
    with database.write() as connection:
        theirs = sa.update(users).filter_by(email=email.strip().lower()).returning(users.c.id)
        user_id = connection.scalar(theirs, changes)
        if user_id is None:
            raise AccountError(f"There is no user {email}.")
        end_logins(connection, user_id)
        audit.record(connection, OPERATOR, action, subject_id=user_id)
