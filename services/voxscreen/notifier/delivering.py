"""Trying a mail or a webhook call until it is accepted, or is given up where an admin sees it."""

import logging
import random
from datetime import timedelta
from typing import Protocol

import sqlalchemy as sa

from voxscreen.clinic.notices.deliveries import reschedule
from voxscreen.clinic.tables import deliveries
from voxscreen.errors import VoxscreenError
from voxscreen.runtime.context import Context
from voxscreen.runtime.fields import now
from voxscreen.runtime.jobs.queues import Job, Task, record_failure
from voxscreen.runtime.jobs.worker import Handler
from voxscreen.runtime.metrics import DELIVERY_FAILURES
from voxscreen.runtime.storage import wakeups
from voxscreen.runtime.storage.database import Row

# A mail that the server took and never confirmed has probably arrived, so each repeat is probably seen.
MOST_UNCONFIRMED = 3
_LONGEST_DELAY_S, _LONGEST_URGENT_DELAY_S = 600, 60
_OURS = deliveries.c.id == sa.bindparam("id"), deliveries.c.attempt <= sa.bindparam("attempt")
_OWED = sa.select(deliveries).where(*_OURS)
_LOCKED = _OWED.with_for_update()
_DONE = sa.delete(deliveries).where(*_OURS)
log = logging.getLogger(__name__)


class NotDelivered(VoxscreenError):
    """The other side did not accept it. The message names no address.

    `final`: another attempt would get the same answer. `unconfirmed`: it may have arrived all the same.
    `affects_all`: this is about the receiver, not this delivery. `wait_s`: the least wait before the next.
    """

    def __init__(
        self,
        cause: str,
        *,
        final: bool = False,
        unconfirmed: bool = False,
        affects_all: bool = False,
        wait_s: float = 0,
    ) -> None:
        super().__init__(cause)
        self.final, self.unconfirmed, self.affects_all, self.wait_s = final, unconfirmed, affects_all, wait_s


class Carrier(Protocol):
    patience: timedelta

    def send(self, delivery: Row) -> bool:
        """False if there is no longer anybody to tell. Raises NotDelivered."""

    def note(self, connection: sa.Connection, delivery: Row, failure: NotDelivered | None) -> None:
        """Records what an acceptance, or a failure that affects all, says of the receiver."""


def is_stale(accepted_at: sa.ColumnElement[object]) -> sa.ColumnElement[bool]:
    """The time of the last acceptance is kept to the minute, or all deliveries would queue for its row."""
    minute = timedelta(minutes=1)
    return sa.or_(accepted_at.is_(None), ~accepted_at.between(now() - minute, now() + minute))


def next_delay_s(waited_s: float, priority: str) -> float:
    """As long again as it has waited so far, up to a limit. The jitter spreads out what failed together."""
    longest_s = _LONGEST_URGENT_DELAY_S if priority == "urgent" else _LONGEST_DELAY_S
    return min(waited_s + 1, longest_s) * random.uniform(0.8, 1)


def _end(connection: sa.Connection, delivery_id: str, cause: str | None, **changes: object) -> None:
    connection.execute(
        sa.update(deliveries).filter_by(id=delivery_id), {"due_at": None, "last_error": cause} | changes
    )


class Courier:
    """Each attempt is a job of its own, so that a server that is down holds no worker while it waits."""

    def __init__(self, context: Context, job: Job, carrier: Carrier) -> None:
        self._context, self._job, self._carrier = context, job, carrier
        # A step runs again for as long as the database refuses its write, and must not send each time.
        self._unrecorded: dict[Task, bool | NotDelivered] = {}
        self.handler = Handler(
            job, self._run, lambda connection, key: _end(connection, key, "the job failed")
        )

    def _run(self, task: Task) -> None:
        ours = {"id": task.key, "attempt": task.attempt}
        with self._context.database.read() as connection:
            delivery = connection.execute(_OWED, ours).first()
        if delivery is not None:
            if task not in self._unrecorded:
                self._unrecorded[task] = self._attempt(delivery)
            outcome = self._unrecorded[task]
            failure = outcome if isinstance(outcome, NotDelivered) else None
            with self._context.database.write() as connection:
                # The receiver's row comes first, which is the order in which removing a webhook locks them.
                if failure.affects_all if failure else outcome:
                    self._carrier.note(connection, delivery, failure)
                if failure is None and delivery.kind != "test":
                    connection.execute(_DONE, ours)
                elif current := connection.execute(_LOCKED, ours).first():
                    self._settle(connection, current, task.attempt + 1, failure)
                if self._job.share:
                    # A full share leaves jobs queued that nothing else would signal.
                    wakeups.send(connection, self._job.name)
        self._unrecorded.pop(task, None)

    def _attempt(self, delivery: Row) -> bool | NotDelivered:
        try:
            return self._carrier.send(delivery)
        except NotDelivered as failure:
            DELIVERY_FAILURES.labels(delivery.kind).inc()
            fields = {"job": self._job.name, "key": delivery.id, "cause": str(failure)}
            log.warning("not delivered", extra={"fields": fields})
            return failure

    def _settle(
        self, connection: sa.Connection, delivery: Row, attempt: int, failure: NotDelivered | None
    ) -> None:
        if failure is None or delivery.kind == "test":
            _end(connection, delivery.id, str(failure) if failure else None, attempt=attempt)
            return
        unconfirmed = delivery.unconfirmed + failure.unconfirmed
        exhausted = delivery.waited_s >= self._carrier.patience.total_seconds()
        if failure.final or exhausted or unconfirmed >= MOST_UNCONFIRMED:
            _end(connection, delivery.id, str(failure), attempt=attempt)
            record_failure(connection, self._job, delivery.id, str(failure))
            return
        # Waits are added up, not read from the clock, so time spent stopped uses up no patience.
        delay_s = max(next_delay_s(delivery.waited_s, delivery.priority), failure.wait_s)
        reschedule(
            self._context,
            connection,
            delivery.id,
            delay_s,
            attempt=attempt,
            waited_s=delivery.waited_s + delay_s,
            unconfirmed=unconfirmed,
            last_error=str(failure),
        )
