"""Listening to and looking at a recording."""

from anyio import CapacityLimiter, to_thread
from fastapi import APIRouter, Response

from voxscreen.clinic.http.admission import Clinician
from voxscreen.data_manager.recordings.queries import download_of, playback_of, read_converted
from voxscreen.data_manager.recordings.schemas import Plots
from voxscreen.data_manager.state import InSandbox
from voxscreen.runtime.fields import Id
from voxscreen.runtime.http.app import InContext
from voxscreen.runtime.http.downloads import gives

router = APIRouter(prefix="/v1/recordings/{recording_id}", tags=["recordings"])
# Each holds a whole recording in memory, so the others wait before they read theirs.
_CONVERTING = CapacityLimiter(2)


@router.get("/original", **gives("*/*", "The file, under its own media type"))
def download_original(context: InContext, clinician: Clinician, recording_id: Id) -> Response:
    """The bytes that were uploaded."""
    return download_of(context, clinician, recording_id)


@router.get("/playback.wav", **gives("audio/wav", "One channel"))
async def play_recording(
    context: InContext, sandbox: InSandbox, clinician: Clinician, recording_id: Id
) -> Response:
    """This channel as a WAV that any browser plays, whatever was uploaded."""
    return await to_thread.run_sync(
        playback_of, context, sandbox, clinician, recording_id, limiter=_CONVERTING
    )


@router.get("/plots")
async def plot_recording(
    context: InContext, sandbox: InSandbox, clinician: Clinician, recording_id: Id
) -> Plots:
    """The waveform, the spectrogram and, for EGG, a few cycles."""
    plots = await to_thread.run_sync(
        read_converted, context, sandbox, clinician, recording_id, "plots", limiter=_CONVERTING
    )
    return Plots.model_validate_json(plots)
