"""Who may see a patient: their care team, and the operator's service clients as far as their scopes go.

Every patient has at least one clinician, who is active unless an admin has suspended them.
"""

from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa

from voxscreen.clinic import activity
from voxscreen.clinic.assessments import State, add_to_worklists, first_rank, lock_assessment
from voxscreen.clinic.callers import Caller
from voxscreen.clinic.errors import Conflict, Invalid, NotFound
from voxscreen.clinic.names import sort_name
from voxscreen.clinic.sittings.schedules import show_to_team
from voxscreen.clinic.tables import assessments, care_teams, former_ids, patients, users, worklist
from voxscreen.errors import Unavailable
from voxscreen.runtime.storage.database import Row

UserId = str | sa.ColumnElement[str]


def patients_of(user_id: UserId) -> sa.Select[str, str]:
    """The one statement of whom a clinician may see: each `patient_id`, with their `sort_name`."""
    return sa.select(*care_teams.c["patient_id", "sort_name"]).where(care_teams.c.user_id == user_id)


def cares_for(user_id: UserId, patient_id: sa.ColumnElement[str]) -> sa.Exists:
    """The same, as a condition on any row that names a patient."""
    theirs = patients_of(user_id).with_only_columns(care_teams.c.patient_id)
    return theirs.where(care_teams.c.patient_id == patient_id).exists()


def team_of(patient_id: str | sa.ColumnElement[str]) -> sa.Select[*tuple[Any, ...]]:
    """The users in the patient's care team."""
    members = sa.select(*users.c["id", "name", "email"]).join_from(users, care_teams)
    return members.where(care_teams.c.patient_id == patient_id)


_PATIENT = sa.select(patients).where(patients.c.id == sa.bindparam("patient"))
_LOCKED_PATIENT = _PATIENT.with_for_update(key_share=True)
_TEAMS_PATIENT = _PATIENT.where(cares_for(sa.bindparam("user"), patients.c.id))
_MEMBER = sa.select(cares_for(sa.bindparam("user"), sa.bindparam("patient")))
_ASSESSMENT = sa.select(assessments).where(assessments.c.id == sa.bindparam("assessment"))
_TEAMS_ASSESSMENT = _ASSESSMENT.where(cares_for(sa.bindparam("user"), assessments.c.patient_id))
_LEAVE = sa.delete(care_teams).filter_by(patient_id=sa.bindparam("patient"), user_id=sa.bindparam("user"))
# Marks what is worrying and unreviewed, for the notifier to tell of.
_CATCH_UP = sa.update(worklist).where(
    worklist.c.patient_id == sa.bindparam("patient"), worklist.c.rank < first_rank("pending")
)
_PATIENTS_AT_ONCE, ASSESSMENTS_AT_ONCE = 50, 100


def sees_every_patient(caller: Caller) -> bool:
    """A service client does, on the routes that one of its scopes admits it to."""
    return caller.kind == "service_client"


def may_see(caller: Caller, patient_id: sa.ColumnElement[str]) -> sa.ColumnElement[bool]:
    """For a clinician or a service client, as a condition on any row that names a patient."""
    return sa.true() if sees_every_patient(caller) else cares_for(caller.id, patient_id)


def sees_private_words(caller: Caller) -> bool:
    """A clinician's note, and their reason for a correction, are for the care team alone."""
    return caller.kind == "clinician"


def _say_if_merged(connection: sa.Connection, caller: Caller, patient_id: str) -> None:
    if (kept := connection.scalar(sa.select(former_ids.c.patient_id).filter_by(id=patient_id))) is None:
        return
    if caller.patient_id == patient_id:
        # A device gives up on a 404. When it tries again, it is known as the other patient's.
        raise Unavailable("the device's patient was merged into another during its request")
    if sees_every_patient(caller) or connection.scalar(_MEMBER, {"patient": kept, "user": caller.id}):
        raise NotFound("patient any more: they were merged into another", merged_into=kept)


def own_patient(connection: sa.Connection, caller: Caller, patient_id: str, *, lock: bool = False) -> Row:
    """The patient, if the caller is in their care team, their device or a service client. Else NotFound."""
    asked = {"patient": patient_id, "user": caller.id}
    any_team = caller.patient_id == patient_id or sees_every_patient(caller)
    found = _LOCKED_PATIENT if lock else _PATIENT if any_team else _TEAMS_PATIENT
    if (patient := connection.execute(found, asked).first()) is None:
        _say_if_merged(connection, caller, patient_id)
    # The team may have changed during the wait for a lock, which only a later statement would see.
    if patient is None or (lock and not any_team and not connection.scalar(_MEMBER, asked)):
        raise NotFound("patient")
    if lock:
        activity.note_for_team(connection, patient_id)
    return patient


def own_assessment(connection: sa.Connection, caller: Caller, assessment_id: str) -> Row:
    visible = _ASSESSMENT if sees_every_patient(caller) else _TEAMS_ASSESSMENT
    assessment = connection.execute(visible, {"assessment": assessment_id, "user": caller.id}).first()
    if assessment is None:
        raise NotFound("assessment")
    return assessment


