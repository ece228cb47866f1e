"""What a patient's device may see: whether to record again, and clinicians' messages. Never a score."""

from datetime import datetime

import sqlalchemy as sa
from fastapi import APIRouter
from pydantic import BaseModel, Field

from voxscreen.clinic import audit
from voxscreen.clinic.assessments import Status, Verdict
from voxscreen.clinic.callers import Caller, Device, Phone
from voxscreen.clinic.care_teams import own_patient
from voxscreen.clinic.tables import assessments, messages, recordings, reviews, uploads
from voxscreen.data_manager.assessments.queries import REVIEWS
from voxscreen.data_manager.assessments.waiting import Wait, once_settled
from voxscreen.runtime.fields import Id
from voxscreen.runtime.http.app import InContext, not_found
from voxscreen.runtime.http.paging import Items, Limit

router = APIRouter(prefix="/v1/me", tags=["the patient's devices"])

_FAILED = "This recording could not be analysed. Your clinic has been told. Please record again."
_STATUS = sa.select(assessments.c.status).filter_by(id=sa.bindparam("id"), patient_id=sa.bindparam("patient"))
_RECORDINGS = (
    sa.select(*recordings.c["channel", "state", "result"], uploads.c.sender_id)
    .join(uploads)
    .where(recordings.c.assessment_id == sa.bindparam("id"))
    .order_by(recordings.c.created_at)
)


class Owner(BaseModel):
    patient_name: str


class Progress(BaseModel):
    id: str
    status: Status
    retake: bool = Field(description="Whether this device should record again")
    advice: list[str] = Field(description="What to do differently")


class Message(BaseModel):
    id: str
    assessment_id: str
    recorded_at: datetime
    created_at: datetime
    clinician_name: str
    verdict: Verdict
    message: str
    therapy: str
    superseded: bool = Field(description="Whether a later message replaces this one")


def _advice(connection: sa.Connection, device: Caller, assessment_id: str) -> list[str]:
    """For this device's own recordings: a good EGG does not make up for a voice that needs a retake."""
    rows = connection.execute(_RECORDINGS, {"id": assessment_id}).all()
    latest = {row.channel: row for row in rows}
    own = {row.channel for row in rows if row.sender_id == device.id} or set(latest)
    advice = []
    for row in (row for row in latest.values() if row.channel in own):
        if row.state == "retake":
            advice += [problem["message"] for problem in row.result["problems"]]
        elif row.state == "failed":
            advice.append(_FAILED)
    return list(dict.fromkeys(advice))


@router.get("")
def get_owner(context: InContext, phone: Phone) -> Owner:
    """Whose phone this is. Show it before recording, or a shared phone files one voice under another."""
    assert phone.patient_id is not None
    with context.database.read() as connection:
        patient = own_patient(connection, phone, phone.patient_id)
    audit.record_read(context.database, phone, "read_own_name", [patient.id])
    return Owner(patient_name=patient.name)


@router.get("/assessments/{assessment_id}")
async def get_progress(context: InContext, device: Device, assessment_id: Id, wait: Wait = 0) -> Progress:
    def poll(last_chance: bool) -> Progress | None:
        with context.database.read() as connection:
            status = connection.scalar(_STATUS, {"id": assessment_id, "patient": device.patient_id})
            if status is None:
                raise not_found("assessment")
            if status == "pending" and not last_chance:
                return None
            advice = _advice(connection, device, assessment_id)
        return Progress(id=assessment_id, status=status, retake=bool(advice), advice=advice)

    return await once_settled(context, assessment_id, wait, poll)


@router.get("/messages")
def list_messages(context: InContext, phone: Phone, limit: Limit = 100) -> Items[Message]:
    """Newest first."""
    assert phone.patient_id is not None
    later = reviews.alias()
    superseded = sa.exists().where(
        later.c.assessment_id == reviews.c.assessment_id, later.c.number > reviews.c.number
    )
    sent = (
        REVIEWS.add_columns(assessments.c.recorded_at, superseded.label("superseded"))
        .join(messages, messages.c.review_id == reviews.c.id)
        .join(assessments, assessments.c.id == reviews.c.assessment_id)
        .where(messages.c.patient_id == phone.patient_id)
        .order_by(reviews.c.created_at.desc())
    )
    with context.database.read() as connection:
        items = [Message(**row._asdict()) for row in connection.execute(sent.limit(limit))]
    if items:
        audit.record_read(context.database, phone, "read_messages", [phone.patient_id])
    return Items(items=items)
