"""Reading and changing patients. Callers check who may, and keep the audit trail."""

from collections.abc import Sequence
from datetime import date
from itertools import permutations

import sqlalchemy as sa
from pydantic import TypeAdapter

from voxscreen.clinic.callers import Caller
from voxscreen.clinic.care_teams import add_member, hold_clinician, may_see, patients_of, resort, team_of
from voxscreen.clinic.corrections.dates import reconsider_ages, recorded_before_birth
from voxscreen.clinic.corrections.history import rework_history
from voxscreen.clinic.errors import Conflict, Invalid
from voxscreen.clinic.integration.changes import note_patient
from voxscreen.clinic.names import name_words, sort_name
from voxscreen.clinic.sittings.tasks import PHONE_TASKS
from voxscreen.clinic.tables import former_ids, identifiers, patients, users
from voxscreen.data_manager.patients.identifiers import distinct, folded, identifiers_of, set_identifiers
from voxscreen.data_manager.patients.name_search import first_by_name, index_name
from voxscreen.data_manager.patients.schemas import (
    CorrectedDetails,
    Member,
    NewPatient,
    Patient,
    PatientWithTeam,
    TaskChoice,
)
from voxscreen.runtime.context import Context
from voxscreen.runtime.fields import Id, Line
from voxscreen.runtime.http.paging import Page, read_cursor, rows_in_order, split_page
from voxscreen.runtime.storage.database import Row

_CURSOR = TypeAdapter(tuple[Line, Id])
_DETAILS = {"name", "birth_date", "sex"}
_MOST_REORDERED, _MOST_NAMESAKES = 4, 10
_CHOSEN = sa.select(patients).where(patients.c.id.in_(sa.bindparam("ids", expanding=True)))


def described(connection: sa.Connection, rows: Sequence[Row]) -> list[Patient]:
    known_as = identifiers_of(connection, [row.id for row in rows])
    merged: dict[str, list[str]] = {row.id: [] for row in rows}
    # A merge makes a new version, so most patients need no look.
    if changed := [row.id for row in rows if row.version > 1]:
        theirs = sa.select(former_ids).where(former_ids.c.patient_id.in_(changed))
        for former in connection.execute(theirs.order_by(former_ids.c.created_at)):
            merged[former.patient_id].append(former.id)
    return [Patient(**row._asdict(), identifiers=known_as[row.id], former_ids=merged[row.id]) for row in rows]


def index_patient(connection: sa.Connection, patient: Row) -> None:
    """A search finds them by their identifiers as it does by their name."""
    numbers = identifiers_of(connection, [patient.id])[patient.id]
    index_name(connection, patient.id, patient.name, (number.value for number in numbers))


def with_team(connection: sa.Connection, patient: Row) -> PatientWithTeam:
    team = connection.execute(team_of(patient.id).add_columns(users.c.active).order_by(users.c.name))
    members = [Member(**row._asdict()) for row in team]
    return PatientWithTeam(**patient._asdict() | dict(described(connection, [patient])[0]), care_team=members)


def _first_clinician(caller: Caller, details: NewPatient) -> str:
    if caller.kind == "clinician":
        if details.clinician_id not in (None, caller.id):
            raise Invalid("invalid", "clinician_id: is for a service client. Add a colleague afterwards")
        return caller.id
    if details.clinician_id is None:
        raise Invalid("invalid", "clinician_id: is needed. GET /v1/clinicians lists them")
    # Nobody is there to notice that a repeated request has made a twin.
    if not details.identifiers:
        raise Invalid("invalid", "identifiers: must hold at least one, to know the patient again by")
    return details.clinician_id


def enrol(connection: sa.Connection, caller: Caller, details: NewPatient, patient_id: str) -> Row:
    hold_clinician(connection, clinician_id := _first_clinician(caller, details))
    enrolling = sa.insert(patients).values(id=patient_id).returning(patients)
    patient = connection.execute(enrolling, details.model_dump(include=_DETAILS)).one()
    if details.identifiers:
        set_identifiers(connection, caller, patient.id, details.identifiers)
    index_patient(connection, patient)
    add_member(connection, patient, clinician_id)
    note_patient(connection, patient.id, "enrolment")
    return patient


def by_identifier(connection: sa.Connection, client: Caller, search: str, identifier: str) -> Page[Patient]:
    if search or not identifier:
        raise Invalid("invalid", "identifier: is the only way for a service client to search")
    holder = sa.select(patients).join(identifiers).where(identifiers.c.folded == folded(identifier))
    found = connection.execute(holder.where(may_see(client, patients.c.id))).all()
    return Page(items=described(connection, found), next_cursor=None)


def by_name(
    connection: sa.Connection, clinician: Caller, search: str, identifier: str, limit: int, cursor: str | None
) -> Page[Patient]:
    theirs = patients_of(clinician.id)
    if identifier:
        holder = sa.select(identifiers.c.patient_id).filter_by(folded=folded(identifier))
        theirs = theirs.where(theirs.selected_columns.patient_id == holder.scalar_subquery())
    after = read_cursor(cursor, _CURSOR) if cursor else None
    page, next_cursor = split_page(first_by_name(connection, theirs, search, after, limit + 1), limit, tuple)
    rows = rows_in_order(connection, _CHOSEN, [patient_id for _, patient_id in page])
    return Page(items=described(connection, rows), next_cursor=next_cursor)


def namesakes(connection: sa.Connection, clinician: Caller, name: str, birth_date: date) -> list[Patient]:
    """Only among the caller's own: a warning must not tell them who else is a patient here."""
    words = name_words(name)
    # "Smith, Ann" is "Ann Smith".
    orders = permutations(words) if len(words) <= _MOST_REORDERED else [tuple(words)]
    theirs = patients_of(clinician.id)
    alike = theirs.selected_columns.sort_name.in_({sort_name(" ".join(order)) for order in orders})
    found = (
        theirs.with_only_columns(patients).join(patients).where(alike, patients.c.birth_date == birth_date)
    )
    return described(connection, connection.execute(found.limit(_MOST_NAMESAKES)).all())


def correct(
    context: Context, connection: sa.Connection, clinician: Caller, before: Row, details: CorrectedDetails
) -> Row:
    """Gives `before` itself if nothing differs, as after a lost reply."""
    had = identifiers_of(connection, [before.id])[before.id]
    given = had if details.identifiers is None else list(distinct(details.identifiers).values())
    own = details.model_dump(include=_DETAILS)
    if given == had and own.items() <= before._asdict().items():
        return before
    if details.version not in (None, before.version):
        raise Conflict("stale_details", "The details have changed since you opened them. Look at them again.")
    reborn = details.birth_date != before.birth_date
    if reborn and (day := recorded_before_birth(connection, before.id, details.birth_date)):
        raise Invalid("recorded_before_birth", f"birth_date: is after their first recording, of {day}")
    correction = sa.update(patients).filter_by(id=before.id).returning(patients)
    patient = connection.execute(correction, own | {"version": before.version + 1}).one()
    if given != had:
        set_identifiers(connection, clinician, patient.id, given)
    resort(connection, patient)
    note_patient(connection, patient.id, "correction")
    index_patient(connection, patient)
    if reborn:
        reconsider_ages(context, connection, patient)
        rework_history(context, connection, patient.id)
    return patient


def choose_tasks(connection: sa.Connection, patient_id: str, choice: TaskChoice) -> Row:
    tasks = [task for task in PHONE_TASKS if task in choice.tasks]
    return connection.execute(
        sa.update(patients).filter_by(id=patient_id).returning(patients), {"tasks": tasks}
    ).one()
