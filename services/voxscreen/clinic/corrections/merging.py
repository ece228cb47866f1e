"""Making one patient of two who are the same person."""

from collections.abc import Collection

import sqlalchemy as sa

from voxscreen.clinic import audit, tables
from voxscreen.clinic.callers import Caller
from voxscreen.clinic.care_teams import add_member, own_patient, team_of
from voxscreen.clinic.corrections.dates import reconsider_ages, recorded_before_birth
from voxscreen.clinic.corrections.history import rework_history
from voxscreen.clinic.corrections.sharing import lock_both, only_in_team, require_agreed
from voxscreen.clinic.errors import Invalid
from voxscreen.clinic.integration.changes import note_merge
from voxscreen.clinic.sittings.schedules import merge_schedules
from voxscreen.clinic.tables import former_ids, patients, recordings, uploads, users
from voxscreen.runtime.context import Context
from voxscreen.runtime.storage.database import Row

# A test fails unless every table that names a patient is here or in OTHERWISE_KEPT.
CARRIED = (
    tables.assessments,
    tables.changes,
    tables.devices,
    tables.events,
    tables.former_ids,
    tables.identifiers,
    tables.loose_objects,
    tables.messages,
    tables.milestones,
    tables.recordings,
    tables.uploads,
    tables.worklist,
)
# The teams are joined, and the words indexed afresh. The trail stays, and is found through `former_ids`.
OTHERWISE_KEPT = (tables.care_teams, tables.name_words, tables.audit, tables.schedules, tables.awaited)
# What was chosen for the duplicate stands where nothing has been chosen for the patient who is kept.
CHOICES = ("tasks",)


def _join_teams(
    connection: sa.Connection, clinician: Caller, kept: Row, duplicate: Row, share_with: Collection[str]
) -> None:
    """Each gets the other's members, so that every worklist has the assessments of both."""
    gaining = [
        (patient, member)
        for patient, other in ((kept, duplicate), (duplicate, kept))
        for member in only_in_team(connection, other.id, not_of=patient.id)
    ]
    require_agreed([member for _, member in gaining], share_with)
    for patient, member in gaining:
        add_member(connection, patient, member.id)
        audit.record(connection, clinician, "add_to_care_team", patient.id, subject_id=member.id)


def _carry_rows(connection: sa.Connection, kept_id: str, duplicate_id: str) -> None:
    # In the order in which retention locks them.
    audio = sa.select(recordings.c.id).filter_by(patient_id=duplicate_id).order_by(recordings.c.id)
    connection.execute(audio.with_for_update())
    # A clinician may have used one key for each of the two.
    others = uploads.alias()
    taken = sa.exists().where(
        others.c.patient_id == kept_id,
        others.c.sender_id == uploads.c.sender_id,
        others.c.idempotency_key == uploads.c.idempotency_key,
    )
    connection.execute(
        sa.update(uploads).filter_by(patient_id=duplicate_id).where(taken), {"idempotency_key": None}
    )
    its_own = sa.select(tables.assessments.c.id).filter_by(patient_id=duplicate_id)
    # The assessments go last, since events are found through them: they have no index of patients.
    for table in sorted(CARRIED, key=lambda table: table is tables.assessments):
        rows = (
            table.c.assessment_id.in_(its_own)
            if table is tables.events
            else table.c.patient_id == duplicate_id
        )
        connection.execute(sa.update(table).where(rows).values(patient_id=kept_id))


def merge(
    context: Context,
    connection: sa.Connection,
    clinician: Caller,
    patient_id: str,
    *,
    duplicate_id: str,
    share_with: Collection[str],
) -> Row:
    """Returns the patient who is kept, with their own name, birth date and sex. It cannot be undone."""
    if duplicate_id == patient_id:
        raise Invalid("same_patient", "duplicate_id: is this same patient")
    kept = own_patient(connection, clinician, patient_id)
    if connection.scalar(sa.select(former_ids.c.id).filter_by(id=duplicate_id, patient_id=patient_id)):
        return kept
    members = {member.id for key in (patient_id, duplicate_id) for member in connection.execute(team_of(key))}
    # Held against deactivation. One who is only suspended is still a member, and comes along.
    joining = (
        sa.select(users.c.id).where(users.c.id.in_(members.intersection(share_with))).order_by(users.c.id)
    )
    connection.execute(joining.with_for_update(read=True))
    kept, duplicate = lock_both(connection, clinician, patient_id, duplicate_id)
    # Unlike the usual lock, this holds back a new row that names them, which would be deleted with them.
    connection.execute(sa.select(patients.c.id).filter_by(id=duplicate_id).with_for_update())
    if day := recorded_before_birth(connection, duplicate_id, kept.birth_date):
        detail = f"The duplicate has a recording of {day}, before this patient was born. Check both dates."
        raise Invalid("recorded_before_birth", detail)

    _join_teams(connection, clinician, kept, duplicate, members.intersection(share_with))
    _carry_rows(connection, patient_id, duplicate_id)
    merge_schedules(connection, patient_id, duplicate_id)
    connection.execute(sa.delete(patients).filter_by(id=duplicate_id))
    connection.execute(sa.insert(former_ids), {"id": duplicate_id, "patient_id": patient_id})
    note_merge(connection, duplicate_id)
    chosen = {name: duplicate._mapping[name] for name in CHOICES if kept._mapping[name] is None}
    keeping = sa.update(patients).filter_by(id=patient_id).returning(patients)
    kept = connection.execute(keeping, chosen | {"version": kept.version + 1}).one()
    audit.record(connection, clinician, "merge_patient", patient_id, duplicate_id)
    reconsider_ages(context, connection, kept)
    rework_history(context, connection, patient_id)
    return kept
