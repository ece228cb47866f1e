"""The clinician's dashboard and the patient's page: static files that use only the public API."""

from pathlib import Path

from fastapi import FastAPI
from starlette.responses import FileResponse, Response
from starlette.staticfiles import StaticFiles

from voxscreen.gateway.page_rules import rules_module
from voxscreen.runtime.settings import Settings

_WEB = Path(__file__).parent / "web"


def add_pages(app: FastAPI, settings: Settings) -> None:
    @app.get("/", include_in_schema=False)
    async def dashboard() -> FileResponse:
        return FileResponse(_WEB / "dashboard.html")

    @app.get("/record", include_in_schema=False)
    async def recorder() -> FileResponse:
        return FileResponse(_WEB / "record.html")

    # A service worker can serve only pages at or below its own folder.
    @app.get("/record-offline.js", include_in_schema=False)
    async def offline_worker() -> FileResponse:
        return FileResponse(_WEB / "record" / "offline-worker.js")

    @app.get("/static/rules.js", include_in_schema=False)
    async def rules() -> Response:
        return Response(rules_module(settings), media_type="text/javascript")

    app.mount("/static", StaticFiles(directory=_WEB))
