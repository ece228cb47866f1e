"""Mail, webhook calls and pushes that are still owed, and the one job at a time that may try each."""

from datetime import datetime, timedelta
from typing import Literal, Self

import sqlalchemy as sa
from pydantic import BaseModel, Field

from voxscreen.clinic.jobs import PLACE_IN_LINE, POST_WEBHOOK, SEND_MAIL, SEND_PUSH
from voxscreen.clinic.tables import deliveries, subscriptions
from voxscreen.runtime.context import Context
from voxscreen.runtime.fields import now
from voxscreen.runtime.jobs.tables import failed_jobs
from voxscreen.runtime.storage.database import Row

IS_MAIL = sa.and_(deliveries.c.webhook_id.is_(None), deliveries.c.subscription_id.is_(None))
IS_TEST = deliveries.c.kind == "test"
IS_WAITING = sa.and_(deliveries.c.due_at.is_not(None), ~IS_TEST)
IS_GIVEN_UP = deliveries.c.id.in_(sa.select(failed_jobs.c.key))

_INSERT = sa.insert(deliveries).returning(deliveries)
_LOCKED = sa.select(deliveries).order_by(deliveries.c.id).with_for_update()


def _enqueue(context: Context, connection: sa.Connection, delivery: Row, delay_s: float = 0) -> None:
    job, receiver = POST_WEBHOOK if delivery.webhook_id else SEND_MAIL, delivery.webhook_id
    if delivery.subscription_id:
        service = sa.select(subscriptions.c.service).filter_by(id=delivery.subscription_id)
        job, receiver = SEND_PUSH, connection.scalar(service)
    context.queues.enqueue(
        connection,
        job,
        delivery.id,
        attempt=delivery.attempt,
        delay_s=delay_s,
        place=PLACE_IN_LINE[delivery.priority],
        share_of=receiver,
    )


def queue_delivery(
    context: Context, connection: sa.Connection, kind: str, delay_s: float = 0, /, **about: str
) -> str:
    due_at = now() + timedelta(seconds=delay_s)
    delivery = connection.execute(_INSERT, {"kind": kind, "due_at": due_at} | about).one()
    _enqueue(context, connection, delivery, delay_s)
    return str(delivery.id)


def reschedule(
    context: Context, connection: sa.Connection, delivery_id: str, delay_s: float = 0, **changes: object
) -> None:
    """Queues the next attempt. A job that was queued for an earlier one will do nothing."""
    changes = {"attempt": deliveries.c.attempt + 1, "due_at": now() + timedelta(seconds=delay_s)} | changes
    update = sa.update(deliveries).filter_by(id=delivery_id).values(changes).returning(deliveries)
    _enqueue(context, connection, connection.execute(update).one(), delay_s)


def requeue_all(context: Context, connection: sa.Connection) -> None:
    """For when the queues have been lost. What was given up stays so."""
    owed = sa.select(deliveries).where(~IS_TEST | deliveries.c.due_at.is_not(None))
    for delivery in connection.execute(owed.where(~IS_GIVEN_UP)).all():
        _enqueue(context, connection, delivery)


def start_again(context: Context, connection: sa.Connection, *which: sa.ColumnElement[bool]) -> int:
    """Tries these deliveries now, with all the patience of new ones. Returns how many there were."""
    chosen = connection.execute(_LOCKED.where(*which)).all()
    for delivery in chosen:
        reschedule(context, connection, delivery.id, waited_s=0, unconfirmed=0)
    return len(chosen)


def hurry(context: Context, connection: sa.Connection, receiver: sa.ColumnElement[bool]) -> int:
    """Ends the wait between attempts. One that is due may be on its way, and would then go twice."""
    return start_again(context, connection, receiver, deliveries.c.due_at > now())


def queue_test(context: Context, connection: sa.Connection, **receiver: str) -> None:
    """A test takes the path of real news, but gets one attempt. Its row stays, as its result."""
    connection.execute(sa.delete(deliveries).filter_by(kind="test", **receiver))
    queue_delivery(context, connection, "test", priority="raised", **receiver)


class Trial(BaseModel):
    """The latest test."""

    state: Literal["waiting", "accepted", "failed"] = Field(description="It gets one attempt")
    started_at: datetime = Field(description="When it was asked for")
    error: str | None = Field(description="Why it failed")

    @classmethod
    def latest(cls, connection: sa.Connection, **receiver: str) -> Self | None:
        tests = sa.select(deliveries).filter_by(kind="test", **receiver)
        if test := connection.execute(tests.order_by(deliveries.c.created_at.desc())).first():
            state = "waiting" if test.due_at else "failed" if test.last_error else "accepted"
            return cls.model_validate(
                {"state": state, "started_at": test.created_at, "error": test.last_error}
            )
        return None


class Backlog(BaseModel):
    waiting: int = Field(0, description="How many are still being tried")
    given_up: int = Field(0, description="How many are among the failed jobs")
    waiting_since: datetime | None = Field(
        default=None, description="When the oldest of those that wait was queued"
    )
    last_error: str | None = Field(None, description="Why one that is still owed last failed")

    @classmethod
    def of(cls, connection: sa.Connection, receiver: sa.ColumnElement[bool]) -> Self:
        owed = sa.select(sa.func.count(), sa.func.min(deliveries.c.created_at)).where(receiver, IS_WAITING)
        waiting, since = connection.execute(owed).one()
        errors = owed.with_only_columns(deliveries.c.last_error).where(deliveries.c.last_error.is_not(None))
        last_error = connection.scalar(errors.order_by(deliveries.c.created_at.desc()).limit(1))
        given_up = connection.execute(sa.select(sa.func.count()).where(receiver, IS_GIVEN_UP)).scalar_one()
        return cls(waiting=waiting, given_up=given_up, waiting_since=since, last_error=last_error)
