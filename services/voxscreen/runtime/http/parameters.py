"""A filter that is dropped in silence would return more than was asked for."""

from functools import cache

from fastapi import FastAPI, Request

from voxscreen.runtime.http.problems import Refusal


@cache
def _known(app: FastAPI) -> dict[str, list[str]]:
    return {
        operation["operationId"]: [
            each["name"] for each in operation.get("parameters", ()) if each["in"] == "query"
        ]
        for operations in app.openapi()["paths"].values()
        for operation in operations.values()
    }


async def refuse_unknown_parameters(request: Request) -> None:
    """For the routes in the OpenAPI document. A page's address may carry anything."""
    if not request.query_params or (known := _known(request.app).get(request.scope["route"].name)) is None:
        return
    for name in request.query_params:
        if name not in known:
            raise Refusal(
                422,
                "invalid",
                f"{name[:60]}: is not a parameter here. There are: {', '.join(known) or 'none'}",
            )
        if len(request.query_params.getlist(name)) > 1:
            raise Refusal(422, "invalid", f"{name}: is given more than once")
