"""Erasing a patient. A long history goes a part at a time, oldest first, so that it holds up no upload."""

import sqlalchemy as sa

from voxscreen.clinic import audit
from voxscreen.clinic.callers import Caller
from voxscreen.clinic.care_teams import own_patient
from voxscreen.clinic.integration.changes import note_erasure
from voxscreen.clinic.tables import assessments, care_teams, name_words, patients, recordings
from voxscreen.data_manager.recordings.loose_objects import disown_arriving, schedule_deletion
from voxscreen.runtime.storage.database import Database

ASSESSMENTS_AT_ONCE = 25
# Of patients. Beyond this, rebuilding the indexes of their names would hold up uploads.
_MOST_REINDEXED = 5000


def _let_go_of_audio(connection: sa.Connection, which: sa.ColumnElement[bool]) -> set[str]:
    audio = sa.select(recordings.c.object_key).where(which).order_by(recordings.c.id)
    keys = {key for key in connection.scalars(audio.with_for_update()) if key}
    schedule_deletion(connection, keys)
    return keys


def _rebuild_name_indexes(connection: sa.Connection) -> None:
    """SQLite overwrites a deleted entry, but not the copies that moving it between pages left behind."""
    if connection.scalar(sa.select(patients.c.id).offset(_MOST_REINDEXED).limit(1)) is None:
        # The first has no row ids, so this rebuilds its rows too.
        for table in (name_words, care_teams):
            connection.exec_driver_sql(f"REINDEX {table.name}")


def erase(database: Database, clinician: Caller, patient_id: str) -> set[str]:
    """Returns the keys of their audio, which is now due for deletion.

    The patient goes last, so an erasure that was cut short leaves them listed, and can be repeated.
    """
    theirs = sa.select(assessments.c.id).filter_by(patient_id=patient_id).order_by(assessments.c.recorded_at)
    keys, begun = set[str](), False
    while True:
        with database.write_in_bulk() as connection:
            own_patient(connection, clinician, patient_id, lock=True)
            oldest = connection.scalars(theirs.limit(ASSESSMENTS_AT_ONCE)).all()
            if len(oldest) < ASSESSMENTS_AT_ONCE:
                audit.record(connection, clinician, "erase_patient", patient_id)
                note_erasure(connection, patient_id)
                keys |= _let_go_of_audio(connection, recordings.c.patient_id == patient_id)
                connection.execute(sa.delete(patients).filter_by(id=patient_id))
                if database.embedded:
                    _rebuild_name_indexes(connection)
                return keys.union(disown_arriving(connection, patient_id))
            if not begun:
                audit.record(connection, clinician, "begin_erasure", patient_id)
            keys |= _let_go_of_audio(connection, recordings.c.assessment_id.in_(oldest))
            connection.execute(sa.delete(assessments).where(assessments.c.id.in_(oldest)))
            begun = True
