"""`/healthz` and `/readyz`, as every port of every service answers them."""

import logging
from collections.abc import Callable, Sequence

from anyio import CapacityLimiter, fail_after, to_thread
from fastapi import APIRouter, Response
from pydantic import BaseModel, Field

from voxscreen.runtime.context import Context
from voxscreen.runtime.http.problems import problem_response, unavailable
from voxscreen.runtime.outages import describe

Checks = Sequence[Callable[[], None]]
_PATIENCE_S = 5
# Of its own, since a hung server holds the threads that requests share.
_THREADS = CapacityLimiter(8)
log = logging.getLogger(__name__)


class Health(BaseModel):
    """The service is well."""

    status: str = Field(description="One word")


async def obstacle(context: Context, checks: Checks) -> str | None:
    """Why this process cannot do its work, if it cannot."""
    try:
        with fail_after(_PATIENCE_S):
            for check in (context.database.check, *checks):
                await to_thread.run_sync(check, abandon_on_cancel=True, limiter=_THREADS)
    except TimeoutError:
        return f"a server that this service needs did not answer within {_PATIENCE_S} s"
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
    async def readyz() -> Response:
        """200 when an upload can be taken."""
        cause = await obstacle(context, checks)
        if cause and public:
            log.warning("not ready: %s", cause)
            return problem_response(unavailable())
        body = Health(status=cause or "ready").model_dump_json()
        return Response(body, 503 if cause else 200, media_type="application/json")

    return router
