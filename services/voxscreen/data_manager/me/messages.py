"""What clinicians have sent a patient, and whether it has been delivered and read."""

from datetime import datetime

import sqlalchemy as sa

from voxscreen.clinic.errors import NotFound
from voxscreen.clinic.sittings.tasks import PHONE_TASKS
from voxscreen.clinic.tables import assessments, messages, recordings, reviews
from voxscreen.data_manager.assessments.queries import REVIEWS
from voxscreen.data_manager.me.schemas import Message, WithdrawnMessage
from voxscreen.runtime.fields import now
from voxscreen.runtime.storage.database import Row

_LATER = reviews.alias()
_SUPERSEDED = sa.exists().where(
    _LATER.c.assessment_id == reviews.c.assessment_id, _LATER.c.number > reviews.c.number
)
# A clinician works from the most worrying down, so the last message written is often the least pressing.
_SENT = (
    REVIEWS.add_columns(*assessments.c["recorded_at", "date_uncertain", "channels", "priority"])
    .add_columns(*messages.c["delivered_at", "read_at"], _SUPERSEDED.label("superseded"))
    .join(messages, messages.c.review_id == reviews.c.id)
    .join(assessments, assessments.c.id == reviews.c.assessment_id)
    .where(messages.c.patient_id == sa.bindparam("patient"), assessments.c.withdrawn_at.is_(None))
    .order_by(assessments.c.recorded_at.desc(), reviews.c.created_at.desc(), reviews.c.number.desc())
)
_LAST_RECEIVED = (
    sa.select(sa.func.max(recordings.c.created_at))
    .join(assessments)
    .where(recordings.c.patient_id == sa.bindparam("patient"), recordings.c.channel.in_(PHONE_TASKS))
    .where(assessments.c.withdrawn_at.is_(None))
)


def _message(row: Row, last_received: datetime | None) -> Message:
    """Only a request to record again is ever known to have been met."""
    awaits_retake = row.verdict == "retake" and (last_received is None or last_received < row.created_at)
    advises = row.verdict == "pathological" or row.therapy or (row.message and row.priority != "routine")
    return Message(
        **row._asdict(),
        has_recording=bool(row.channels),
        awaits_retake=awaits_retake and not row.superseded,
        asks=bool(awaits_retake or advises) and not row.superseded,
    )


def messages_to(connection: sa.Connection, patient_id: str, limit: int) -> list[Message]:
    theirs = {"patient": patient_id}
    rows = connection.execute(_SENT.limit(limit), theirs).all()
    wants_retake = any(row.verdict == "retake" for row in rows)
    last_received = connection.scalar(_LAST_RECEIVED, theirs) if wants_retake else None
    return [_message(row, last_received) for row in rows]


def withdrawn_messages(connection: sa.Connection, patient_id: str, limit: int) -> list[WithdrawnMessage]:
    taken_back = (
        sa.select(*reviews.c["id", "created_at"], assessments.c.withdrawn_at)
        .join_from(assessments, reviews)
        .join(messages)
        .where(assessments.c.patient_id == patient_id, assessments.c.withdrawn_at.is_not(None))
        .order_by(reviews.c.created_at.desc())
    )
    return [WithdrawnMessage(**row._asdict()) for row in connection.execute(taken_back.limit(limit))]


def _first(column: sa.Column[datetime]) -> sa.ColumnElement[datetime]:
    return sa.func.coalesce(column, sa.literal(now(), column.type))


def mark_delivered(connection: sa.Connection, message_ids: list[str]) -> None:
    these = sa.update(messages).where(messages.c.review_id.in_(message_ids))
    connection.execute(these.values(delivered_at=_first(messages.c.delivered_at)))


def mark_read(connection: sa.Connection, patient_id: str, message_id: str) -> None:
    this = sa.update(messages).filter_by(review_id=message_id, patient_id=patient_id)
    times = {column.name: _first(column) for column in messages.c["delivered_at", "read_at"]}
    if not connection.execute(this.values(times)).rowcount:
        raise NotFound("message")
