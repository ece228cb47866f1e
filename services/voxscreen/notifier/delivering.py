"""Trying a mail or a webhook call until it is accepted."""

import logging
from collections.abc import Callable

import sqlalchemy as sa

from voxscreen.clinic.tables import deliveries
from voxscreen.errors import VoxscreenError
from voxscreen.runtime.context import Context
from voxscreen.runtime.jobs.queues import Job, Task, record_failure
from voxscreen.runtime.metrics import DELIVERY_FAILURES
from voxscreen.runtime.storage.database import Row

# Waits of 1, 2, 4... seconds and then ten minutes each: a little over a day in all.
ATTEMPTS = 160
_LONGEST_DELAY_S = 600
_OWED = sa.select(deliveries).filter_by(id=sa.bindparam("id"))
_DONE = sa.delete(deliveries).filter_by(id=sa.bindparam("id"))
log = logging.getLogger(__name__)


class NotDelivered(VoxscreenError):
    """The other side did not accept it. The message names no address."""


def deliver(context: Context, job: Job, send: Callable[[Row], None], task: Task) -> None:
    """Each attempt is a job of its own, so that a server that is down holds no worker while it waits."""
    with context.database.read() as connection:
        delivery = connection.execute(_OWED, {"id": task.key}).first()
    if delivery is None:
        return
    try:
        send(delivery)
    except NotDelivered as error:
        DELIVERY_FAILURES.labels(delivery.kind).inc()
        log.warning(
            "not delivered", extra={"fields": {"job": job.name, "key": task.key, "cause": str(error)}}
        )
        with context.database.write() as connection:
            connection.execute(sa.update(deliveries).filter_by(id=task.key), {"last_error": str(error)})
            if task.attempt + 1 < ATTEMPTS:
                delay_s = min(2**task.attempt, _LONGEST_DELAY_S)
                context.queues.enqueue(connection, job, task.key, attempt=task.attempt + 1, delay_s=delay_s)
            else:
                record_failure(connection, job, task.key, str(error))
    else:
        with context.database.write() as connection:
            connection.execute(_DONE, {"id": task.key})
