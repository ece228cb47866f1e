"""Runs jobs on DBOS, and takes over those of workers that have died."""

import logging
import os
import socket
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from datetime import timedelta
from functools import partial

import sqlalchemy as sa
from dbos import DBOS, DBOSConfig, DBOSPortableJSONSerializer

from voxscreen.runtime.context import Context
from voxscreen.runtime.fields import new_id, now
from voxscreen.runtime.jobs.head_start import HeadStart
from voxscreen.runtime.jobs.pacing import Pacer
from voxscreen.runtime.jobs.queues import (
    APPLICATION,
    APPLICATION_VERSION,
    Job,
    Task,
    backlogged,
    id_of,
    parts_of,
    record_failure,
)
from voxscreen.runtime.jobs.tables import workers
from voxscreen.runtime.logs import request_id
from voxscreen.runtime.metrics import STAGE_SECONDS
from voxscreen.runtime.outages import describe, is_outage

HEARTBEAT_S = 2
DEAD_AFTER_S = 10
_RECOVERY_ATTEMPTS = 5
_KEEP_FINISHED = timedelta(minutes=10)
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Handler:
    """`run` may be called more than once for a task. `give_up` makes a lost job visible to clinicians."""

    job: Job
    run: Callable[[Task], None]
    give_up: Callable[[sa.Connection, str], None] = lambda connection, key: None


