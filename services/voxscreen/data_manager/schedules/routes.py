"""A patient's schedule, those who are overdue, and the date that the patient sees."""

from fastapi import APIRouter

from voxscreen.clinic import audit
from voxscreen.clinic.care_teams import own_patient
from voxscreen.clinic.http.admission import Clinician, Phone
from voxscreen.clinic.sittings import schedules
from voxscreen.data_manager.schedules import queries
from voxscreen.data_manager.schedules.schemas import (
    NextRecording,
    OverdueCount,
    OverduePatient,
    PatientSchedule,
    SchedulePlan,
)
from voxscreen.runtime.fields import Id
from voxscreen.runtime.http.app import InContext
from voxscreen.runtime.http.paging import Cursor, Limit, Page

router = APIRouter(prefix="/v1", tags=["schedules"])


@router.get("/patients/{patient_id}/schedule")
def get_schedule(context: InContext, clinician: Clinician, patient_id: Id) -> PatientSchedule:
    """How often the patient is to record, and when next."""
    with context.database.read() as connection:
        own_patient(connection, clinician, patient_id)
        schedule = queries.schedule_of(connection, patient_id)
    audit.record_read(context.database, clinician, "read_patient", [patient_id])
    return schedule


@router.put("/patients/{patient_id}/schedule")
def set_schedule(
    context: InContext, clinician: Clinician, patient_id: Id, body: SchedulePlan
) -> PatientSchedule:
    """Replaces any earlier one. Each usable recording then moves the date to `every_days` after it."""
    with context.database.write() as connection:
        own_patient(connection, clinician, patient_id, lock=True)
        schedules.set_schedule(connection, patient_id, **body.model_dump())
        audit.record(connection, clinician, "set_schedule", patient_id)
        return queries.schedule_of(connection, patient_id)


@router.delete("/patients/{patient_id}/schedule", status_code=204)
def end_schedule(context: InContext, clinician: Clinician, patient_id: Id) -> None:
    """No more recordings are due. It is no error if none were."""
    with context.database.write() as connection:
        own_patient(connection, clinician, patient_id, lock=True)
        if schedules.end_schedule(connection, patient_id):
            audit.record(connection, clinician, "end_schedule", patient_id)


@router.get("/overdue")
def list_overdue(
    context: InContext, clinician: Clinician, limit: Limit = 50, cursor: Cursor = None
) -> Page[OverduePatient]:
    """The caller's patients whose day has passed with no usable recording, the longest overdue first."""
    with context.database.read() as connection:
        page = queries.overdue(connection, clinician, limit, cursor)
    audit.record_read(context.database, clinician, "see_in_list", (item.patient_id for item in page.items))
    return page


@router.get("/overdue/count")
def count_overdue(context: InContext, clinician: Clinician) -> OverdueCount:
    """It names nobody, so polling it adds nothing to the audit trail."""
    with context.database.read() as connection:
        return queries.count_overdue(connection, clinician)


@router.get("/me/schedule")
def get_next_recording(context: InContext, phone: Phone) -> NextRecording:
    """When this phone's patient is next due to record."""
    assert phone.patient_id is not None
    with context.database.read() as connection:
        due_on, is_due = schedules.due_day(connection, phone.patient_id)
    return NextRecording(due_on=due_on, is_due=is_due)
