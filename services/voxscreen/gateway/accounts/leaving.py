"""Shutting a user out: for now, or for good."""

import sqlalchemy as sa

from voxscreen.clinic import audit
from voxscreen.clinic.callers import Caller
from voxscreen.clinic.care_teams import leave_all
from voxscreen.clinic.errors import Conflict
from voxscreen.clinic.notices.password_resets import cancel_resets
from voxscreen.clinic.tables import users
from voxscreen.gateway.accounts.queries import update_user
from voxscreen.gateway.accounts.safeguards import admin_may_hand_over, for_the_operator
from voxscreen.gateway.auth.tokens import end_logins
from voxscreen.runtime.settings import Settings
from voxscreen.runtime.storage.database import Row


def _shut_out(connection: sa.Connection, caller: Caller, user: Row) -> None:
    if user.id == caller.id:
        raise Conflict("own_account", "Another admin must do this to your account.")
    update_user(connection, user.id, active=False)
    cancel_resets(connection, user.id)
    end_logins(connection, user.id)


def suspend(connection: sa.Connection, admin: Caller, user: Row) -> None:
    _shut_out(connection, admin, user)
    audit.record(connection, admin, "suspend_user", subject_id=user.id)


def deactivate(
    connection: sa.Connection, settings: Settings, caller: Caller, user: Row, successor: str | None
) -> None:
    _shut_out(connection, caller, user)
    left, handed_over = leave_all(connection, user.id, successor)
    if handed_over:
        if caller.kind != "operator" and not admin_may_hand_over(settings, user, successor):
            raise for_the_operator(
                "An admin can hand patients only to the deputy whom their clinician named. "
                "You can suspend this user meanwhile.",
                *("deactivate", user.email, "--hand-over-to", "EMAIL"),
            )
        audit.record(connection, caller, "hand_over", *handed_over, subject_id=successor)
    named = (users.c.id == user.id) | (users.c.deputy_id == user.id)
    connection.execute(sa.update(users).where(named), {"deputy_id": None})
    audit.record(connection, caller, "deactivate_user", None, *left, subject_id=user.id)
