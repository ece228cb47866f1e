"""Putting jobs on DBOS's queues."""

import time
from collections.abc import Callable, Iterable
from contextvars import ContextVar
from dataclasses import dataclass

import sqlalchemy as sa
from dbos import DBOSClient, DBOSPortableJSONSerializer, EnqueueOptions

from voxscreen.runtime.jobs.tables import failed_jobs
from voxscreen.runtime.logs import request_id
from voxscreen.runtime.storage import wakeups
from voxscreen.runtime.storage.database import Database

APPLICATION = "voxscreen"
# DBOS recovers only jobs of its own application version. Every job is one idempotent step with the
# same three arguments, so any release can finish any other's, and this never needs to change.
APPLICATION_VERSION = "1"
# DBOS can only list jobs one by one, which a long queue would make slow just when it matters.
MOST_COUNTED = 1000

# It answers True in a job whose worker has a backlog. Its patient is waiting anyway, so the next worker is
# not signalled, and takes a whole batch at its next poll.
backlogged: ContextVar[Callable[[], bool]] = ContextVar("backlogged", default=lambda: False)


@dataclass(frozen=True)
class Job:
    """A kind of job, with a queue of the same name. `concurrency` is how many one worker takes at once.

    With a `share`, each job belongs to an owner, and one worker takes only so many of one owner's.
    With a `head_start`, an idle worker begins it before taking it from the queue.
    """

    name: str
    concurrency: int
    share: int | None = None
    head_start: bool = False


@dataclass(frozen=True)
class Task:
    """One run of a job. `key` is the id of the upload, event, review or delivery to work on."""

    key: str
    attempt: int


def id_of(job: Job, task: Task, request: str) -> str:
    return f"{job.name}:{task.key}:{request}:{task.attempt}"


def parts_of(job_id: str) -> tuple[str, Task, str]:
    """The job's name, the task and the request."""
    name, key, request, attempt = job_id.split(":")
    return name, Task(key, int(attempt)), request


class Queues:
    def __init__(self, database: Database) -> None:
        self.client = DBOSClient(
            system_database_engine=database.engine,
            serializer=DBOSPortableJSONSerializer(),
            application_name=APPLICATION,
            lazy=True,
            retry_connection_errors=False,
        )

    def register(self, jobs: Iterable[Job]) -> None:
        for job in jobs:
            self.client.register_queue(
                job.name, worker_concurrency=job.concurrency, partition_worker_concurrency=job.share
            )

    def unfinished(self, job: Job) -> tuple[int, float]:
        """How many are waiting or running, up to MOST_COUNTED, and the oldest one's age in seconds."""
        jobs = self.client.list_workflows(
            queue_name=job.name,
            status=["ENQUEUED", "PENDING"],
            limit=MOST_COUNTED,
            load_input=False,
            load_output=False,
        )
        return len(jobs), time.time() - (jobs[0].created_at or 0) / 1000 if jobs else 0

    def enqueue(
        self,
        connection: sa.Connection,
        job: Job,
        key: str,
        *,
        attempt: int = 0,
        delay_s: float = 0,
        place: int | None = None,
        share_of: str | None = None,
    ) -> None:
        """Adds the job to this transaction. A step that runs twice enqueues the same id, and so one job.

        A lower `place` is taken first. `share_of` names the owner, and a job with a share must have one.
        """
        request = request_id.get()
        job_id = id_of(job, Task(key, attempt), request)
        options = EnqueueOptions(
            workflow_name=job.name,
            queue_name=job.name,
            workflow_id=job_id,
            app_version=APPLICATION_VERSION,
        )
        if place:
            options["priority"] = place
        if share_of:
            options["queue_partition_key"] = share_of
        if delay_s:
            options["delay_seconds"] = delay_s
        elif not backlogged.get()():
            wakeups.send(connection, job.name, job_id if job.head_start else "")
        self.client.enqueue_in_transaction(connection, options, key, attempt, request)


def record_failure(connection: sa.Connection, job: Job, key: str, cause: str) -> None:
    """Puts work that was given up on the list that `voxscreen jobs` shows."""
    connection.execute(sa.delete(failed_jobs).filter_by(job=job.name, key=key))
    connection.execute(sa.insert(failed_jobs), {"job": job.name, "key": key, "cause": cause})