def lock_own_assessment(connection: sa.Connection, caller: Caller, assessment_id: str) -> State:
    lock_assessment(connection, assessment_id)
    return own_assessment(connection, caller, assessment_id)._mapping


def hold_clinician(connection: sa.Connection, user_id: str) -> None:
    """Keeps the clinician active until this transaction ends. Call it before locking a patient."""
    active = sa.select(users.c.id).filter_by(id=user_id, role="clinician", active=True)
    if connection.scalar(active.with_for_update(read=True)) is None:
        raise Invalid("not_a_clinician", "Choose an active clinician.")


def _join(connection: sa.Connection, user_id: str, joined: Sequence[Row]) -> None:
    members = [{"patient_id": row.id, "user_id": user_id, "sort_name": sort_name(row.name)} for row in joined]
    connection.execute(sa.insert(care_teams), members)
    add_to_worklists(connection, user_id, (row.id for row in joined))
    show_to_team(connection, *(row.id for row in joined))


def add_member(connection: sa.Connection, patient: Row, user_id: str) -> None:
    """The caller holds the clinician, and the lock on the patient."""
    if not connection.scalar(_MEMBER, {"patient": patient.id, "user": user_id}):
        _join(connection, user_id, [patient])
        connection.execute(
            _CATCH_UP.filter_by(user_id=user_id), {"patient": patient.id, "catch_up": "joined"}
        )


def _leave(connection: sa.Connection, user_id: str, patient_ids: Sequence[str]) -> None:
    connection.execute(_LEAVE, [{"patient": key, "user": user_id} for key in patient_ids])
    # The others may have been counting on the one who left.
    connection.execute(_CATCH_UP, [{"patient": key, "catch_up": "colleague_left"} for key in patient_ids])


def _has_active_colleague(patient_id: str | sa.ColumnElement[str], user_id: str) -> sa.Exists:
    return team_of(patient_id).where(users.c.id != user_id, users.c.active).exists()


def remove_member(connection: sa.Connection, patient_id: str, user_id: str) -> None:
    """The caller holds the lock on the patient."""
    members = [member.id for member in connection.execute(team_of(patient_id))]
    if user_id not in members:
        raise NotFound("member of the care team")
    if connection.scalar(sa.select(~_has_active_colleague(patient_id, user_id))):
        raise Conflict("last_clinician", "Add another clinician first: a patient needs at least one.")
    _leave(connection, user_id, [patient_id])


def count_alone(connection: sa.Connection, user_id: str) -> int:
    """How many of the clinician's patients have no other who is active."""
    theirs = patients_of(user_id).subquery()
    alone = ~_has_active_colleague(theirs.c.patient_id, user_id)
    return connection.execute(sa.select(sa.func.count()).select_from(theirs).where(alone)).scalar_one()


def handover_required(alone: int) -> Conflict:
    detail = f"This is the only clinician of {alone} patient(s). Somebody must take them over."
    return Conflict("handover_required", detail, patients=alone)


def _next_to_leave(connection: sa.Connection, user_id: str) -> list[str]:
    """As many as make a short transaction. The work grows with their histories."""
    theirs = patients_of(user_id).order_by(care_teams.c.sort_name).limit(_PATIENTS_AT_ONCE).subquery()
    history = sa.select(sa.func.count()).where(assessments.c.patient_id == theirs.c.patient_id)
    lengths = connection.execute(sa.select(theirs.c.patient_id, history.scalar_subquery())).all()
    chosen, total = list[str](), 0
    for patient_id, length in lengths:
        if (total := total + length) > ASSESSMENTS_AT_ONCE and chosen:
            break
        chosen.append(patient_id)
    return chosen


def leave_some(connection: sa.Connection, user_id: str, successor: str | None) -> tuple[list[str], list[str]]:
    """Returns the few patients whom the clinician has now left, and those who went to the successor."""
    if successor:
        hold_clinician(connection, successor)
    chosen = sa.select(patients).where(patients.c.id.in_(_next_to_leave(connection, user_id)))
    connection.execute(chosen.order_by(patients.c.id).with_for_update(key_share=True)).all()
    theirs = chosen.where(cares_for(user_id, patients.c.id))
    left = list(connection.scalars(theirs))
    if alone := connection.execute(theirs.where(~_has_active_colleague(patients.c.id, user_id))).all():
        if not successor:
            raise handover_required(count_alone(connection, user_id))
        _join(connection, successor, alone)
    if left:
        _leave(connection, user_id, left)
        activity.note_for(connection, user_id)
    return left, [patient.id for patient in alone]


def resort(connection: sa.Connection, patient: Row) -> None:
    """After a change of name."""
    connection.execute(
        sa.update(care_teams).filter_by(patient_id=patient.id), {"sort_name": sort_name(patient.name)}
    )
