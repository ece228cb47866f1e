"""Puts the refusals that a patient reads into their language, whichever service made them."""

import json
import re
from typing import Any

from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from voxscreen.languages.words import ENGLISH, language_for, say, words_of
from voxscreen.results.measures import MAX_BYTES, MAX_DURATION_S
from voxscreen.runtime.http.problems import PROBLEM_JSON

_PATIENTS_ROUTES = re.compile(r"/v1/(me(/.*)?|recordings|devices/(pair|remember|recall))")
# Clinicians log in here too, and their dashboard is in English.
_TOKENS, _OF_A_DEVICE = "/v1/auth/token", "unknown_device"
# Clients tell by this which part or field was refused.
_FIELD = re.compile(r"([a-z_][\w.]*: )?")


def _translated(problem: dict[str, Any], headers: Headers, language: str) -> dict[str, Any]:
    key = f"refusal.{problem['code']}"
    words = say(
        key if key in words_of(language) else "refusal.other",
        language,
        code=problem["code"],
        seconds=headers.get("retry-after"),
        megabytes=MAX_BYTES >> 20,
        longest_s=MAX_DURATION_S,
    )
    faults = {"errors": [fault | {"message": words} for fault in problem.get("errors", ())]}
    return problem | faults | {"detail": _FIELD.findall(problem["detail"])[0] + words}


class TranslatedRefusals:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        concerned = scope["path"] == _TOKENS or _PATIENTS_ROUTES.fullmatch(scope["path"])
        language = language_for(Headers(scope=scope).get("accept-language", "")) if concerned else ENGLISH
        start: Message = {}
        body = b""

        async def send_translated(message: Message) -> None:
            nonlocal start, body
            if (b"content-type", PROBLEM_JSON.encode()) in message.get("headers", ()):
                start = message
                return
            if not start:
                await send(message)
                return
            body += message.get("body", b"")
            if message.get("more_body"):
                return
            problem, headers = json.loads(body), MutableHeaders(scope=start)
            if scope["path"] != _TOKENS or problem["code"] == _OF_A_DEVICE:
                body = json.dumps(_translated(problem, headers, language)).encode()
                headers.update({"content-length": str(len(body)), "content-language": language})
            await send(start)
            await send({**message, "body": body})

        await self._app(scope, receive, send if language == ENGLISH else send_translated)