class Worker:
    def __init__(self, context: Context, handlers: Sequence[Handler]) -> None:
        self._context = context
        self._handlers = {handler.job.name: handler for handler in handlers}
        # Only one process can serve an embedded folder, so DBOS may resume its predecessor's jobs at once.
        unique = f"{socket.gethostname()}-{os.getpid()}-{new_id()[:8]}"
        self._id = "embedded" if context.database.embedded else unique
        self._judge_others_from = 0.0
        self._pacers = {
            name: Pacer(handler.job.concurrency, partial(self._wake, name))
            for name, handler in self._handlers.items()
        }
        self._early = {
            name: HeadStart(lambda job_id: self._run(*parts_of(job_id)), pacer.signal)
            for name, pacer in self._pacers.items()
        }

    @contextmanager
    def running(self) -> Iterator[None]:
        database = self._context.database
        config = DBOSConfig(
            name=APPLICATION,
            application_version=APPLICATION_VERSION,
            executor_id=self._id,
            system_database_url=database.url.render_as_string(hide_password=False),
            system_database_engine=database.engine_for_jobs(),
            serializer=DBOSPortableJSONSerializer(),
            run_migrations=False,
            log_level="WARNING",
        )
        DBOS(config=config)
        for handler in self._handlers.values():
            self._register(handler)
        DBOS.listen_queues(list(self._handlers))
        self._beat()
        DBOS.launch()
        try:
            with ExitStack() as stack:
                for name, pacer in self._pacers.items():
                    stack.enter_context(database.wakeups.calling(name, partial(self._signalled, name)))
                    pacer.signal()
                yield
        finally:
            DBOS.destroy(destroy_registry=True, workflow_completion_timeout_sec=5)
            self._hand_back()

    def _hand_back(self) -> None:
        """Requeues unfinished jobs afresh, or DBOS would count this clean stop against them as a crash."""
        client = self._context.queues.client
        try:
            self._context.database.check()
            for job in client.list_workflows(
                status="PENDING", executor_id=self._id, load_input=False, load_output=False
            ):
                client.resume_workflows([job.workflow_id], queue_name=job.name)
        except Exception as error:
            log.warning("jobs in hand are left to be taken over: %s", describe(error))

    def _wake(self, queue: str) -> None:
        if not self._context.stopping.is_set():
            DBOS.wake_queue(queue)

    def _signalled(self, queue: str, job_id: str) -> None:
        """A job that has had its head start is taken from the queue at the next poll."""
        pacer = self._pacers[queue]
        is_free = pacer.idle and not self._context.stopping.is_set()
        if not (job_id and is_free and self._early[queue].begin(job_id)):
            pacer.signal()

    def _run(self, name: str, task: Task, request: str) -> None:
        request_id.set(request)
        with STAGE_SECONDS.labels(name).time():
            self._handlers[name].run(task)
        log.info("job done", extra={"fields": {"job": name, "key": task.key}})

    def _register(self, handler: Handler) -> None:
        job, pacer = handler.job, self._pacers[handler.job.name]

        def run(key: str, attempt: int, request: str) -> None:
            task = Task(key, attempt)
            try:
                with pacer.job() as can_wait:
                    backlogged.set(can_wait)
                    if not self._early[job.name].has_finished(id_of(job, task, request)):
                        self._run(job.name, task, request)
            except Exception as error:
                if is_outage(error):
                    raise
                log.exception("job failed", extra={"fields": {"job": job.name, "key": key}})
                self._give_up(handler, key, describe(error))

        # An outage is waited out for as long as it lasts: giving up would lose a recording.
        step = DBOS.step(
            name=f"{job.name}_step",
            retries_allowed=True,
            should_retry=is_outage,
            max_attempts=1_000_000,
            interval_seconds=0.25,
            backoff_rate=1.5,
            max_interval_seconds=5,
        )(run)

        @DBOS.workflow(name=job.name, max_recovery_attempts=_RECOVERY_ATTEMPTS)
        def workflow(key: str, attempt: int, request: str) -> None:
            step(key, attempt, request)

    def _give_up(self, handler: Handler, key: str, cause: str) -> None:
        with self._context.database.write() as connection:
            handler.give_up(connection, key)
            record_failure(connection, handler.job, key, cause)

    def _beat(self) -> None:
        with self._context.database.write() as connection:
            if not connection.execute(
                sa.update(workers).filter_by(id=self._id).values(seen_at=now())
            ).rowcount:
                connection.execute(sa.insert(workers), {"id": self._id, "seen_at": now()})

    def supervise(self) -> None:
        """Shows that this worker lives, recovers dead ones' jobs, and gives up jobs that kill workers."""
        try:
            self._beat()
        except Exception:
            # Nobody could beat during an outage, so everyone gets time to be seen again.
            self._judge_others_from = time.monotonic() + DEAD_AFTER_S
            raise
        jobs = DBOS.list_workflows(
            status=["PENDING", "ERROR", "MAX_RECOVERY_ATTEMPTS_EXCEEDED"],
            name=list(self._handlers),
            load_input=False,
            load_output=False,
        )
        for job in jobs:
            if job.status != "PENDING":
                name, task, request = parts_of(job.workflow_id)
                request_id.set(request)
                self._give_up(self._handlers[name], task.key, "it stopped every worker that took it")
                DBOS.delete_workflow(job.workflow_id)
        owners = {job.executor_id for job in jobs if job.status == "PENDING" and job.executor_id} - {self._id}
        if owners and time.monotonic() >= self._judge_others_from:
            alive = sa.select(workers.c.id).where(workers.c.seen_at > now() - timedelta(seconds=DEAD_AFTER_S))
            with self._context.database.read() as connection:
                dead = owners.difference(connection.scalars(alive))
            if dead:
                log.warning("taking over from dead workers", extra={"fields": {"workers": sorted(dead)}})
                DBOS.recover_workflows(list(dead))

    def prune(self) -> None:
        """Forgets finished jobs and long-dead workers."""
        before = now() - _KEEP_FINISHED
        while not self._context.stopping.is_set() and (
            finished := DBOS.list_workflows(
                status="SUCCESS",
                name=list(self._handlers),
                end_time=before.isoformat(),
                limit=200,
                load_input=False,
                load_output=False,
            )
        ):
            DBOS.delete_workflows([job.workflow_id for job in finished])
        with self._context.database.write() as connection:
            connection.execute(sa.delete(workers).where(workers.c.seen_at < before))
