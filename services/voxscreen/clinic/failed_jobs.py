"""Work that was given up, which an operator can list and retry."""

from collections.abc import Sequence

import sqlalchemy as sa

from voxscreen.clinic import audit
from voxscreen.clinic.assessments import reopen_recordings
from voxscreen.clinic.callers import OPERATOR
from voxscreen.clinic.jobs import EXTRACT, JOBS, SCORE
from voxscreen.runtime.context import Context
from voxscreen.runtime.jobs.tables import failed_jobs
from voxscreen.runtime.logs import new_request_id, request_id
from voxscreen.runtime.storage.database import Row


def list_failed(context: Context) -> Sequence[Row]:
    with context.database.read() as connection:
        return connection.execute(sa.select(failed_jobs).order_by(failed_jobs.c.created_at)).all()


def dismiss(context: Context, failure: Row) -> None:
    with context.database.write() as connection:
        connection.execute(sa.delete(failed_jobs).filter_by(id=failure.id))
        audit.record(connection, OPERATOR, "dismiss_job")


def retry(context: Context, failure: Row) -> bool:
    """False if there is nothing left to do: the patient has recorded again, or the audio is gone."""
    job = JOBS[failure.job]
    # A job's id includes its request's, and DBOS would not run the same id twice.
    request_id.set(new_request_id())
    with context.database.write() as connection:
        connection.execute(sa.delete(failed_jobs).filter_by(id=failure.id))
        if job in (EXTRACT, SCORE):
            if not reopen_recordings(context, connection, failure.key):
                return False
            job = EXTRACT
        context.queues.enqueue(connection, job, failure.key)
        audit.record(connection, OPERATOR, "retry_job")
    return True
