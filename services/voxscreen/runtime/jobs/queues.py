"""The jobs that services hand to each other, and how they are put on DBOS's queues."""

from contextvars import ContextVar
from dataclasses import dataclass

import sqlalchemy as sa
from dbos import DBOSClient, DBOSPortableJSONSerializer, EnqueueOptions

from voxscreen.clinic.tables import failed_jobs
from voxscreen.runtime.logs import request_id
from voxscreen.runtime.storage import wakeups
from voxscreen.runtime.storage.database import Database

APPLICATION = "voxscreen"
# DBOS recovers only jobs of its own application version. Every job is one idempotent step with the
# same three arguments, so any release can finish any other's, and this never needs to change.
APPLICATION_VERSION = "1"

# True in a job whose worker has a backlog. Its patient is waiting anyway, so the next worker is not
# signalled, and takes a whole batch at its next poll.
backlogged: ContextVar[bool] = ContextVar("backlogged", default=False)


@dataclass(frozen=True)
class Job:
    """A kind of job, with a queue of the same name. `concurrency` is how many one worker takes at once."""

    name: str
    concurrency: int


@dataclass(frozen=True)
class Task:
    """One run of a job. `key` is the id of the upload, event, review or delivery to work on."""

    key: str
    attempt: int


EXTRACT = Job("extract", 16)
SCORE = Job("score", 16)
ANNOUNCE = Job("announce", 16)
TELL_PATIENT = Job("tell_patient", 8)
SEND_MAIL = Job("send_mail", 12)
CALL_WEBHOOK = Job("call_webhook", 16)
JOBS = {job.name: job for job in (EXTRACT, SCORE, ANNOUNCE, TELL_PATIENT, SEND_MAIL, CALL_WEBHOOK)}


class Queues:
    def __init__(self, database: Database) -> None:
        self.client = DBOSClient(
            system_database_engine=database.engine,
            serializer=DBOSPortableJSONSerializer(),
            application_name=APPLICATION,
            lazy=True,
            retry_connection_errors=False,
        )

    def register(self) -> None:
        for job in JOBS.values():
            self.client.register_queue(job.name, worker_concurrency=job.concurrency)

    def enqueue(
        self, connection: sa.Connection, job: Job, key: str, *, attempt: int = 0, delay_s: float = 0
    ) -> None:
        """Adds the job to this transaction. A step that runs twice enqueues the same id, and so one job."""
        request = request_id.get()
        options = EnqueueOptions(
            workflow_name=job.name,
            queue_name=job.name,
            workflow_id=f"{job.name}:{key}:{request}:{attempt}",
            app_version=APPLICATION_VERSION,
        )
        if delay_s:
            options["delay_seconds"] = delay_s
        elif not backlogged.get():
            wakeups.send(connection, job.name)
        self.client.enqueue_in_transaction(connection, options, key, attempt, request)


def record_failure(connection: sa.Connection, job: Job, key: str, cause: str) -> None:
    """Puts work that was given up on the list that `voxscreen jobs` shows."""
    connection.execute(sa.delete(failed_jobs).filter_by(job=job.name, key=key))
    connection.execute(sa.insert(failed_jobs), {"job": job.name, "key": key, "cause": cause})
