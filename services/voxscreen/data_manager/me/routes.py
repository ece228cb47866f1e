"""What a patient's device may see: whether to record again, and clinicians' messages. Never a score."""

from fastapi import APIRouter

from voxscreen.clinic import audit
from voxscreen.clinic.care_teams import own_patient
from voxscreen.clinic.http.admission import Device, Phone
from voxscreen.clinic.http.language import Language
from voxscreen.data_manager.assessments.waiting import Wait, once_settled
from voxscreen.data_manager.me.queries import messages_to, progress, withdrawn_messages
from voxscreen.data_manager.me.schemas import Messages, Owner, Progress
from voxscreen.runtime.fields import Id
from voxscreen.runtime.http.app import InContext
from voxscreen.runtime.http.paging import Limit

router = APIRouter(prefix="/v1/me", tags=["the patient's devices"])


@router.get("")
def get_owner(context: InContext, phone: Phone) -> Owner:
    """Whose phone this is. Show it before recording, or a shared phone files one voice under another."""
    assert phone.patient_id is not None
    with context.database.read() as connection:
        patient = own_patient(connection, phone, phone.patient_id)
    audit.record_read(context.database, phone, "read_own_name", [patient.id])
    return Owner(patient_name=patient.name, tasks=patient.tasks)


@router.get("/assessments/{assessment_id}")
async def get_progress(
    context: InContext, device: Device, assessment_id: Id, language: Language, wait: Wait = 0
) -> Progress:
    def poll(last_chance: bool) -> Progress | None:
        with context.database.read() as connection:
            seen = progress(connection, device, assessment_id, language)
        return seen if last_chance or seen.status != "pending" else None

    return await once_settled(context, assessment_id, wait, poll)


@router.get("/messages")
def list_messages(context: InContext, phone: Phone, limit: Limit = 100) -> Messages:
    """Newest first."""
    assert phone.patient_id is not None
    with context.database.read() as connection:
        items = messages_to(connection, phone.patient_id, limit)
        withdrawn = withdrawn_messages(connection, phone.patient_id, limit)
    if items:
        audit.record_read(context.database, phone, "read_messages", [phone.patient_id])
    return Messages(items=items, withdrawn=withdrawn)
