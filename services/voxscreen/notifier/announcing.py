"""Deciding who is told what, and when. Each function may run twice and still tells everyone once."""

from datetime import timedelta

import sqlalchemy as sa

from voxscreen.clinic.assessments import change, lock_assessment, tell_care_team
from voxscreen.clinic.care_teams import team_of
from voxscreen.clinic.deliveries import queue_delivery
from voxscreen.clinic.tables import (
    assessments,
    events,
    messages,
    notifications,
    reviews,
    webhooks,
)
from voxscreen.runtime.context import Context
from voxscreen.runtime.fields import now
from voxscreen.runtime.jobs.queues import Task

_CLAIM = (
    sa.update(events)
    .filter_by(id=sa.bindparam("event"), announced=False)
    .values(announced=True)
    .returning(events)
)
_TEAM = team_of(sa.bindparam("patient"))
_WEBHOOKS = sa.select(webhooks.c.id).with_for_update(read=True, key_share=True)
_NOTIFY = sa.insert(notifications)


def announce(context: Context, task: Task) -> None:
    """Puts an event in the care team's inboxes, and queues its mail and webhook calls."""
    mailing = context.settings.smtp_host is not None
    with context.database.write() as connection:
        event = connection.execute(_CLAIM, {"event": task.key}).first()
        if event is None:
            return
        can_wait = (event.kind, event.outcome, event.priority) == ("decision", "healthy", "routine")
        for clinician in connection.execute(_TEAM, {"patient": event.patient_id}).all():
            held = mailing and can_wait and clinician.healthy_results == "daily_digest"
            told = {"event_id": event.id, "user_id": clinician.id}
            connection.execute(_NOTIFY, told | {"held_since": now() if held else None})
            if mailing and not held:
                queue_delivery(context, connection, "mail", **told)
        for webhook_id in connection.scalars(_WEBHOOKS).all():
            queue_delivery(context, connection, "webhook", event_id=event.id, webhook_id=webhook_id)


def tell_patient(context: Context, task: Task) -> None:
    """Puts a review in front of the patient."""
    with context.database.write() as connection:
        assessment_id = connection.scalar(sa.select(reviews.c.assessment_id).filter_by(id=task.key))
        state = lock_assessment(connection, assessment_id) if assessment_id else None
        if state and not connection.scalar(sa.select(messages.c.review_id).filter_by(review_id=task.key)):
            connection.execute(
                sa.insert(messages), {"review_id": task.key, "patient_id": state["patient_id"]}
            )


def escalate(context: Context) -> None:
    """Tells the care team again of worrying assessments that have waited too long for a review."""
    with context.database.read() as connection:
        overdue = connection.scalars(
            sa.select(assessments.c.id).where(assessments.c.escalate_at <= now())
        ).all()
    for assessment_id in overdue:
        with context.database.write() as connection:
            state = lock_assessment(connection, assessment_id)
            if state and state["escalate_at"]:
                tell_care_team(
                    context, connection, change(context, connection, state, escalated=True), "escalation"
                )


def send_digests(context: Context) -> None:
    """Gathers each clinician's held results into one mail, once the digest hour has passed."""
    cutoff = now().replace(hour=context.settings.digest_hour_utc, minute=0, second=0, microsecond=0)
    due = notifications.c.held_since < (cutoff if cutoff <= now() else cutoff - timedelta(days=1))
    with context.database.write() as connection:
        waiting = sa.select(notifications.c.user_id).where(due).order_by(notifications.c.id).with_for_update()
        for user_id in set(connection.scalars(waiting)):
            gathered = {
                "digest_id": queue_delivery(context, connection, "digest", user_id=user_id),
                "held_since": None,
            }
            connection.execute(sa.update(notifications).where(due).filter_by(user_id=user_id), gathered)
