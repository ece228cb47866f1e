"""Fetching a recording's audio for a clinician, with its entry in the audit trail."""

from collections.abc import Callable
from typing import TypeVar

import sqlalchemy as sa

from voxscreen.clinic import audit
from voxscreen.clinic.callers import Caller
from voxscreen.clinic.care_teams import cares_for
from voxscreen.clinic.errors import Gone, Invalid, NotFound
from voxscreen.clinic.tables import recordings
from voxscreen.errors import Unavailable, UnreadableAudio
from voxscreen.runtime.context import Context
from voxscreen.runtime.sandbox import HelperLost, HelperStalled, Sandbox
from voxscreen.runtime.storage.database import Row
from voxscreen.runtime.storage.objects import MissingObject, ObjectStore

Audio = TypeVar("Audio")


def read_original(
    context: Context, clinician: Caller, recording_id: str, read: Callable[[ObjectStore, str], Audio]
) -> tuple[Row, Audio]:
    own = sa.select(
        *recordings.c[
            "patient_id", "assessment_id", "channel", "object_key", "media_type", "extension", "size_bytes"
        ]
    ).where(recordings.c.id == recording_id, cares_for(clinician.id, recordings.c.patient_id))
    with context.database.read() as connection:
        recording = connection.execute(own).first()
    if recording is None:
        raise NotFound("recording")
    if recording.object_key is None:
        raise Gone("audio_expired", "The audio was removed when its retention time ended.")
    audit.record_read(
        context.database, clinician, "read_audio", [recording.patient_id], recording.assessment_id
    )
    try:
        return recording, read(context.store, recording.object_key)
    except MissingObject:
        raise Gone(
            "audio_missing", "The audio is missing from the store, or damaged. Tell the operator."
        ) from None


def read_converted(
    context: Context, sandbox: Sandbox, clinician: Caller, recording_id: str, form: str
) -> bytes:
    recording, data = read_original(context, clinician, recording_id, ObjectStore.get)
    try:
        converted: bytes = sandbox.call(f"voxscreen.data_manager.sandboxed:{form}", data, recording.channel)
    except HelperStalled as error:
        raise Unavailable(str(error)) from None
    except (UnreadableAudio, HelperLost) as error:
        raise Invalid("unreadable_audio", f"{error}. The original can still be downloaded.") from None
    return converted
