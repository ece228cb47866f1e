"""Which assessment an upload belongs to. The phone and the EGG machine do not know of each other."""

from collections.abc import Collection, Set
from datetime import timedelta

import sqlalchemy as sa

from voxscreen.clinic.assessments import State
from voxscreen.clinic.sittings.dating import Dating
from voxscreen.clinic.tables import assessments, recordings, reviews
from voxscreen.results.measures import TASKS, Channel

WINDOW = timedelta(minutes=10)

_OCCUPIED = sa.exists().where(
    recordings.c.assessment_id == assessments.c.id,
    recordings.c.channel.in_(sa.bindparam("channels", expanding=True)),
    recordings.c.state.in_(("pending", "scored")),
)
_WITH_ROOM = sa.select(assessments).where(
    assessments.c.patient_id == sa.bindparam("patient"), assessments.c.withdrawn_at.is_(None), ~_OCCUPIED
)
_NAMED = _WITH_ROOM.filter_by(
    sitting=sa.bindparam("sitting"), date_uncertain=sa.bindparam("uncertain")
).order_by(assessments.c.created_at.desc())
_SENT_BACK = sa.exists().where(
    reviews.c.assessment_id == assessments.c.id,
    reviews.c.verdict == "retake",
    reviews.c.created_at <= sa.bindparam("recorded_at"),
)
_NEAR = _WITH_ROOM.where(
    assessments.c.recorded_at.between(sa.bindparam("earliest"), sa.bindparam("latest")),
    ~_SENT_BACK,
    ~assessments.c.date_uncertain,
)


def _adds_a_sensor(state: State, sensors: Set[str]) -> bool:
    return bool(sensors - {TASKS[channel].sensor for channel in state["channels"]})


def assessment_to_join(
    connection: sa.Connection,
    patient_id: str,
    channels: Collection[Channel],
    dating: Dating,
    sitting: str | None,
) -> State | None:
    """One with these channels' slots free: of this sitting, or else the nearest within ten minutes that is
    not another sitting. Lock the patient first.

    After a review only the other sensor's recording joins by time, unless it answers a request for a retake.
    """
    wanted = {"patient": patient_id, "channels": list(channels)}
    # An undated recording must not take on the date of a dated one, nor cost it its own.
    same = {"sitting": sitting, "uncertain": dating.date_uncertain}
    if sitting and (named := connection.execute(_NAMED, wanted | same).mappings().first()):
        return named
    # An upload from both sensors has no other device to wait for.
    sensors = {TASKS[channel].sensor for channel in channels}
    if len(sensors) > 1 or dating.date_uncertain:
        return None
    recorded_at = dating.recorded_at
    window = {"earliest": recorded_at - WINDOW, "latest": recorded_at + WINDOW, "recorded_at": recorded_at}
    return min(
        (
            state
            for state in connection.execute(_NEAR, wanted | window).mappings()
            if not (sitting and state["sitting"]) and (not state["verdict"] or _adds_a_sensor(state, sensors))
        ),
        key=lambda state: (abs(state["recorded_at"] - recorded_at), state["created_at"]),
        default=None,
    )
