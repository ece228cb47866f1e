"""Fetching a recording's audio for a clinician, with its entry in the audit trail."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from tempfile import TemporaryFile

import sqlalchemy as sa

from voxscreen.clinic import audit
from voxscreen.clinic.callers import Caller
from voxscreen.clinic.care_teams import cares_for
from voxscreen.clinic.errors import Gone, Invalid, NotFound
from voxscreen.clinic.tables import recordings
from voxscreen.errors import Unavailable, UnreadableAudio
from voxscreen.runtime.context import Context
from voxscreen.runtime.http.downloads import Download, Pieces
from voxscreen.runtime.sandbox import HelperLost, HelperStalled, Sandbox
from voxscreen.runtime.storage.database import Row
from voxscreen.runtime.storage.objects import CHUNK_BYTES, MissingObject


def _audible(context: Context, clinician: Caller, recording_id: str) -> Row:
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
        raise Gone("audio_expired", "The audio was erased, or removed when its retention time ended.")
    audit.record_read(
        context.database, clinician, "read_audio", [recording.patient_id], recording.assessment_id
    )
    return recording


@contextmanager
def _reading() -> Iterator[None]:
    try:
        yield
    except MissingObject:
        raise Gone(
            "audio_missing", "The audio is missing from the store, or damaged. Tell the operator."
        ) from None


def download_of(context: Context, clinician: Caller, recording_id: str) -> Download:
    recording = _audible(context, clinician, recording_id)
    disposition = f'attachment; filename="{recording_id}.{recording.extension.lstrip(".")}"'
    headers = {"Content-Disposition": disposition, "Content-Length": str(recording.size_bytes)}
    with _reading():
        return Download(context.store.stream(recording.object_key), recording.media_type, headers)


def playback_of(context: Context, sandbox: Sandbox, clinician: Caller, recording_id: str) -> Download:
    """It waits in a temporary file, since the listener may be slow."""
    wav = read_converted(context, sandbox, clinician, recording_id, "playback")
    file = TemporaryFile()  # noqa: SIM115
    size_bytes = file.write(wav)

    def pieces() -> Pieces:
        with file:
            file.seek(0)
            yield from iter(partial(file.read, CHUNK_BYTES), b"")

    return Download(pieces(), "audio/wav", {"Content-Length": str(size_bytes)})


def read_converted(
    context: Context, sandbox: Sandbox, clinician: Caller, recording_id: str, form: str
) -> bytes:
    recording = _audible(context, clinician, recording_id)
    with _reading():
        data = context.store.get(recording.object_key)
    try:
        converted: bytes = sandbox.call(f"voxscreen.data_manager.sandboxed:{form}", data, recording.channel)
    except HelperStalled as error:
        raise Unavailable(str(error)) from None
    except (UnreadableAudio, HelperLost) as error:
        raise Invalid("unreadable_audio", f"{error}. The original can still be downloaded.") from None
    return converted
