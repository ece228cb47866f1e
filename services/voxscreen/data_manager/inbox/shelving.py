"""Setting aside the notices of a clinician's former patients, so that their inbox need not step over them."""

from itertools import count
from typing import Any

import sqlalchemy as sa

from voxscreen.clinic.tables import assessments, care_teams, events, notifications, users
from voxscreen.runtime.context import Context
from voxscreen.runtime.storage.columns import Key

_AT_ONCE = 1000
_SHELVE = sa.update(notifications).values(shelved=True)


def _rows_of(user_id: sa.ColumnElement[str], *index: sa.ColumnElement[Any]) -> sa.Select[Any]:
    """As a range in the index's order. For an equality, PostgreSQL would expect to meet one soon anywhere."""
    return sa.select(index[-1]).where(index[0] >= user_id, index[0] <= user_id).order_by(*index)


def _has_no_patient(user_id: sa.ColumnElement[str]) -> sa.ColumnElement[bool]:
    return _rows_of(user_id, *care_teams.c["user_id", "sort_name"]).limit(1).scalar_subquery().is_(None)


_INDEX, _ID = notifications.c["user_id", "shelved"], sa.bindparam("leaver", type_=Key)
_ALL_SHELVED = _rows_of(users.c.id, *_INDEX).limit(1).scalar_subquery()
_LEAVER = sa.select(users.c.id).where(_has_no_patient(users.c.id), ~_ALL_SHELVED).limit(1)
_SOME = _rows_of(_ID, *_INDEX, notifications.c.id).limit(_AT_ONCE).with_for_update(skip_locked=True)
_SHELVE_SOME = _SHELVE.where(notifications.c.id.in_(_SOME), _has_no_patient(_ID))


def shelve_patient(connection: sa.Connection, patient_id: str, user_id: str) -> None:
    """When a clinician leaves one care team."""
    news = sa.select(events.c.id).join(assessments).where(assessments.c.patient_id == patient_id)
    connection.execute(_SHELVE.where(notifications.c.event_id.in_(news)).filter_by(user_id=user_id))


def shelve_handed_over(context: Context) -> None:
    """A chore, for those who have left every team. The gateway, which hands over, may not touch an inbox."""
    for _ in context.for_a_while(count()):
        with context.database.read() as connection:
            if (leaver := connection.scalar(_LEAVER)) is None:
                return
        with context.database.write_in_bulk() as connection:
            connection.execute(_SHELVE_SOME, {"leaver": leaver})
