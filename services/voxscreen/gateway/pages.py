"""The clinician's dashboard and the patient's page: static files that use only the public API."""

import html
import re
from pathlib import Path
from typing import Annotated

from fastapi import FastAPI, Header
from starlette.middleware.gzip import GZipMiddleware
from starlette.responses import FileResponse, HTMLResponse, JSONResponse, Response
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp, Receive, Scope, Send

from voxscreen.gateway.offline_copy import RULES, WEB, preloads, worker_script
from voxscreen.gateway.page_rules import rules_module
from voxscreen.gateway.sign_on.provider import RETURN_PATH
from voxscreen.gateway.web_manifest import web_manifest
from voxscreen.languages.words import language_for, locale_for, words_of
from voxscreen.runtime.settings import Settings

_Wishes = Annotated[str, Header(alias="Accept-Language")]


def _in_language(page: Path, language: str) -> str:
    """Fills in each `{key}`, so that the page has its words before any script runs."""
    words = {**words_of(language), "language": language}
    return re.sub(r"{([\w.]+)}", lambda key: html.escape(words[key[1]]), page.read_text("utf-8"))


def _record_page(wishes: str) -> str:
    page = _in_language(WEB / "record.html", language_for(wishes))
    return page.replace("</head>", f"{preloads()}</head>")


class _Compressed:
    """Only the pages. The size of a compressed reply of the API's could give away a secret in it."""

    def __init__(self, app: ASGIApp) -> None:
        self._app, self._compressing = app, GZipMiddleware(app)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        is_page = scope.get("path", "").startswith(("/static/", "/record"))
        await (self._compressing if is_page else self._app)(scope, receive, send)


def add_pages(app: FastAPI, settings: Settings) -> None:
    app.add_middleware(_Compressed)

    @app.get("/", include_in_schema=False)
    @app.get(RETURN_PATH, include_in_schema=False)
    async def dashboard() -> FileResponse:
        return FileResponse(WEB / "dashboard.html")

    @app.get("/record", include_in_schema=False)
    def recorder(wishes: _Wishes = "") -> HTMLResponse:
        return HTMLResponse(_record_page(wishes))

    # A service worker can serve only pages at or below its own folder.
    @app.get("/record-offline.js", include_in_schema=False)
    def offline_worker(wishes: _Wishes = "", languages: str = "") -> Response:
        locale = locale_for(languages or wishes)
        script = worker_script(locale, _record_page(locale), rules_module(settings, locale))
        return Response(script, media_type="text/javascript")

    @app.get("/record.webmanifest", include_in_schema=False)
    async def manifest(wishes: _Wishes = "") -> JSONResponse:
        return JSONResponse(web_manifest(language_for(wishes)), media_type="application/manifest+json")

    @app.get(RULES, include_in_schema=False)
    async def rules(wishes: _Wishes = "") -> Response:
        return Response(rules_module(settings, locale_for(wishes)), media_type="text/javascript")

    app.mount("/static", StaticFiles(directory=WEB))
