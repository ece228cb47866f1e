"""Whose worklists may have changed, so that a poll of an unchanged one need not read it.

Whoever locks a patient adds a row for each of their clinicians. A counter would make all of a clinician's
uploads wait for each other, and a time would miss a transaction that commits after a later one.
"""

import sqlalchemy as sa

from voxscreen.clinic.tables import activity, care_teams
from voxscreen.runtime.storage.database import Database

_TEAM = sa.select(care_teams.c.user_id).filter_by(patient_id=sa.bindparam("patient"))
# Inline, it asks for no id back, which a service that may only insert could not read.
_NOTE_TEAM, _NOTE = sa.insert(activity).from_select(["user_id"], _TEAM), sa.insert(activity).inline()
_STAMP = sa.select(sa.func.count(), sa.func.sum(activity.c.id)).filter_by(user_id=sa.bindparam("user"))


def note_for_team(connection: sa.Connection, patient_id: str) -> None:
    connection.execute(_NOTE_TEAM, {"patient": patient_id})


def note_for(connection: sa.Connection, user_id: str) -> None:
    connection.execute(_NOTE, {"user_id": user_id})


def stamp(connection: sa.Connection, user_id: str) -> str:
    """It differs after any change to this clinician's worklist. Read it before the worklist."""
    return str(connection.execute(_STAMP, {"user": user_id}).one())


def compact(database: Database) -> None:
    """A chore. Each clinician's rows give way to a new one, so that no earlier stamp comes back."""
    busy = sa.select(activity.c.user_id).group_by(activity.c.user_id).having(sa.func.count() > 1)
    with database.read() as connection:
        user_ids = connection.scalars(busy).all()
    for user_id in user_ids:
        with database.write_in_bulk() as connection:
            newest = connection.scalar(_NOTE.returning(activity.c.id), {"user_id": user_id})
            connection.execute(sa.delete(activity).filter_by(user_id=user_id).where(activity.c.id < newest))
