"""Patients and their care teams."""

from fastapi import APIRouter

from voxscreen.clinic import audit
from voxscreen.clinic.care_teams import add_member, hold_clinician, own_patient, remove_member
from voxscreen.clinic.http.admission import Clinician
from voxscreen.clinic.http.repeats import NewId, made_earlier
from voxscreen.clinic.tables import patients
from voxscreen.data_manager.patients import queries
from voxscreen.data_manager.patients.name_search import Search
from voxscreen.data_manager.patients.schemas import (
    Patient,
    PatientDetails,
    PatientWithTeam,
    TaskChoice,
)
from voxscreen.data_manager.recordings.loose_objects import delete_objects
from voxscreen.runtime.fields import Id
from voxscreen.runtime.http.app import InContext
from voxscreen.runtime.http.paging import Cursor, Limit, Page
from voxscreen.runtime.outages import passing_over_outages

router = APIRouter(prefix="/v1/patients", tags=["patients"])


@router.post("", status_code=201)
def enrol_patient(
    context: InContext, clinician: Clinician, body: PatientDetails, new_id: NewId
) -> PatientWithTeam:
    """The caller joins the care team."""
    with context.database.write() as connection:
        if made_earlier(connection, patients, new_id, name=body.name, birth_date=body.birth_date):
            return queries.with_team(connection, own_patient(connection, clinician, new_id))
        patient = queries.enrol(connection, clinician, body, new_id)
        audit.record(connection, clinician, "enrol_patient", patient.id)
        return queries.with_team(connection, patient)


@router.get("")
def list_patients(
    context: InContext, clinician: Clinician, q: Search = "", limit: Limit = 50, cursor: Cursor = None
) -> Page[Patient]:
    """The caller's patients, by name."""
    with context.database.read() as connection:
        page = queries.by_name(connection, clinician, q, limit, cursor)
    audit.record_read(context.database, clinician, "see_in_list", (patient.id for patient in page.items))
    return page


@router.get("/{patient_id}")
def get_patient(context: InContext, clinician: Clinician, patient_id: Id) -> PatientWithTeam:
    with context.database.read() as connection:
        patient = queries.with_team(connection, own_patient(connection, clinician, patient_id))
    audit.record_read(context.database, clinician, "read_patient", [patient_id])
    return patient


@router.put("/{patient_id}")
def correct_patient(
    context: InContext, clinician: Clinician, patient_id: Id, body: PatientDetails
) -> PatientWithTeam:
    with context.database.write() as connection:
        before = own_patient(connection, clinician, patient_id, lock=True)
        patient = queries.correct(context, connection, before, body)
        audit.record(connection, clinician, "correct_patient", patient_id)
        return queries.with_team(connection, patient)


@router.put("/{patient_id}/tasks")
def choose_tasks(
    context: InContext, clinician: Clinician, patient_id: Id, body: TaskChoice
) -> PatientWithTeam:
    with context.database.write() as connection:
        own_patient(connection, clinician, patient_id, lock=True)
        audit.record(connection, clinician, "choose_tasks", patient_id)
        return queries.with_team(connection, queries.choose_tasks(connection, patient_id, body))


@router.delete("/{patient_id}", status_code=204)
def erase_patient(context: InContext, clinician: Clinician, patient_id: Id) -> None:
    """Erases the patient with their devices, recordings, assessments and messages. It cannot be undone."""
    with context.database.write() as connection:
        own_patient(connection, clinician, patient_id, lock=True)
        keys = queries.erase(connection, patient_id)
        audit.record(connection, clinician, "erase_patient", patient_id)
    # The patient is erased, and the reply must say so. Chores finish whatever an outage leaves.
    with passing_over_outages():
        delete_objects(context, keys)
    with passing_over_outages():
        context.database.flush_log()


@router.put("/{patient_id}/care-team/{user_id}", status_code=204)
def add_to_care_team(context: InContext, clinician: Clinician, patient_id: Id, user_id: Id) -> None:
    with context.database.write() as connection:
        own_patient(connection, clinician, patient_id)
        hold_clinician(connection, user_id)
        add_member(connection, own_patient(connection, clinician, patient_id, lock=True), user_id)
        audit.record(connection, clinician, "add_to_care_team", patient_id, subject_id=user_id)


@router.delete("/{patient_id}/care-team/{user_id}", status_code=204)
def remove_from_care_team(context: InContext, clinician: Clinician, patient_id: Id, user_id: Id) -> None:
    """409 for the last member."""
    with context.database.write() as connection:
        own_patient(connection, clinician, patient_id, lock=True)
        remove_member(connection, patient_id, user_id)
        audit.record(connection, clinician, "remove_from_care_team", patient_id, subject_id=user_id)
