"""Deciding who is told what, and when. Each function may run twice and still tells everyone once."""

from collections.abc import Sequence
from datetime import timedelta

import sqlalchemy as sa

from voxscreen.clinic.assessments import add_event, change, is_worrying, lock_assessment, tell_care_team
from voxscreen.clinic.care_teams import team_of
from voxscreen.clinic.integration.changes import ACTS
from voxscreen.clinic.integration.webhook_events import type_of
from voxscreen.clinic.notices.deliveries import queue_delivery
from voxscreen.clinic.tables import (
    assessments,
    events,
    messages,
    notifications,
    reviews,
    users,
    webhooks,
    worklist,
)
from voxscreen.notifier.alerting import alert
from voxscreen.runtime.context import Context
from voxscreen.runtime.fields import now
from voxscreen.runtime.jobs.queues import Task
from voxscreen.runtime.storage.database import Row

_CLAIM = (
    sa.update(events)
    .filter_by(id=sa.bindparam("event"), announced=False)
    .values(announced=True)
    .returning(events)
)
_TEAM = team_of(sa.bindparam("patient")).with_only_columns(*users.c["id", "healthy_results"])
_WEBHOOKS = (
    sa.select(*webhooks.c["id", "events"]).filter_by(gone_at=None).with_for_update(read=True, key_share=True)
)
_NOTIFY = sa.insert(notifications)
# SQLite takes 32,766 parameters. The rest go in a second mail.
_MOST_IN_A_DIGEST = 30_000
_TO_CATCH_UP = worklist.c.catch_up.is_not(None)


def _tell(context: Context, connection: sa.Connection, event: Row, clinicians: Sequence[Row]) -> None:
    mailing = context.settings.smtp_host is not None
    can_wait = (event.kind, event.outcome, event.priority) == ("decision", "healthy", "routine")
    for clinician in clinicians:
        held = mailing and can_wait and clinician.healthy_results == "daily_digest"
        told = {"event_id": event.id, "user_id": clinician.id}
        connection.execute(_NOTIFY, told | {"read": event.dealt_with, "held_since": now() if held else None})
        if mailing and not held:
            queue_delivery(context, connection, "mail", priority=event.priority, **told)


def announce(context: Context, task: Task) -> None:
    """Puts an event in the care team's inboxes, and queues its mail and webhook calls."""
    with context.database.write() as connection:
        event = connection.execute(_CLAIM, {"event": task.key}).first()
        if event is None:
            return
        # The care team's own acts are no news to them.
        if event.kind not in ACTS:
            _tell(context, connection, event, connection.execute(_TEAM, {"patient": event.patient_id}).all())
        news = {"event_id": event.id, "priority": event.priority}
        for webhook in connection.execute(_WEBHOOKS).all():
            if type_of(event) in webhook.events:
                queue_delivery(context, connection, "webhook", webhook_id=webhook.id, **news)


def tell_patient(context: Context, task: Task) -> None:
    """Puts a review in front of the patient."""
    with context.database.write() as connection:
        assessment_id = connection.scalar(sa.select(reviews.c.assessment_id).filter_by(id=task.key))
        state = lock_assessment(connection, assessment_id) if assessment_id else None
        if state is None or state["withdrawn_at"]:
            return
        if not connection.scalar(sa.select(messages.c.review_id).filter_by(review_id=task.key)):
            connection.execute(
                sa.insert(messages), {"review_id": task.key, "patient_id": state["patient_id"]}
            )
            alert(context, connection, state["patient_id"], "reply_push", review_id=task.key)


def _remind(context: Context, connection: sa.Connection, assessment_id: str) -> None:
    """One notice, however many reasons there are for it."""
    state = lock_assessment(connection, assessment_id)
    if state is None:
        return
    marked = worklist.c.assessment_id == assessment_id, _TO_CATCH_UP
    entries = connection.execute(sa.select(*worklist.c["user_id", "catch_up"]).where(*marked))
    reasons = {entry.user_id: entry.catch_up for entry in entries}
    connection.execute(sa.update(worklist).where(*marked), {"catch_up": None})
    if state["escalate_at"] and state["escalate_at"] <= now():
        tell_care_team(context, connection, change(context, connection, state, escalated=True), "escalation")
    elif not reasons or not is_worrying(state):
        return
    elif "colleague_left" in reasons.values():
        tell_care_team(context, connection, state, "escalation")
    else:
        # It is news to them alone, and not to their colleagues or to any webhook.
        joined = connection.execute(
            _TEAM.where(users.c.id.in_(reasons)), {"patient": state["patient_id"]}
        ).all()
        _tell(context, connection, add_event(connection, state, "escalation", announced=True), joined)


def escalate(context: Context) -> None:
    """Tells again of worrying assessments that have waited too long, or whose care team has changed."""
    overdue = sa.select(assessments.c.id).where(assessments.c.escalate_at <= now())
    # A reminder that is due must not wait behind a large handover.
    reasons = (
        overdue.order_by(assessments.c.escalate_at),
        sa.select(worklist.c.assessment_id).where(_TO_CATCH_UP),
    )
    with context.database.read() as connection:
        due = dict.fromkeys(key for reason in reasons for key in connection.scalars(reason))
    for assessment_id in context.for_a_while(due):
        with context.database.write_in_bulk() as connection:
            _remind(context, connection, assessment_id)


def send_digests(context: Context) -> None:
    """Gathers each clinician's held results into one mail, once the digest hour has passed."""
    cutoff = now().replace(hour=context.settings.digest_hour_utc, minute=0, second=0, microsecond=0)
    due = notifications.c.held_since < (cutoff if cutoff <= now() else cutoff - timedelta(days=1))
    held: dict[str, list[int]] = {}
    with context.database.read() as connection:
        for user_id, key in connection.execute(sa.select(*notifications.c["user_id", "id"]).where(due)):
            held.setdefault(user_id, []).append(key)
    for user_id, keys in context.for_a_while(held.items()):
        # By their ids, or SQLite would read the clinician's whole inbox.
        theirs = notifications.c.id.in_(keys[:_MOST_IN_A_DIGEST]) & due
        with context.database.write_in_bulk() as connection:
            waiting = sa.select(notifications.c.id).where(theirs).order_by(notifications.c.id)
            if connection.scalars(waiting.with_for_update()).all():
                digest_id = queue_delivery(context, connection, "digest", user_id=user_id)
                gathered = {"digest_id": digest_id, "held_since": None}
                connection.execute(sa.update(notifications).where(theirs), gathered)
