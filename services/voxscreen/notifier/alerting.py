"""Deciding when a patient's phone is alerted: once for a reply, once for a recording that is due."""

from datetime import datetime, timedelta

import sqlalchemy as sa

from voxscreen.clinic.notices.deliveries import queue_delivery
from voxscreen.clinic.sittings.schedules import due_day
from voxscreen.clinic.tables import assessments, devices, messages, reviews, schedules, subscriptions
from voxscreen.runtime.context import Context
from voxscreen.runtime.fields import now
from voxscreen.runtime.storage.database import Row
from voxscreen.runtime.time_zones import day_in, moment_in

MORNING_HOUR, NIGHT_HOUR = 8, 21
SUBSCRIBED = (
    sa.select(subscriptions, devices.c.patient_id)
    .join_from(subscriptions, devices)
    .where(devices.c.revoked_at.is_(None))
)


def until_morning_s(zone: str | None, moment: datetime) -> float:
    """0 by day, and where nobody knows when the night is."""
    if zone is None:
        return 0
    day = day_in(zone, moment)
    if moment >= moment_in(zone, day, NIGHT_HOUR):
        day += timedelta(days=1)
    return max((moment_in(zone, day, MORNING_HOUR) - moment).total_seconds(), 0)


def alert(context: Context, connection: sa.Connection, patient_id: str, kind: str, **about: str) -> None:
    """On each of the patient's phones that has asked for alerts."""
    theirs = SUBSCRIBED.where(devices.c.patient_id == patient_id)
    for phone in connection.execute(
        theirs.with_for_update(read=True, key_share=True, of=subscriptions)
    ).all():
        delay_s = until_morning_s(phone.time_zone, now())
        queue_delivery(context, connection, kind, delay_s, subscription_id=phone.id, **about)


def still_holds(connection: sa.Connection, delivery: Row, patient_id: str) -> bool:
    """While an alert waited, the patient may have recorded, or the reply been read or withdrawn."""
    if delivery.kind == "due_push":
        return due_day(connection, patient_id)[1]
    unread = sa.select(messages.c.review_id).filter_by(review_id=delivery.review_id, read_at=None)
    standing = unread.join_from(messages, reviews).join_from(reviews, assessments)
    standing = standing.where(assessments.c.withdrawn_at.is_(None))
    return connection.scalar(standing) is not None


def remind_patients(context: Context) -> None:
    has_come = schedules.c.remind_at <= now()
    with context.database.read() as connection:
        due = connection.scalars(sa.select(schedules.c.patient_id).where(has_come)).all()
    for patient_id in context.for_a_while(due):
        with context.database.write_in_bulk() as connection:
            claim = sa.update(schedules).filter_by(patient_id=patient_id).where(has_come)
            if connection.execute(claim, {"remind_at": None}).rowcount:
                alert(context, connection, patient_id, "due_push")
