"""Putting changes in an order that a reader can rely on.

A row's id and time are taken before its transaction commits, so a reader who went by either could pass one
that is yet to appear. A number is given only to a row that has appeared, by one transaction at a time. So
those who write changes wait for nobody, and nothing ever turns up below a number that has been seen.
"""

from itertools import count
from typing import Any

import sqlalchemy as sa

from voxscreen.clinic.tables import changes
from voxscreen.runtime.context import Context
from voxscreen.runtime.fields import now
from voxscreen.runtime.storage.database import Database

BATCH = 500
_LOCK = 0x766F7863
_UNNUMBERED = sa.select(changes.c.id).filter_by(number=None).order_by(changes.c.id)
_NUMBER = sa.update(changes).filter_by(id=sa.bindparam("change"))


def _highest(column: sa.ColumnElement[Any]) -> sa.Select[Any]:
    return sa.select(sa.func.max(column)).where(column.is_not(None))


def number_batch(database: Database) -> bool:
    """True if more may be waiting."""
    with database.read() as connection:
        if connection.scalar(_UNNUMBERED.limit(1)) is None:
            return False
    with database.write_in_bulk() as connection:
        if not database.embedded:
            connection.execute(sa.select(sa.func.pg_advisory_xact_lock(_LOCK)))
        # An erasure may hold some, and they can wait.
        waiting = connection.scalars(_UNNUMBERED.limit(BATCH).with_for_update(skip_locked=True)).all()
        if not waiting:
            return False
        first = (connection.scalar(_highest(changes.c.number)) or 0) + 1
        rows = [{"change": key, "number": at, "numbered_at": None} for at, key in enumerate(waiting, first)]
        # This says that all up to here happened before now. A clock that has gone back cannot say so.
        latest, moment = connection.scalar(_highest(changes.c.numbered_at)), now()
        if latest is None or latest < moment:
            rows[-1]["numbered_at"] = moment
        connection.execute(_NUMBER, rows)
    return len(waiting) == BATCH


def number_changes(context: Context) -> None:
    """A chore. The sooner a change is numbered, the closer to a given time a list can begin."""
    for _ in context.for_a_while(count()):
        if not number_batch(context.database):
            return
