"""Shutting a user out: for now, or for good."""

from itertools import count

import sqlalchemy as sa

from voxscreen.clinic import audit
from voxscreen.clinic.callers import Caller
from voxscreen.clinic.care_teams import count_alone, handover_required, leave_some, patients_of
from voxscreen.clinic.errors import Conflict
from voxscreen.clinic.notices.password_resets import cancel_resets
from voxscreen.clinic.tables import users
from voxscreen.gateway.accounts.queries import locked_user, update_user
from voxscreen.gateway.accounts.safeguards import admin_may_hand_over, for_the_operator
from voxscreen.gateway.auth.tokens import end_logins
from voxscreen.runtime.context import Context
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


def _require_leave_to_hand_over(settings: Settings, caller: Caller, user: Row, successor: str) -> None:
    if caller.kind != "operator" and not admin_may_hand_over(settings, user, successor):
        raise for_the_operator(
            "An admin can hand patients only to the deputy whom their clinician named. "
            "You can suspend this user meanwhile.",
            *("deactivate", user.email, "--hand-over-to", "EMAIL"),
        )


def deactivate(context: Context, caller: Caller, user_id: str, successor: str | None) -> None:
    """A few patients at a time, so that it holds up no upload. A refusal at the start changes nothing.

    One that is cut short leaves the user suspended, with the rest of their patients, and can be repeated.
    """
    with context.database.read() as connection:
        alone = count_alone(connection, user_id)
    for turn in count():
        with context.database.write_in_bulk() as connection:
            user = locked_user(connection, user_id)
            if turn == 0:
                _shut_out(connection, caller, user)
            elif user.active:
                raise Conflict("activated", "They were activated meanwhile, and keep their other patients.")
            if alone and not successor:
                raise handover_required(alone)
            left, handed_over = leave_some(connection, user_id, successor)
            if successor and (alone or handed_over):
                _require_leave_to_hand_over(context.settings, caller, user, successor)
            if handed_over:
                audit.record(connection, caller, "hand_over", *handed_over, subject_id=successor)
            own_entry = [None] if turn == 0 else []
            if own_entry or left:
                audit.record(connection, caller, "deactivate_user", *own_entry, *left, subject_id=user_id)
            if not connection.scalar(sa.select(patients_of(user_id).exists())):
                named = (users.c.id == user_id) | (users.c.deputy_id == user_id)
                connection.execute(sa.update(users).where(named), {"deputy_id": None})
                return
