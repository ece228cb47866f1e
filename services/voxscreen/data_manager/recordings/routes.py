"""Listening to and looking at a recording."""

import sqlalchemy as sa
from fastapi import APIRouter, Response

from voxscreen.clinic import audit
from voxscreen.clinic.callers import Caller, Clinician
from voxscreen.clinic.tables import care_teams, recordings
from voxscreen.data_manager.state import InSandbox
from voxscreen.errors import UnreadableAudio
from voxscreen.runtime.context import Context
from voxscreen.runtime.fields import Id
from voxscreen.runtime.http.app import InContext, Refusal, not_found
from voxscreen.runtime.sandbox import HelperLost, Sandbox
from voxscreen.runtime.storage.database import Row
from voxscreen.runtime.storage.objects import MissingObject

router = APIRouter(prefix="/v1/recordings/{recording_id}", tags=["recordings"])


def _original(context: Context, clinician: Caller, recording_id: str) -> tuple[Row, bytes]:
    own = (
        sa.select(
            *recordings.c["patient_id", "assessment_id", "channel", "object_key", "media_type", "extension"]
        )
        .join(care_teams, care_teams.c.patient_id == recordings.c.patient_id)
        .where(recordings.c.id == recording_id, care_teams.c.user_id == clinician.id)
    )
    with context.database.read() as connection:
        recording = connection.execute(own).first()
    if recording is None:
        raise not_found("recording")
    if recording.object_key is None:
        raise Refusal(410, "audio_expired", "The audio was removed when its retention time ended.")
    audit.record_read(
        context.database, clinician, "read_audio", [recording.patient_id], recording.assessment_id
    )
    try:
        return recording, context.store.get(recording.object_key)
    except MissingObject:
        raise Refusal(
            410, "audio_missing", "The audio is missing from the store. Tell the operator."
        ) from None


def _converted(context: Context, sandbox: Sandbox, clinician: Caller, recording_id: str, form: str) -> bytes:
    recording, data = _original(context, clinician, recording_id)
    try:
        converted: bytes = sandbox.call(f"voxscreen.data_manager.sandboxed:{form}", data, recording.channel)
    except (UnreadableAudio, HelperLost) as error:
        raise Refusal(422, "unreadable_audio", f"{error}. The original can still be downloaded.") from None
    return converted


@router.get("/original", response_class=Response, responses={200: {"content": {"*/*": {}}}})
def download_original(context: InContext, clinician: Clinician, recording_id: Id) -> Response:
    """The bytes that were uploaded."""
    recording, data = _original(context, clinician, recording_id)
    disposition = f'attachment; filename="{recording_id}.{recording.extension.lstrip(".")}"'
    return Response(data, media_type=recording.media_type, headers={"Content-Disposition": disposition})


@router.get("/playback.wav", response_class=Response, responses={200: {"content": {"audio/wav": {}}}})
def play_recording(
    context: InContext, sandbox: InSandbox, clinician: Clinician, recording_id: Id
) -> Response:
    """This channel as a WAV that any browser plays, whatever was uploaded."""
    return Response(_converted(context, sandbox, clinician, recording_id, "playback"), media_type="audio/wav")


@router.get("/plots")
def plot_recording(
    context: InContext, sandbox: InSandbox, clinician: Clinician, recording_id: Id
) -> Response:
    """The waveform, the spectrogram and, for EGG, a few cycles."""
    return Response(
        _converted(context, sandbox, clinician, recording_id, "plots"), media_type="application/json"
    )
