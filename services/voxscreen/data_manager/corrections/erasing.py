"""Erasing the audio of one assessment, and not its whole patient."""

import sqlalchemy as sa

from voxscreen.clinic.assessments import State
from voxscreen.clinic.callers import Caller
from voxscreen.clinic.corrections.history import note_correction
from voxscreen.clinic.errors import Conflict
from voxscreen.clinic.integration.changes import note_assessment
from voxscreen.clinic.tables import recordings
from voxscreen.data_manager.recordings.loose_objects import schedule_deletion


def erase_audio(connection: sa.Connection, clinician: Caller, state: State) -> set[str]:
    """Returns the keys that are now due for deletion. The caller holds the lock on the patient."""
    if not state["withdrawn_at"]:
        raise Conflict("not_withdrawn", "Withdraw the assessment first.")
    if state["status"] == "pending":
        raise Conflict("pending", "A recording is still being analysed. Erase it in a moment.")
    audio = sa.select(recordings.c.object_key).filter_by(assessment_id=state["id"]).order_by(recordings.c.id)
    if keys := {key for key in connection.scalars(audio.with_for_update()) if key}:
        connection.execute(sa.update(recordings).filter_by(assessment_id=state["id"]), {"object_key": None})
        schedule_deletion(connection, keys)
        note_correction(connection, clinician, state, "audio_erased", "")
        note_assessment(connection, state["id"], "update")
    return keys
