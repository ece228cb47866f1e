"""Work that was given up, which an admin or the operator can list and retry."""

from collections.abc import Sequence

import sqlalchemy as sa

from voxscreen.clinic import audit
from voxscreen.clinic.assessments import reopen_recordings
from voxscreen.clinic.callers import Caller
from voxscreen.clinic.errors import NotFound
from voxscreen.clinic.jobs import DELETE_AUDIO, DELIVERY_JOBS, EXTRACT, JOBS, SCORE
from voxscreen.clinic.notices.deliveries import start_again
from voxscreen.clinic.tables import deliveries
from voxscreen.runtime.context import Context
from voxscreen.runtime.jobs.tables import failed_jobs
from voxscreen.runtime.storage.database import Row

# A delivery goes with its webhook, its patient or its reset, and then there is nothing to retry.
IS_MOOT = sa.and_(
    failed_jobs.c.job.in_([job.name for job in DELIVERY_JOBS]),
    ~sa.exists().where(deliveries.c.id == failed_jobs.c.key).correlate(failed_jobs),
)


def list_failed(context: Context) -> Sequence[Row]:
    with context.database.read() as connection:
        return connection.execute(
            sa.select(failed_jobs).where(~IS_MOOT).order_by(failed_jobs.c.created_at)
        ).all()


def _take(connection: sa.Connection, failure_id: str) -> Row:
    """Of two people who act on it at once, one gets NotFound."""
    failure = connection.execute(
        sa.delete(failed_jobs).filter_by(id=failure_id).returning(failed_jobs)
    ).first()
    if failure is None:
        raise NotFound("failed job")
    return failure


def dismiss(context: Context, caller: Caller, failure_id: str) -> None:
    with context.database.write() as connection:
        failure = _take(connection, failure_id)
        connection.execute(sa.delete(deliveries).filter_by(id=failure.key))
        audit.record(connection, caller, "dismiss_job")


def retry(context: Context, caller: Caller, failure_id: str) -> bool:
    """False if there is nothing left to do: the patient has recorded again, or the audio is gone.

    A job's id includes its request's, so each retry needs a request id that the job has not had.
    """
    with context.database.write() as connection:
        failure = _take(connection, failure_id)
        audit.record(connection, caller, "retry_job")
        if failure.job == DELETE_AUDIO.name:
            return True
        job = JOBS[failure.job]
        if job in DELIVERY_JOBS:
            return start_again(context, connection, deliveries.c.id == failure.key) > 0
        if job in (EXTRACT, SCORE):
            if not reopen_recordings(context, connection, failure.key):
                return False
            job = EXTRACT
        context.queues.enqueue(connection, job, failure.key)
    return True


def forget_moot(context: Context) -> None:
    with context.database.write() as connection:
        connection.execute(sa.delete(failed_jobs).where(IS_MOOT))
