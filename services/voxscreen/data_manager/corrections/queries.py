"""Reading what has been mended."""

import sqlalchemy as sa

from voxscreen.clinic.callers import Caller
from voxscreen.clinic.care_teams import cares_for
from voxscreen.clinic.tables import assessments, corrections, patients, recordings, users
from voxscreen.data_manager.corrections.schemas import Correction, Duplicate

CORRECTIONS = (
    sa.select(*(column for column in corrections.c if column.name != "moved_to"))
    .add_columns(users.c.name.label("clinician_name"))
    .join(users)
    .order_by(corrections.c.created_at)
)
_ITS_OWN = CORRECTIONS.where(corrections.c.assessment_id == sa.bindparam("id"))
_MOST_LOOKED_AT, _MOST_DUPLICATES = 100, 10


def corrections_of(connection: sa.Connection, assessment_id: str) -> list[Correction]:
    return [Correction(**row._asdict()) for row in connection.execute(_ITS_OWN, {"id": assessment_id})]


def duplicates_of(
    connection: sa.Connection, clinician: Caller, assessment_id: str, patient_id: str
) -> list[Duplicate]:
    """Only among the caller's patients. A file that has been sent a great many times costs no more."""
    files = set(connection.scalars(sa.select(recordings.c.sha256).filter_by(assessment_id=assessment_id)))
    same = sa.select(recordings.c.assessment_id).where(recordings.c.sha256.in_(files)).limit(_MOST_LOOKED_AT)
    found = {*connection.scalars(same.filter_by(patient_id=patient_id)), *connection.scalars(same)}
    if not (others := found - {assessment_id}):
        return []
    listing = (
        sa.select(assessments.c.id.label("assessment_id"), *assessments.c["recorded_at", "patient_id"])
        .add_columns(patients.c.name.label("patient_name"))
        .join(patients)
        .where(assessments.c.id.in_(others), assessments.c.withdrawn_at.is_(None))
        .where(cares_for(clinician.id, assessments.c.patient_id))
        .order_by(assessments.c.created_at)
    )
    return [Duplicate(**row._asdict()) for row in connection.execute(listing.limit(_MOST_DUPLICATES))]
