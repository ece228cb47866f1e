"""Whether a patient's recordings keep needing a retake."""

from datetime import datetime

import sqlalchemy as sa

from voxscreen.clinic.tables import assessments, recordings
from voxscreen.results.measures import Channel

# The patient may be too hoarse to pass the quality check, and may not try a third time.
REPEATED_RETAKES = 2


def retakes_repeat(
    connection: sa.Connection, patient_id: str, channel: Channel, until: datetime | None = None
) -> bool:
    """Of the latest recordings on this channel, or of the latest that had been received by then."""
    counts = sa.exists().where(
        assessments.c.id == recordings.c.assessment_id, assessments.c.withdrawn_at.is_(None)
    )
    latest = (
        sa.select(recordings.c.state)
        .where(recordings.c.patient_id == patient_id, recordings.c.channel == channel)
        .where(recordings.c.state.in_(("scored", "retake")), counts)
        .order_by(recordings.c.created_at.desc())
    )
    if until:
        latest = latest.where(recordings.c.created_at <= until)
    return connection.scalars(latest.limit(REPEATED_RETAKES)).all() == ["retake"] * REPEATED_RETAKES


def ends_in_repeated_retakes(connection: sa.Connection, patient_id: str, assessment_id: str) -> bool:
    """The same for an assessment that was decided earlier, in the patient's history as it is now."""
    its_own = sa.select(*recordings.c["channel", "state", "created_at"]).filter_by(
        assessment_id=assessment_id
    )
    rows = connection.execute(its_own.order_by(recordings.c.created_at)).all()
    usable = {row.channel for row in rows if row.state == "scored"}
    retaking = {row.channel: row.created_at for row in rows if row.state == "retake"}
    return any(
        retakes_repeat(connection, patient_id, channel, until)
        for channel, until in retaking.items()
        if channel not in usable
    )
