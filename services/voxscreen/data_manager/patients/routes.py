"""Patients and their care teams."""

from contextlib import suppress
from datetime import date, datetime, timedelta
from typing import Annotated, Literal

import sqlalchemy as sa
from fastapi import APIRouter
from pydantic import AfterValidator, BaseModel, Field, TypeAdapter

from voxscreen.clinic import audit
from voxscreen.clinic.assessments import escalate_now
from voxscreen.clinic.callers import Clinician
from voxscreen.clinic.care_teams import add_member, hold_clinician, own_patient, sort_name
from voxscreen.clinic.tables import care_teams, patients, recordings, users
from voxscreen.data_manager.patients.name_search import Search, index_name, ordered_matches
from voxscreen.data_manager.recordings.loose_objects import delete_objects, schedule_deletion
from voxscreen.errors import Unavailable
from voxscreen.runtime.fields import Day, Id, Line, Name, now
from voxscreen.runtime.http.app import InContext, Refusal, not_found
from voxscreen.runtime.http.paging import Cursor, Limit, Page, read_cursor, split_page
from voxscreen.runtime.storage.database import Row

router = APIRouter(prefix="/v1/patients", tags=["patients"])
Sex = Literal["female", "male", "other", "unknown"]
_CURSOR = TypeAdapter(tuple[Line, Id])


def _plausible(born: date) -> date:
    if not date(1900, 1, 1) <= born <= (now() + timedelta(days=1)).date():
        raise ValueError("must be between 1900 and today")
    return born


class PatientDetails(BaseModel):
    name: Name
    birth_date: Annotated[Day, AfterValidator(_plausible)]
    sex: Sex = Field(description="Chooses the reference ranges. Like age, it is never an input to the model")


class Patient(BaseModel):
    id: str
    name: str
    birth_date: date
    sex: Sex
    created_at: datetime


class Member(BaseModel):
    id: str
    name: str
    email: str


class PatientWithTeam(Patient):
    care_team: list[Member]


def _with_team(connection: sa.Connection, patient: Row) -> PatientWithTeam:
    team = (
        sa.select(*users.c["id", "name", "email"])
        .join(care_teams)
        .where(care_teams.c.patient_id == patient.id)
    )
    members = [Member(**row._asdict()) for row in connection.execute(team.order_by(users.c.name))]
    return PatientWithTeam(**patient._asdict(), care_team=members)


@router.post("", status_code=201)
def enrol_patient(context: InContext, clinician: Clinician, body: PatientDetails) -> PatientWithTeam:
    """The caller joins the care team."""
    with context.database.write() as connection:
        hold_clinician(connection, clinician.id)
        patient = connection.execute(sa.insert(patients).returning(patients), body.model_dump()).one()
        index_name(connection, patient.id, patient.name)
        add_member(connection, patient, clinician.id)
        audit.record(connection, clinician, "enrol_patient", patient.id)
        return _with_team(connection, patient)


@router.get("")
def list_patients(
    context: InContext, clinician: Clinician, q: Search = "", limit: Limit = 50, cursor: Cursor = None
) -> Page[Patient]:
    """The caller's patients, by name."""
    order = care_teams.c.sort_name, care_teams.c.patient_id
    listing = (
        sa.select(patients, care_teams.c.sort_name)
        .join(care_teams)
        .where(care_teams.c.user_id == clinician.id)
    )
    if cursor:
        listing = listing.where(sa.tuple_(*order) > read_cursor(cursor, _CURSOR))
    with context.database.read() as connection:
        listing = ordered_matches(connection, listing, q, care_teams.c.patient_id, order)
        found = connection.execute(listing.limit(limit + 1)).all()
    rows, next_cursor = split_page(found, limit, lambda row: (row.sort_name, row.id))
    audit.record_read(context.database, clinician, "see_in_list", (row.id for row in rows))
    return Page(items=[Patient(**row._asdict()) for row in rows], next_cursor=next_cursor)


@router.get("/{patient_id}")
def get_patient(context: InContext, clinician: Clinician, patient_id: Id) -> PatientWithTeam:
    with context.database.read() as connection:
        patient = _with_team(connection, own_patient(connection, clinician, patient_id))
    audit.record_read(context.database, clinician, "read_patient", [patient_id])
    return patient


@router.put("/{patient_id}")
def correct_patient(
    context: InContext, clinician: Clinician, patient_id: Id, body: PatientDetails
) -> PatientWithTeam:
    with context.database.write() as connection:
        own_patient(connection, clinician, patient_id, lock=True)
        correction = sa.update(patients).filter_by(id=patient_id).returning(patients)
        patient = connection.execute(correction, body.model_dump()).one()
        connection.execute(
            sa.update(care_teams).filter_by(patient_id=patient_id), {"sort_name": sort_name(body.name)}
        )
        index_name(connection, patient_id, body.name)
        audit.record(connection, clinician, "correct_patient", patient_id)
        return _with_team(connection, patient)


@router.delete("/{patient_id}", status_code=204)
def erase_patient(context: InContext, clinician: Clinician, patient_id: Id) -> None:
    """Erases the patient with their devices, recordings, assessments and messages. It cannot be undone."""
    audio = sa.select(recordings.c.object_key).filter_by(patient_id=patient_id).order_by(recordings.c.id)
    with context.database.write() as connection:
        own_patient(connection, clinician, patient_id, lock=True)
        keys = {key for key in connection.scalars(audio.with_for_update()) if key}
        schedule_deletion(connection, keys)
        connection.execute(sa.delete(patients).filter_by(id=patient_id))
        audit.record(connection, clinician, "erase_patient", patient_id)
    context.database.flush_log()
    # If the store is down, the sweep finishes the erasure when it is back.
    with suppress(Unavailable):
        delete_objects(context, keys)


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
        members = connection.scalars(sa.select(care_teams.c.user_id).filter_by(patient_id=patient_id)).all()
        if user_id not in members:
            raise not_found("member of the care team")
        if len(members) == 1:
            raise Refusal(409, "last_clinician", "Add another clinician first: a patient needs at least one.")
        connection.execute(sa.delete(care_teams).filter_by(patient_id=patient_id, user_id=user_id))
        escalate_now(connection, patient_id)
        audit.record(connection, clinician, "remove_from_care_team", patient_id, subject_id=user_id)
