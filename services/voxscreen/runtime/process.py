"""Runs one service, or all five, in this process until it is told to stop."""

import asyncio
import gc
import logging
import os
import signal
import socket
import threading
from collections.abc import Callable, Collection, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractAsyncContextManager, AsyncExitStack, contextmanager

import uvicorn
import uvloop

from voxscreen.runtime.context import Context
from voxscreen.runtime.http.monitoring import monitoring_app
from voxscreen.runtime.http.server import listen, new_server
from voxscreen.runtime.jobs.queues import Job
from voxscreen.runtime.jobs.worker import HEARTBEAT_S, Worker
from voxscreen.runtime.logs import new_request_id, request_id
from voxscreen.runtime.outages import describe, is_outage
from voxscreen.runtime.service import Service

log = logging.getLogger(__name__)

# The command starts with far more. But a cycle may hold a whole upload, which must not linger.
_COLLECT_AFTER_OBJECTS = 2000


@contextmanager
def _repeating(chores: Sequence[Callable[[], None]], every_s: float, context: Context) -> Iterator[None]:
    def repeat() -> None:
        while not context.stopping.is_set():
            for chore in chores:
                request_id.set(new_request_id())
                try:
                    chore()
                except Exception as error:
                    if is_outage(error):
                        log.warning("a chore must wait: %s", describe(error))
                    else:
                        log.exception("a chore failed")
            context.stopping.wait(every_s)

    thread = threading.Thread(target=repeat, daemon=True)
    thread.start()
    try:
        yield
    finally:
        context.stopping.set()
        thread.join(timeout=2)


async def _run(context: Context, services: Sequence[Service], jobs: Collection[Job]) -> None:
    settings, database = context.settings, context.database
    servers: dict[uvicorn.Server, socket.socket] = {}
    if app := services[0].app:
        servers[new_server(app, settings)] = listen(settings.host, settings.port, "PORT")
    if settings.metrics_port:
        checks = [check for service in services for check in service.checks]
        monitor = new_server(monitoring_app(context, checks, jobs), settings)
        servers[monitor] = listen(settings.host, settings.metrics_port, "METRICS_PORT")

    async with AsyncExitStack() as stack:
        for resource in (resource for service in services for resource in service.resources):
            if isinstance(resource, AbstractAsyncContextManager):
                await stack.enter_async_context(resource)
            else:
                stack.enter_context(resource)
        database.attend(context.stopping)
        chores = [database.tend, *(chore for service in services for chore in service.chores)]
        if handlers := [handler for service in services for handler in service.handlers]:
            worker = Worker(context, handlers)
            # DBOS adopts the running event loop if it is launched on one.
            running = worker.running()
            await asyncio.to_thread(running.__enter__)
            stack.push_async_callback(asyncio.to_thread, running.__exit__, None, None, None)
            stack.enter_context(_repeating([worker.supervise], HEARTBEAT_S, context))
            chores.append(worker.prune)
        stack.enter_context(_repeating(chores, settings.chore_interval_s, context))

        # Everything loaded so far lives as long as the process; walking it would stall requests.
        gc.freeze()
        gc.set_threshold(_COLLECT_AFTER_OBJECTS)
        serving = [asyncio.create_task(server.serve([listener])) for server, listener in servers.items()]
        log.info("ready", extra={"fields": {"port": settings.port if app else None}})
        await asyncio.to_thread(context.stopping.wait)
        for server in servers:
            server.should_exit = True
        await asyncio.gather(*serving)
    database.close()
    log.info("stopped")


def run(context: Context, services: Sequence[Service], jobs: Collection[Job]) -> None:
    """Only the first service's app gets the port; it reaches any other app directly."""
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: context.stopping.set())
    # Off the main thread, uvicorn leaves signals alone, so one handler stops every server in the process.
    ThreadPoolExecutor(1, "serve").submit(uvloop.run, _run(context, services, jobs)).result()
    # Python would wait for any step that is still sitting out an outage. Its job is safe in the database.
    logging.shutdown()
    os._exit(0)
