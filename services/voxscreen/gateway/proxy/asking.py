"""What the gateway asks the data manager on its own account."""

from typing import Any

import httpx
from anyio import from_thread
from fastapi import FastAPI

from voxscreen.errors import Unavailable
from voxscreen.gateway.openapi.document import whole_document
from voxscreen.gateway.state import Gateway


async def _ask(gateway: Gateway, path: str) -> Any:
    async with httpx.AsyncClient(transport=httpx.ASGITransport(gateway.data_manager)) as client:
        reply = await client.get(f"http://data-manager{path}")
    if not reply.is_success:
        raise Unavailable(f"the data manager answered {reply.status_code}")
    return reply.json()


def check_data_manager(gateway: Gateway) -> None:
    """For a route's thread."""
    from_thread.run(_ask, gateway, "/readyz")


async def whole_openapi(gateway: Gateway, app: FastAPI) -> dict[str, Any]:
    """The gateway's routes and the data manager's, as one document."""
    return whole_document(app.openapi(), await _ask(gateway, "/openapi.json"))
