"""Mending mistakes. Each route is safe to repeat after a lost reply."""

from fastapi import APIRouter

from voxscreen.clinic import audit
from voxscreen.clinic.care_teams import lock_own_assessment, own_assessment, own_patient
from voxscreen.clinic.corrections.dates import correct_date
from voxscreen.clinic.corrections.merging import merge
from voxscreen.clinic.corrections.moving import move
from voxscreen.clinic.corrections.withdrawal import withdraw
from voxscreen.clinic.http.admission import Clinician, ReportReader
from voxscreen.data_manager.assessments.listing import newest_first
from voxscreen.data_manager.assessments.queries import read_assessment
from voxscreen.data_manager.assessments.schemas import Assessment
from voxscreen.data_manager.corrections.erasing import erase_audio
from voxscreen.data_manager.corrections.queries import duplicates_of
from voxscreen.data_manager.corrections.schemas import Duplicate, Merge, Move, NewDate, Withdrawal
from voxscreen.data_manager.patients.queries import index_patient, with_team
from voxscreen.data_manager.patients.schemas import PatientWithTeam
from voxscreen.data_manager.recordings.loose_objects import delete_objects
from voxscreen.data_manager.worklist.schemas import Standing
from voxscreen.runtime.fields import Id
from voxscreen.runtime.http.app import InContext
from voxscreen.runtime.http.paging import Cursor, Items, Limit, Page
from voxscreen.runtime.outages import passing_over_outages

router = APIRouter(prefix="/v1", tags=["corrections"])


@router.post("/assessments/{assessment_id}/withdraw")
def withdraw_assessment(
    context: InContext, clinician: Clinician, assessment_id: Id, body: Withdrawal
) -> Assessment:
    """Marks it as entered in error. It then counts nowhere, and its advice is taken back from the patient."""
    with context.database.write() as connection:
        state = lock_own_assessment(connection, clinician, assessment_id)
        withdraw(context, connection, clinician, state, body.reason)
        return read_assessment(connection, own_assessment(connection, clinician, assessment_id))


@router.delete("/assessments/{assessment_id}/audio", status_code=204)
def erase_withdrawn_audio(context: InContext, clinician: Clinician, assessment_id: Id) -> None:
    """Erases a withdrawn assessment's audio for good, such as the voice of somebody who is no patient."""
    with context.database.write() as connection:
        keys = erase_audio(connection, clinician, lock_own_assessment(connection, clinician, assessment_id))
    # The sweep finishes whatever an outage leaves.
    with passing_over_outages():
        delete_objects(context, keys)


@router.post("/assessments/{assessment_id}/move")
def move_assessment(context: InContext, clinician: Clinician, assessment_id: Id, body: Move) -> Assessment:
    """Withdraws it, and gives its recordings to the right patient. The reply is their new, unreviewed one."""
    with context.database.write() as connection:
        moved_to = move(context, connection, clinician, assessment_id, **dict(body))
        return read_assessment(connection, own_assessment(connection, clinician, moved_to))


@router.put("/assessments/{assessment_id}/date")
def correct_assessment_date(
    context: InContext, clinician: Clinician, assessment_id: Id, body: NewDate
) -> Assessment:
    """The date is then certain. If the patient was a minor then, or no longer, a new revision follows."""
    with context.database.write() as connection:
        state = lock_own_assessment(connection, clinician, assessment_id)
        patient = own_patient(connection, clinician, state["patient_id"])
        correct_date(context, connection, clinician, patient, state, body.recorded_at, body.reason)
        return read_assessment(connection, own_assessment(connection, clinician, assessment_id))


@router.get("/assessments/{assessment_id}/duplicates")
def list_duplicates(context: InContext, clinician: Clinician, assessment_id: Id) -> Items[Duplicate]:
    """Up to ten other assessments of the caller's that hold one of this one's files."""
    with context.database.read() as connection:
        patient_id = own_assessment(connection, clinician, assessment_id).patient_id
        found = duplicates_of(connection, clinician, assessment_id, patient_id)
    audit.record_read(context.database, clinician, "see_in_list", (each.patient_id for each in found))
    return Items(items=found)


@router.post("/patients/{patient_id}/merge")
def merge_patients(context: InContext, clinician: Clinician, patient_id: Id, body: Merge) -> PatientWithTeam:
    """This patient keeps their details, and gets all that the duplicate had. It cannot be undone."""
    with context.database.write() as connection:
        patient = merge(context, connection, clinician, patient_id, **dict(body))
        index_patient(connection, patient)
        return with_team(connection, patient)


@router.get("/patients/{patient_id}/withdrawn")
def list_withdrawn(
    context: InContext, caller: ReportReader, patient_id: Id, limit: Limit = 50, cursor: Cursor = None
) -> Page[Standing]:
    """The patient's withdrawn assessments, which no other list has. The last to be withdrawn comes first."""
    return newest_first(context.database, caller, patient_id, limit, cursor, withdrawn=True)
