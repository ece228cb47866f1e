"""Reading and changing patients. Callers check who may, and keep the audit trail."""

import sqlalchemy as sa
from pydantic import TypeAdapter

from voxscreen.clinic.callers import Caller
from voxscreen.clinic.care_teams import add_member, hold_clinician, patients_of, resort, team_of
from voxscreen.clinic.jobs import REVISE_FOR_AGE
from voxscreen.clinic.sittings.tasks import PHONE_TASKS
from voxscreen.clinic.tables import assessments, patients, recordings, users
from voxscreen.data_manager.patients.name_search import first_matches, index_name
from voxscreen.data_manager.patients.schemas import (
    Member,
    Patient,
    PatientDetails,
    PatientWithTeam,
    TaskChoice,
)
from voxscreen.data_manager.recordings.loose_objects import disown_arriving, schedule_deletion
from voxscreen.results.minors import age_on, is_minor
from voxscreen.runtime.context import Context
from voxscreen.runtime.fields import Id, Line
from voxscreen.runtime.http.paging import Page, read_cursor, split_page
from voxscreen.runtime.storage.database import Row

_CURSOR = TypeAdapter(tuple[Line, Id])


def with_team(connection: sa.Connection, patient: Row) -> PatientWithTeam:
    team = connection.execute(team_of(patient.id).order_by(users.c.name))
    return PatientWithTeam(**patient._asdict(), care_team=[Member(**row._asdict()) for row in team])


def enrol(connection: sa.Connection, clinician: Caller, details: PatientDetails, patient_id: str) -> Row:
    hold_clinician(connection, clinician.id)
    patient = connection.execute(
        sa.insert(patients).values(id=patient_id).returning(patients), details.model_dump()
    ).one()
    index_name(connection, patient.id, patient.name)
    add_member(connection, patient, clinician.id)
    return patient


def by_name(
    connection: sa.Connection, clinician: Caller, search: str, limit: int, cursor: str | None
) -> Page[Patient]:
    theirs = patients_of(clinician.id)
    patient_id, sort_name = theirs.selected_columns
    if cursor:
        theirs = theirs.where(sa.tuple_(sort_name, patient_id) > read_cursor(cursor, _CURSOR))
    page = first_matches(
        connection, theirs, search, patient_id, (sort_name, patient_id), limit + 1
    ).subquery()
    listing = sa.select(patients, page.c.sort_name).join(page, page.c.patient_id == patients.c.id)
    fetched = connection.execute(listing.order_by(page.c.sort_name, patients.c.id)).all()
    rows, next_cursor = split_page(fetched, limit, lambda row: (row.sort_name, row.id))
    return Page(items=[Patient(**row._asdict()) for row in rows], next_cursor=next_cursor)


def correct(context: Context, connection: sa.Connection, before: Row, details: PatientDetails) -> Row:
    correction = sa.update(patients).filter_by(id=before.id).returning(patients)
    patient = connection.execute(correction, details.model_dump()).one()
    resort(connection, patient)
    index_name(connection, patient.id, patient.name)
    if patient.birth_date != before.birth_date:
        for state in connection.execute(sa.select(assessments).filter_by(patient_id=patient.id)).all():
            if (minor := is_minor(age_on(state.recorded_at.date(), patient.birth_date))) != state.minor:
                connection.execute(sa.update(assessments).filter_by(id=state.id), {"minor": minor})
                context.queues.enqueue(connection, REVISE_FOR_AGE, state.id)
    return patient


def choose_tasks(connection: sa.Connection, patient_id: str, choice: TaskChoice) -> Row:
    tasks = [task for task in PHONE_TASKS if task in choice.tasks]
    return connection.execute(
        sa.update(patients).filter_by(id=patient_id).returning(patients), {"tasks": tasks}
    ).one()


def erase(connection: sa.Connection, patient_id: str) -> set[str]:
    """Returns the keys of their audio, which is now due for deletion."""
    audio = sa.select(recordings.c.object_key).filter_by(patient_id=patient_id).order_by(recordings.c.id)
    keys = {key for key in connection.scalars(audio.with_for_update()) if key}
    schedule_deletion(connection, keys)
    connection.execute(sa.delete(patients).filter_by(id=patient_id))
    return keys.union(disown_arriving(connection, patient_id))
