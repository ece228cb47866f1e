"""Health, readiness and the one OpenAPI document."""

from typing import Any

import httpx
from fastapi import APIRouter, Request
from pydantic import BaseModel
from starlette.concurrency import run_in_threadpool

from voxscreen.gateway.state import Gateway, InGateway
from voxscreen.runtime.http.app import unavailable

router = APIRouter(tags=["status"])


class Health(BaseModel):
    status: str


async def _ask_data_manager(gateway: Gateway, path: str) -> Any:
    async with httpx.AsyncClient(transport=httpx.ASGITransport(gateway.data_manager)) as client:
        reply = await client.get(f"http://data-manager{path}")
    if not reply.is_success:
        raise unavailable()
    return reply.json()


@router.get("/healthz")
async def healthz() -> Health:
    """200 while the gateway is alive."""
    return Health(status="alive")


@router.get("/readyz")
async def readyz(gateway: InGateway) -> Health:
    """200 when an upload can be taken."""
    await run_in_threadpool(gateway.context.database.check)
    await _ask_data_manager(gateway, "/readyz")
    return Health(status="ready")


@router.get("/openapi.json", include_in_schema=False)
async def openapi(gateway: InGateway, request: Request) -> dict[str, Any]:
    ours, theirs = request.app.openapi(), await _ask_data_manager(gateway, "/openapi.json")
    schemas = theirs["components"]["schemas"] | ours["components"]["schemas"]
    return {
        **ours,
        "paths": ours["paths"] | theirs["paths"],
        "components": ours["components"] | {"schemas": schemas},
    }
