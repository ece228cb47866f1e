"""`/healthz` and `/readyz`, as every port of every service answers them."""

import logging
from collections.abc import Callable, Sequence

from fastapi import APIRouter, Response
from pydantic import BaseModel

from voxscreen.runtime.context import Context
from voxscreen.runtime.http.problems import problem_response, unavailable
from voxscreen.runtime.outages import describe

Checks = Sequence[Callable[[], None]]
log = logging.getLogger(__name__)


class Health(BaseModel):
    status: str


def obstacle(context: Context, checks: Checks) -> str | None:
    """Why this process cannot do its work, if it cannot."""
    try:
        for check in (context.database.check, *checks):
            check()
    except Exception as error:
        return describe(error)
    return "stopping" if context.stopping.is_set() else None


def health_routes(context: Context, checks: Checks, *, public: bool) -> APIRouter:
    """The public is not told the cause, which may name a host."""
    router = APIRouter(tags=["status"], include_in_schema=public)

    @router.get("/healthz")
    async def healthz() -> Health:
        """200 while the service is alive."""
        return Health(status="alive")

    @router.get("/readyz", response_model=Health)
    def readyz() -> Response:
        """200 when an upload can be taken."""
        cause = obstacle(context, checks)
        if cause and public:
            log.warning("not ready: %s", cause)
            return problem_response(unavailable())
        body = Health(status=cause or "ready").model_dump_json()
        return Response(body, 503 if cause else 200, media_type="application/json")

    return router
