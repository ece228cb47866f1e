"""Uploading a recording, from a patient's device or in the clinic."""

from anyio import CapacityLimiter, to_thread
from fastapi import APIRouter, Request

from voxscreen.clinic.callers import Caller
from voxscreen.clinic.care_teams import own_patient
from voxscreen.clinic.errors import Invalid
from voxscreen.clinic.http.admission import Clinician, Device, Phone
from voxscreen.clinic.http.language import Language
from voxscreen.clinic.http.repeats import IdempotencyKey
from voxscreen.clinic.sittings.answers import Answers, urgent_advice
from voxscreen.data_manager.state import InSandbox
from voxscreen.data_manager.uploads.form import upload_form
from voxscreen.data_manager.uploads.intake import Upload, take_answers, take_upload
from voxscreen.data_manager.uploads.schemas import OPENAPI, LoneAnswers, Receipt, UploadFields
from voxscreen.runtime.context import Context
from voxscreen.runtime.fields import Id
from voxscreen.runtime.http.app import InContext
from voxscreen.runtime.metrics import STAGE_SECONDS
from voxscreen.runtime.sandbox import Sandbox

router = APIRouter(prefix="/v1", tags=["recordings"])

# Few uploads are read whole at once, and other requests keep their own threads.
_SMALL_UPLOADS, _LARGE_UPLOADS = CapacityLimiter(6), CapacityLimiter(1)
_SMALL_BYTES = 4 * 2**20


def _receipt(assessment_id: str, fields: UploadFields, language: str) -> Receipt:
    urgent = fields.answers is not None and fields.answers.priority == "urgent"
    return Receipt(assessment_id=assessment_id, urgent_advice=urgent_advice(language) if urgent else None)


async def _receive(
    context: Context,
    sandbox: Sandbox,
    request: Request,
    sender: Caller,
    patient_id: str,
    key: str | None,
    language: str,
) -> Receipt:
    async with upload_form(request) as (files, fields):

        def take() -> str:
            contents = {part: file.file.read() for part, file in files.items()}
            with STAGE_SECONDS.labels("intake").time():
                return take_upload(
                    context, sandbox, Upload(sender, patient_id, key or None, fields, contents)
                )

        small = sum(file.size or 0 for file in files.values()) < _SMALL_BYTES
        assessment_id = await to_thread.run_sync(take, limiter=_SMALL_UPLOADS if small else _LARGE_UPLOADS)
    return _receipt(assessment_id, fields, language)


@router.post("/recordings", status_code=202, openapi_extra=OPENAPI)
async def upload_from_device(
    context: InContext,
    sandbox: InSandbox,
    request: Request,
    device: Device,
    language: Language,
    idempotency_key: IdempotencyKey = None,
) -> Receipt:
    """202 means that the recording is stored and will be decided."""
    assert device.patient_id is not None
    return await _receive(context, sandbox, request, device, device.patient_id, idempotency_key, language)


@router.post("/patients/{patient_id}/recordings", status_code=202, openapi_extra=OPENAPI)
async def upload_in_clinic(
    context: InContext,
    sandbox: InSandbox,
    request: Request,
    clinician: Clinician,
    patient_id: Id,
    language: Language,
    idempotency_key: IdempotencyKey = None,
) -> Receipt:
    """The same, for a recording made in the clinic."""

    def check() -> None:
        with context.database.read() as connection:
            own_patient(connection, clinician, patient_id)

    await to_thread.run_sync(check)
    return await _receive(context, sandbox, request, clinician, patient_id, idempotency_key, language)


@router.post("/me/answers", status_code=202)
def send_answers(
    context: InContext,
    phone: Phone,
    body: LoneAnswers,
    language: Language,
    idempotency_key: IdempotencyKey = None,
) -> Receipt:
    """The patient's answers with no recording. A warning sign reaches the care team at once."""
    assert phone.patient_id is not None
    fields = body.as_upload()
    if fields.answers == Answers():
        raise Invalid("no_answers", "No question is answered. Send at least one answer.")
    upload = Upload(phone, phone.patient_id, idempotency_key or None, fields, {})
    return _receipt(take_answers(context, upload), fields, language)
