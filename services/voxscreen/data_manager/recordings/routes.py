"""Listening to and looking at a recording."""

from fastapi import APIRouter, Response
from fastapi.responses import StreamingResponse

from voxscreen.clinic.http.admission import Clinician
from voxscreen.data_manager.recordings.queries import read_converted, read_original
from voxscreen.data_manager.recordings.schemas import Plots
from voxscreen.data_manager.state import InSandbox
from voxscreen.runtime.fields import Id
from voxscreen.runtime.http.app import InContext
from voxscreen.runtime.storage.objects import ObjectStore

router = APIRouter(prefix="/v1/recordings/{recording_id}", tags=["recordings"])


@router.get("/original", response_class=Response, responses={200: {"content": {"*/*": {}}}})
def download_original(context: InContext, clinician: Clinician, recording_id: Id) -> Response:
    """The bytes that were uploaded."""
    recording, pieces = read_original(context, clinician, recording_id, ObjectStore.open)
    disposition = f'attachment; filename="{recording_id}.{recording.extension.lstrip(".")}"'
    headers = {"Content-Disposition": disposition, "Content-Length": str(recording.size_bytes)}
    return StreamingResponse(pieces, media_type=recording.media_type, headers=headers)


@router.get("/playback.wav", response_class=Response, responses={200: {"content": {"audio/wav": {}}}})
def play_recording(
    context: InContext, sandbox: InSandbox, clinician: Clinician, recording_id: Id
) -> Response:
    """This channel as a WAV that any browser plays, whatever was uploaded."""
    return Response(
        read_converted(context, sandbox, clinician, recording_id, "playback"), media_type="audio/wav"
    )


@router.get("/plots")
def plot_recording(context: InContext, sandbox: InSandbox, clinician: Clinician, recording_id: Id) -> Plots:
    """The waveform, the spectrogram and, for EGG, a few cycles."""
    return Plots.model_validate_json(read_converted(context, sandbox, clinician, recording_id, "plots"))
