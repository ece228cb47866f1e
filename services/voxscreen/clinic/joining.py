"""Which assessment an upload belongs to. The phone and the EGG machine do not know of each other."""

from collections.abc import Collection
from datetime import timedelta

import sqlalchemy as sa

from voxscreen.clinic.assessments import State
from voxscreen.clinic.dating import Dating
from voxscreen.clinic.tables import assessments, recordings
from voxscreen.results.measures import Channel

WINDOW = timedelta(minutes=10)

_OCCUPIED = sa.exists().where(
    recordings.c.assessment_id == assessments.c.id,
    recordings.c.channel == sa.bindparam("channel"),
    recordings.c.state.in_(("pending", "scored")),
)
_OPEN = sa.select(assessments).where(
    assessments.c.patient_id == sa.bindparam("patient"),
    assessments.c.recorded_at.between(sa.bindparam("earliest"), sa.bindparam("latest")),
    assessments.c.verdict.is_(None),
    ~assessments.c.date_uncertain,
    ~_OCCUPIED,
)


def assessment_to_join(
    connection: sa.Connection, patient_id: str, channels: Collection[Channel], dating: Dating
) -> State | None:
    """The nearest within ten minutes with no review and this channel's slot free. Lock the patient first."""
    if len(channels) > 1 or dating.date_uncertain:
        return None
    (channel,), recorded_at = channels, dating.recorded_at
    window = {"earliest": recorded_at - WINDOW, "latest": recorded_at + WINDOW}
    candidates = connection.execute(_OPEN, {"patient": patient_id, "channel": channel} | window).mappings()
    return min(
        candidates,
        key=lambda state: (abs(state["recorded_at"] - recorded_at), state["created_at"]),
        default=None,
    )
