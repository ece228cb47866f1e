"""The five services inside the test's own process, with no port and no waiting.

A request returns once every job that it caused has run, so a rule can be tested in milliseconds.
"""

from collections import deque
from contextlib import ExitStack

import httpx
import pytest
import sqlalchemy as sa
from anyio.from_thread import start_blocking_portal
from argon2 import PasswordHasher, profiles
from typer.testing import CliRunner

from voxscreen.cli.main import app as command
from voxscreen.clinic.migrations import migrate_tables
from voxscreen.data_manager import service as data_manager
from voxscreen.gateway import service as gateway
from voxscreen.gateway.auth import passwords
from voxscreen.ml_worker import service as ml_worker
from voxscreen.notifier import service as notifier
from voxscreen.runtime.context import Context
from voxscreen.runtime.jobs.queues import Task
from voxscreen.runtime.keys import create_keys
from voxscreen.runtime.settings import Settings
from voxscreen.signal_worker import service as signal_worker


class _Queues:
    """Jobs take effect when their transaction commits, as DBOS's do."""

    def __init__(self):
        self.due, self.delayed = deque(), deque()

    def enqueue(self, connection, job, key, *, attempt=0, delay_s=0, **options):
        queue = self.delayed if delay_s else self.due
        sa.event.listen(connection, "commit", lambda _: queue.append((job, Task(key, attempt))), once=True)


class InProcess(httpx.BaseTransport):
    """Stands in for a deployment. Set `paused` to leave jobs queued until `work` is called."""

    shape, url, paused = "in_process", "http://voxscreen.test", False

    def __init__(self, folder, **settings):
        self.data_dir, self.transport = folder / "data", self
        self.context = context = Context(Settings(data_dir=self.data_dir, helpers=1, **settings))
        self.queues = context.queues = _Queues()
        create_keys(context.settings)
        migrate_tables(context.database)
        context.store.prepare()
        manager = data_manager.build(context)
        workers = [worker.build(context) for worker in (signal_worker, ml_worker, notifier)]
        self._services = [gateway.build(context, manager.app), manager, *workers]
        self._handlers = {handler.job: handler for worker in workers for handler in worker.handlers}
        self._stack = ExitStack()

    def __enter__(self):
        # A real hash takes a fifth of a second, and the deployments test that.
        cheap = PasswordHasher.from_parameters(profiles.CHEAPEST)
        self._stack.enter_context(pytest.MonkeyPatch.context()).setattr(passwords, "_HASHER", cheap)
        self._portal = self._stack.enter_context(start_blocking_portal())
        for resource in (resource for service in self._services for resource in service.resources):
            self._stack.enter_context(resource)
        return self

    def __exit__(self, *error):
        self._stack.close()
        self.context.database.close()

    def handle_request(self, request):
        async def ask():
            reply = await httpx.ASGITransport(self._services[0].app).handle_async_request(request)
            # As it was sent, or a compressed page would be decoded twice.
            raw = b"".join([chunk async for chunk in reply.aiter_raw()])
            return httpx.Response(reply.status_code, headers=reply.headers, content=raw)

        request.read()
        reply = self._portal.call(ask)
        if not self.paused:
            self.work()
        return reply

    def work(self, *, delayed=False):
        """Runs the jobs that are due, and those that they cause. `delayed` makes the waiting ones due."""
        while delayed and self.queues.delayed:
            self.queues.due.append(self.queues.delayed.popleft())
        while self.queues.due:
            job, task = self.queues.due.popleft()
            self._handlers[job].run(task)

    def do_chores(self):
        for chore in (chore for service in self._services for chore in service.chores):
            chore()
        self.work()

    def run(self, *arguments, input=None):
        result = CliRunner().invoke(
            command(), [*map(str, arguments), "--data-dir", str(self.data_dir)], input
        )
        result.returncode = result.exit_code
        return result

    def engine(self):
        return self.context.database.engine
