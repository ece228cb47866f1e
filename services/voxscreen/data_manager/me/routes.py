"""What a patient's device may see: what it sent, whether to record again, and messages. Never a score."""

from fastapi import APIRouter

from voxscreen.clinic import audit
from voxscreen.clinic.care_teams import own_patient
from voxscreen.clinic.http.admission import Device, Phone
from voxscreen.clinic.http.language import Language
from voxscreen.data_manager.assessments.waiting import Wait, once_settled
from voxscreen.data_manager.me import leaving
from voxscreen.data_manager.me.history import history
from voxscreen.data_manager.me.messages import mark_delivered, mark_read, messages_to, withdrawn_messages
from voxscreen.data_manager.me.queries import phones_of, progress
from voxscreen.data_manager.me.schemas import Leaving, Messages, Owner, Progress, SentSitting
from voxscreen.runtime.fields import Id
from voxscreen.runtime.http.app import InContext
from voxscreen.runtime.http.paging import Cursor, Limit, Page

router = APIRouter(prefix="/v1/me", tags=["the patient's devices"])


@router.get("")
def get_owner(context: InContext, phone: Phone) -> Owner:
    """Whose phone this is. Show it before recording, or a shared phone files one voice under another."""
    assert phone.patient_id is not None
    with context.database.read() as connection:
        patient = own_patient(connection, phone, phone.patient_id)
        phone_ids = phones_of(connection, patient.id)
    audit.record_read(context.database, phone, "read_own_name", [patient.id])
    return Owner(patient_name=patient.name, tasks=patient.tasks, phone_ids=phone_ids)


@router.get("/assessments")
def list_sent(
    context: InContext, phone: Phone, limit: Limit = 50, cursor: Cursor = None
) -> Page[SentSitting]:
    """What the clinic has received from this patient, newest first."""
    assert phone.patient_id is not None
    with context.database.read() as connection:
        page = history(connection, phone.patient_id, limit, cursor)
    audit.record_read(context.database, phone, "read_own_history", [phone.patient_id])
    return page


@router.get("/assessments/{assessment_id}")
async def get_progress(
    context: InContext, device: Device, assessment_id: Id, language: Language, wait: Wait = 0
) -> Progress:
    """Whether it is decided, and what to record again. With `wait`, the request is held until then."""

    def poll(last_chance: bool) -> Progress | None:
        with context.database.read() as connection:
            seen = progress(connection, device, assessment_id, language)
        return seen if last_chance or seen.status != "pending" else None

    return await once_settled(context, assessment_id, wait, poll)


@router.get("/messages")
def list_messages(context: InContext, phone: Phone, limit: Limit = 100) -> Messages:
    """Those about the newest recording first. They then count as delivered."""
    assert phone.patient_id is not None
    with context.database.read() as connection:
        items = messages_to(connection, phone.patient_id, limit)
        withdrawn = withdrawn_messages(connection, phone.patient_id, limit)
    if undelivered := [message.id for message in items if message.delivered_at is None]:
        with context.database.write() as connection:
            mark_delivered(connection, undelivered)
    if items:
        audit.record_read(context.database, phone, "read_messages", [phone.patient_id])
    return Messages(items=items, withdrawn=withdrawn)


@router.post("/messages/{message_id}/read", status_code=204)
def mark_message_read(context: InContext, phone: Phone, message_id: Id) -> None:
    """Call it once the message has been on the patient's screen. The care team sees when that first was."""
    assert phone.patient_id is not None
    with context.database.write() as connection:
        mark_read(connection, phone.patient_id, message_id)


@router.post("/disconnect", status_code=204)
def disconnect(context: InContext, phone: Phone, body: Leaving) -> None:
    """Revokes this phone at once. What it has sent is kept."""
    assert phone.patient_id is not None
    with context.database.write() as connection:
        if body.withdraw_consent:
            leaving.withdraw_consent(context, connection, phone, phone.patient_id)
        else:
            leaving.disconnect(connection, phone)
