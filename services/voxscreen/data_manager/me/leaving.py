"""A patient disconnecting their phone, or withdrawing their consent."""

import sqlalchemy as sa

from voxscreen.clinic import audit
from voxscreen.clinic.assessments import tell_care_team
from voxscreen.clinic.callers import Caller
from voxscreen.clinic.care_teams import own_patient
from voxscreen.clinic.pairings import end_pairings
from voxscreen.clinic.sittings.schedules import end_schedule
from voxscreen.clinic.tables import assessments
from voxscreen.runtime.context import Context


def disconnect(connection: sa.Connection, phone: Caller) -> None:
    if end_pairings(connection, "disconnected", id=phone.id):
        audit.record(connection, phone, "disconnect", phone.patient_id, subject_id=phone.id)


def withdraw_consent(context: Context, connection: sa.Connection, phone: Caller, patient_id: str) -> None:
    """Ends every device, unused code and schedule. The care team is told, as it decides about the record."""
    own_patient(connection, phone, patient_id, lock=True)
    if not end_pairings(connection, "consent_withdrawn", patient_id=patient_id):
        return
    audit.record(connection, phone, "withdraw_consent", patient_id, subject_id=phone.id)
    if end_schedule(connection, patient_id):
        audit.record(connection, phone, "end_schedule", patient_id)
    theirs = sa.select(assessments).filter_by(patient_id=patient_id, withdrawn_at=None)
    if latest := connection.execute(theirs.order_by(assessments.c.recorded_at.desc()).limit(1)).first():
        # An event belongs to an assessment, but this one is no news of its result.
        no_result = {"outcome": None, "probability": None, "priority": "routine", "worsening": None}
        tell_care_team(context, connection, latest._asdict() | no_result, "consent_withdrawn")
