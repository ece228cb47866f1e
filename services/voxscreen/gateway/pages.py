"""The clinician's dashboard and the patient's page: static files that use only the public API."""

import html
import re
from pathlib import Path
from typing import Annotated

from fastapi import FastAPI, Header
from starlette.responses import FileResponse, HTMLResponse, Response
from starlette.staticfiles import StaticFiles

from voxscreen.gateway.page_rules import rules_module
from voxscreen.gateway.sign_on.provider import RETURN_PATH
from voxscreen.languages.words import language_for, locale_for, words_of
from voxscreen.runtime.settings import Settings

_WEB = Path(__file__).parent / "web"
_Wishes = Annotated[str, Header(alias="Accept-Language")]


def _in_language(page: Path, language: str) -> str:
    """Fills in each `{key}`, so that the page has its words before any script runs."""
    words = {**words_of(language), "language": language}
    return re.sub(r"{([\w.]+)}", lambda key: html.escape(words[key[1]]), page.read_text("utf-8"))


def add_pages(app: FastAPI, settings: Settings) -> None:
    @app.get("/", include_in_schema=False)
    @app.get(RETURN_PATH, include_in_schema=False)
    async def dashboard() -> FileResponse:
        return FileResponse(_WEB / "dashboard.html")

    @app.get("/record", include_in_schema=False)
    def recorder(wishes: _Wishes = "") -> HTMLResponse:
        return HTMLResponse(_in_language(_WEB / "record.html", language_for(wishes)))

    # A service worker can serve only pages at or below its own folder.
    @app.get("/record-offline.js", include_in_schema=False)
    async def offline_worker() -> FileResponse:
        return FileResponse(_WEB / "record" / "offline-worker.js")

    @app.get("/static/rules.js", include_in_schema=False)
    async def rules(wishes: _Wishes = "") -> Response:
        return Response(rules_module(settings, locale_for(wishes)), media_type="text/javascript")

    app.mount("/static", StaticFiles(directory=_WEB))
