"""A reply that is sent as it is read."""

from collections.abc import Generator, Mapping
from contextlib import closing
from itertools import chain

from starlette.responses import StreamingResponse
from starlette.types import Receive, Scope, Send

Pieces = Generator[bytes, None, None]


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
