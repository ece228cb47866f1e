"""Health, readiness and metrics, on a port that is never published."""

from collections.abc import Collection

import sqlalchemy as sa
from anyio import to_thread
from fastapi import FastAPI, Response
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from voxscreen.runtime import metrics
from voxscreen.runtime.context import Context
from voxscreen.runtime.http.health import Checks, health_routes, obstacle
from voxscreen.runtime.jobs.queues import Job
from voxscreen.runtime.jobs.tables import failed_jobs


def _measure_queues(context: Context, jobs: Collection[Job]) -> None:
    given_up = sa.select(failed_jobs.c.job, sa.func.count()).group_by(failed_jobs.c.job)
    with context.database.read() as connection:
        failures = dict(connection.execute(given_up).all())
    for job in jobs:
        depth, age_s = context.queues.unfinished(job)
        metrics.QUEUE_DEPTH.labels(job.name).set(depth)
        metrics.QUEUE_AGE.labels(job.name).set(age_s)
        metrics.FAILED_JOBS.labels(job.name).set(failures.get(job.name, 0))


def monitoring_app(context: Context, checks: Checks, jobs: Collection[Job]) -> FastAPI:
    app = FastAPI(openapi_url=None)
    app.include_router(health_routes(context, checks, public=False))

    @app.get("/metrics")
    async def scrape() -> Response:
        ready = await obstacle(context, checks) is None
        metrics.READY.set(ready)
        if ready:
            await to_thread.run_sync(_measure_queues, context, jobs)
        return Response(generate_latest(), media_type=CONTENT_TYPE_LATEST)

    return app
