"""Withdrawing an assessment that was entered in error. It is kept, and counts nowhere."""

import sqlalchemy as sa

from voxscreen.clinic.assessments import ABOUT_THE_ASSESSMENT, State, change
from voxscreen.clinic.callers import Caller
from voxscreen.clinic.corrections.history import note_correction, rework_history
from voxscreen.clinic.tables import deliveries, events, notifications, worklist
from voxscreen.runtime.context import Context
from voxscreen.runtime.fields import now


def _take_back_news(connection: sa.Connection, assessment_id: str) -> None:
    """From inboxes and digests, with the mail and webhook calls that have yet to go."""
    about_it = events.c.assessment_id == assessment_id, ABOUT_THE_ASSESSMENT
    # This waits for an announcement that is under way, and leaves the notifier no other to make.
    connection.execute(sa.update(events).where(*about_it), {"announced": True})
    its_own = sa.select(events.c.id).where(*about_it)
    for table in (notifications, deliveries):
        connection.execute(sa.delete(table).where(table.c.event_id.in_(its_own)))


def withdraw(
    context: Context, connection: sa.Connection, clinician: Caller, state: State, reason: str
) -> State:
    """Every withdrawal goes through here. The caller holds the lock on the patient.

    A second one changes nothing. A recording that is pending is still scored, and nobody is told.
    """
    if state["withdrawn_at"]:
        return state
    _take_back_news(connection, state["id"])
    state = change(context, connection, state, "withdrawal", withdrawn_at=now())
    connection.execute(sa.delete(worklist).filter_by(assessment_id=state["id"]))
    note_correction(connection, clinician, state, "withdrawn", reason)
    rework_history(context, connection, state["patient_id"])
    return state
