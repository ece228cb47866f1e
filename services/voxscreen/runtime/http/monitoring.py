"""Health, readiness and metrics, on a port that is never published."""

from collections.abc import Callable, Sequence

import sqlalchemy as sa
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from voxscreen.clinic.tables import failed_jobs
from voxscreen.runtime import metrics
from voxscreen.runtime.context import Context
from voxscreen.runtime.fields import now
from voxscreen.runtime.jobs.queues import JOBS
from voxscreen.runtime.outages import describe


def _measure_queues(context: Context) -> None:
    # DBOS can only list jobs one by one, which a long queue would make slow just when it matters.
    jobs = sa.table(
        "workflow_status",
        *map(sa.column, ("queue_name", "status", "created_at")),
        schema=None if context.database.embedded else "dbos",
    )
    unfinished = (
        sa.select(jobs.c.queue_name, sa.func.count(), sa.func.min(jobs.c.created_at))
        .where(jobs.c.status.in_(("ENQUEUED", "PENDING")))
        .group_by(jobs.c.queue_name)
    )
    given_up = sa.select(failed_jobs.c.job, sa.func.count()).group_by(failed_jobs.c.job)
    with context.database.read() as connection:
        queues = {name: (depth, oldest_ms) for name, depth, oldest_ms in connection.execute(unfinished)}
        failures = dict(connection.execute(given_up).all())
    for name in JOBS:
        depth, oldest_ms = queues.get(name, (0, 0))
        metrics.QUEUE_DEPTH.labels(name).set(depth)
        metrics.QUEUE_AGE.labels(name).set(now().timestamp() - oldest_ms / 1000 if depth else 0)
        metrics.FAILED_JOBS.labels(name).set(failures.get(name, 0))


def monitoring_app(context: Context, checks: Sequence[Callable[[], None]]) -> Starlette:
    def obstacle() -> str | None:
        try:
            for check in checks:
                check()
        except Exception as error:
            return describe(error)
        return "stopping" if context.stopping.is_set() else None

    async def healthz(request: Request) -> Response:
        return JSONResponse({"status": "alive"})

    def readyz(request: Request) -> Response:
        cause = obstacle()
        return JSONResponse({"status": cause or "ready"}, 503 if cause else 200)

    def scrape(request: Request) -> Response:
        ready = obstacle() is None
        metrics.READY.set(ready)
        if ready:
            _measure_queues(context)
        return Response(generate_latest(), media_type=CONTENT_TYPE_LATEST)

    return Starlette(routes=[Route("/healthz", healthz), Route("/readyz", readyz), Route("/metrics", scrape)])
