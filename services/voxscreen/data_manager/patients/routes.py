"""Patients and their care teams."""

from typing import Annotated

from fastapi import APIRouter, Query

from voxscreen.clinic import audit
from voxscreen.clinic.care_teams import add_member, hold_clinician, own_patient, remove_member
from voxscreen.clinic.http.admission import Clinician, Enroller, PatientReader
from voxscreen.clinic.http.repeats import NewId, made_earlier
from voxscreen.clinic.tables import patients
from voxscreen.data_manager.inbox.shelving import shelve_patient
from voxscreen.data_manager.patients import queries
from voxscreen.data_manager.patients.erasing import erase
from voxscreen.data_manager.patients.name_search import Search
from voxscreen.data_manager.patients.schemas import (
    CorrectedDetails,
    EnrolledPatient,
    NewPatient,
    Patient,
    PatientWithTeam,
    TaskChoice,
)
from voxscreen.data_manager.recordings.loose_objects import delete_objects
from voxscreen.runtime.fields import Day, Id, Name
from voxscreen.runtime.http.app import InContext
from voxscreen.runtime.http.paging import Cursor, Items, Limit, Page
from voxscreen.runtime.outages import passing_over_outages

router = APIRouter(prefix="/v1/patients", tags=["patients"])
IdentifierToken = Annotated[
    str,
    Query(
        max_length=401,
        pattern=r"^([^|\x00]+\|[^\x00]+)?$",
        description="One whole identifier, as `system|value`",
    ),
]


@router.post("", status_code=201)
def enrol_patient(context: InContext, caller: Enroller, body: NewPatient, new_id: NewId) -> EnrolledPatient:
    """A clinician joins the care team. A service client names one, and must give an identifier."""
    with context.database.write() as connection:
        if made_earlier(connection, patients, new_id, name=body.name, birth_date=body.birth_date):
            patient = own_patient(connection, caller, new_id)
        else:
            patient = queries.enrol(connection, caller, body, new_id)
            audit.record(connection, caller, "enrol_patient", patient.id, subject_id=body.clinician_id)
        alike = queries.namesakes(connection, caller, body.name, body.birth_date)
        namesakes = [other for other in alike if other.id != patient.id]
        return EnrolledPatient(**dict(queries.with_team(connection, patient)), namesakes=namesakes)


@router.get("")
def list_patients(
    context: InContext,
    caller: PatientReader,
    q: Search = "",
    identifier: IdentifierToken = "",
    limit: Limit = 50,
    cursor: Cursor = None,
) -> Page[Patient]:
    """A clinician's patients, by name. A service client can only look for one `identifier`."""
    with context.database.read() as connection:
        if caller.kind == "service_client":
            page = queries.by_identifier(connection, caller, q, identifier)
        else:
            page = queries.by_name(connection, caller, q, identifier, limit, cursor)
    audit.record_read(context.database, caller, "see_in_list", (patient.id for patient in page.items))
    return page


@router.get("/namesakes")
def list_namesakes(
    context: InContext,
    clinician: Clinician,
    name: Annotated[Name, Query(description="Case, accents and the order of its words do not matter")],
    birth_date: Annotated[Day, Query(description="The date of birth")],
) -> Items[Patient]:
    """The caller's patients with this name and birth date, to ask about before enrolling another."""
    with context.database.read() as connection:
        found = queries.namesakes(connection, clinician, name, birth_date)
    audit.record_read(context.database, clinician, "see_in_list", (patient.id for patient in found))
    return Items(items=found)


@router.get("/{patient_id}")
def get_patient(context: InContext, caller: PatientReader, patient_id: Id) -> PatientWithTeam:
    """A patient who was merged into another is a 404, with `merged_into`."""
    with context.database.read() as connection:
        patient = queries.with_team(connection, own_patient(connection, caller, patient_id))
    audit.record_read(context.database, caller, "read_patient", [patient_id])
    return patient


@router.put("/{patient_id}")
def correct_patient(
    context: InContext, clinician: Clinician, patient_id: Id, body: CorrectedDetails
) -> PatientWithTeam:
    """422 for a birth date after their first recording."""
    with context.database.write() as connection:
        before = own_patient(connection, clinician, patient_id, lock=True)
        patient = queries.correct(context, connection, clinician, before, body)
        if patient is not before:
            audit.record(connection, clinician, "correct_patient", patient_id)
        return queries.with_team(connection, patient)


@router.put("/{patient_id}/tasks")
def choose_tasks(
    context: InContext, clinician: Clinician, patient_id: Id, body: TaskChoice
) -> PatientWithTeam:
    """What the patient's page asks them to record."""
    with context.database.write() as connection:
        own_patient(connection, clinician, patient_id, lock=True)
        audit.record(connection, clinician, "choose_tasks", patient_id)
        return queries.with_team(connection, queries.choose_tasks(connection, patient_id, body))


@router.delete("/{patient_id}", status_code=204)
def erase_patient(context: InContext, clinician: Clinician, patient_id: Id) -> None:
    """Erases the patient with their devices, recordings, assessments and messages. It cannot be undone."""
    keys = erase(context.database, clinician, patient_id)
    # The patient is erased, and the reply must say so. Chores finish whatever an outage leaves.
    with passing_over_outages():
        delete_objects(context, keys)
    with passing_over_outages():
        context.database.flush_log()


@router.put("/{patient_id}/care-team/{user_id}", status_code=204)
def add_to_care_team(context: InContext, clinician: Clinician, patient_id: Id, user_id: Id) -> None:
    """The clinician can then see the patient, and is told of what is worrying and unreviewed."""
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
        shelve_patient(connection, patient_id, user_id)
        audit.record(connection, clinician, "remove_from_care_team", patient_id, subject_id=user_id)
