"""A reply that is sent as it is read."""

from collections.abc import Generator, Mapping
from contextlib import closing
from itertools import chain
from typing import Any

from starlette.responses import Response, StreamingResponse
from starlette.types import Receive, Scope, Send

Pieces = Generator[bytes, None, None]


def gives(media_type: str, description: str) -> dict[str, Any]:
    """The options of a route that replies with a file."""
    schema = {"type": "object"} if media_type.endswith("json") else {"type": "string", "format": "binary"}
    reply = {"description": description, "content": {media_type: {"schema": schema}}}
    return {"response_class": Response, "responses": {200: reply}}


def saved_as(name: str) -> dict[str, str]:
    """A file's name ends up in histories and logs, so it never holds a patient's."""
    return {"Content-Disposition": f'attachment; filename="voxscreen-{name}"'}


class Download(StreamingResponse):
    """The first piece is made here, before any status is sent, so that a failure can still be an error reply.

    A later one breaks the connection before the body's end. However it ends, what `pieces` holds is let go.
    """

    def __init__(self, pieces: Pieces, media_type: str, headers: Mapping[str, str]) -> None:
        self._pieces = pieces
        super().__init__(chain([next(pieces, b"")], pieces), media_type=media_type, headers=headers)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        with closing(self._pieces):
            await super().__call__(scope, receive, send)
