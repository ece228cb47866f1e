"""Correcting when a recording was made, and what follows when that or a date of birth changes."""

from datetime import UTC, date, datetime

import sqlalchemy as sa

from voxscreen.clinic.assessments import State, change, require_not_withdrawn
from voxscreen.clinic.callers import Caller
from voxscreen.clinic.corrections.history import note_correction, rework_history
from voxscreen.clinic.errors import Invalid
from voxscreen.clinic.jobs import REVISE_FOR_AGE
from voxscreen.clinic.sittings.dating import impossibility, is_before_birth
from voxscreen.clinic.tables import assessments, uploads
from voxscreen.results.minors import ADULT_YEARS, age_on, is_minor
from voxscreen.runtime.context import Context
from voxscreen.runtime.storage.database import Row


def recorded_before_birth(connection: sa.Connection, patient_id: str, born: date) -> str | None:
    """The day of the patient's first recording, in words, if they cannot have made it."""
    theirs = sa.select(assessments.c.recorded_at).filter_by(patient_id=patient_id, withdrawn_at=None)
    first = connection.scalar(theirs.order_by(assessments.c.recorded_at).limit(1))
    return f"{first.day} {first:%b %Y}" if first and is_before_birth(first, born) else None


def reconsider_ages(context: Context, connection: sa.Connection, patient: Row) -> None:
    """Has each assessment decided again if the patient was a minor then after all, or an adult."""
    theirs = sa.select(*assessments.c["id", "recorded_at", "minor"]).filter_by(patient_id=patient.id)
    # Most of a long history is plainly an adult's, and is not read.
    young = assessments.c.recorded_at < datetime(patient.birth_date.year + ADULT_YEARS + 1, 1, 1, tzinfo=UTC)
    doubtful = theirs.filter_by(withdrawn_at=None).where(assessments.c.minor | young)
    for key, recorded_at, was_minor in connection.execute(doubtful).all():
        if (minor := is_minor(age_on(recorded_at.date(), patient.birth_date))) != was_minor:
            state = connection.execute(sa.select(assessments).filter_by(id=key)).mappings().one()
            change(context, connection, state, minor=minor)
            context.queues.enqueue(connection, REVISE_FOR_AGE, key)


def correct_date(
    context: Context,
    connection: sa.Connection,
    clinician: Caller,
    patient: Row,
    state: State,
    recorded_at: datetime,
    reason: str,
) -> None:
    """The date is then certain. The caller holds the lock on the patient."""
    require_not_withdrawn(state)
    if fault := impossibility(recorded_at, patient):
        raise Invalid("invalid", f"recorded_at: {fault}")
    dated = {"recorded_at": recorded_at.astimezone(UTC), "date_uncertain": False}
    if all(state[name] == value for name, value in dated.items()):
        return
    said = sa.case((~uploads.c.date_uncertain, uploads.c.recorded_at))
    its_own = sa.update(uploads).filter_by(assessment_id=state["id"])
    connection.execute(its_own.values(claimed_at=sa.func.coalesce(uploads.c.claimed_at, said), **dated))
    change(context, connection, state, "correction", **dated)
    note_correction(connection, clinician, state, "redated", reason, former_recorded_at=state["recorded_at"])
    reconsider_ages(context, connection, patient)
    rework_history(context, connection, patient.id)
