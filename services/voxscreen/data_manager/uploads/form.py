"""Reading an upload's multipart form, with the size limit held while it streams."""

import threading
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from datetime import UTC, datetime, timedelta
from typing import Annotated, Any

from fastapi import Request
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, Json, ValidationError
from python_multipart.exceptions import FormParserError
from python_multipart.multipart import parse_options_header
from starlette.datastructures import FormData, UploadFile
from starlette.formparsers import MultiPartException, MultiPartParser

from voxscreen.clinic.answers import Answers
from voxscreen.results.measures import CHANNELS, MAX_BYTES, Channel
from voxscreen.runtime.fields import Instant, now
from voxscreen.runtime.http.app import TOO_LARGE, Refusal, invalid

_CLOCK_ERROR = timedelta(minutes=15)
# The first few uploads wait in memory, which is quickest. A crowd waits in temporary files.
_IN_MEMORY = threading.Semaphore(16)
_IN_MEMORY_BYTES, _CROWD_BYTES = 2**20, 2**14
_HOW = "Send multipart/form-data with a file part named voice, egg or both."


def _plausible(moment: datetime) -> datetime:
    if moment > now() + _CLOCK_ERROR:
        raise ValueError("is in the future; check the device's clock")
    if moment < datetime(1971, 1, 1, tzinfo=UTC):
        raise ValueError("is the time of a clock that has been reset; check the device's clock")
    return moment.astimezone(UTC)


class UploadFields(BaseModel):
    # A misnamed field must be refused: ignoring it would drop a warning sign, or misdate the recording.
    model_config = ConfigDict(extra="forbid")

    recorded_at: Annotated[Instant, AfterValidator(_plausible)] = Field(default_factory=now)
    answers: Json[Answers] | None = None


_FILE = {"type": "string", "format": "binary"}
_PARTS = {
    "voice": _FILE,
    "egg": _FILE,
    "recorded_at": {
        "type": "string",
        "format": "date-time",
        "description": "With a UTC offset. Default: now",
    },
    "answers": {"type": "string", "contentMediaType": "application/json", "description": "Answers, as JSON"},
}
OPENAPI: dict[str, Any] = {
    "requestBody": {
        "required": True,
        "content": {"multipart/form-data": {"schema": {"type": "object", "properties": _PARTS}}},
    }
}


class _LimitedParser(MultiPartParser):
    """Starlette limits the size of text parts only."""

    _part_bytes = 0
    complete = False

    def on_part_begin(self) -> None:
        self._part_bytes = 0
        super().on_part_begin()

    def on_headers_finished(self) -> None:
        # Some HTTP clients send a file with no file name, which would make it a text part.
        disposition = self._current_part.content_disposition
        options = parse_options_header(disposition)[1]
        if disposition and options.get(b"name") in (b"voice", b"egg") and b"filename" not in options:
            self._current_part.content_disposition = disposition + b'; filename=""'
        super().on_headers_finished()

    def on_part_data(self, data: bytes, start: int, end: int) -> None:
        self._part_bytes += end - start
        if self._part_bytes > MAX_BYTES:
            raise Refusal(413, "too_large", TOO_LARGE)
        super().on_part_data(data, start, end)

    def on_end(self) -> None:
        self.complete = True


def _files(form: FormData) -> dict[Channel, UploadFile]:
    files: dict[Channel, UploadFile] = {}
    for name, part in form.multi_items():
        if isinstance(part, UploadFile) and (part.filename or part.size):
            # Ignoring a file would acknowledge a recording that was never stored.
            if name not in CHANNELS or name in files:
                raise Refusal(422, "invalid", f"There is a file part too many, or one misnamed. {_HOW}")
            files[CHANNELS[CHANNELS.index(name)]] = part
    if not files:
        raise Refusal(422, "no_recording", f"There is no recording. {_HOW}")
    return files


@asynccontextmanager
async def upload_form(request: Request) -> AsyncIterator[tuple[dict[Channel, UploadFile], UploadFields]]:
    if not request.headers.get("content-type", "").lower().startswith("multipart/form-data"):
        raise Refusal(422, "no_recording", f"There is no recording. {_HOW}")
    parser = _LimitedParser(request.headers, request.stream(), max_files=4, max_fields=16, max_part_size=8192)
    async with AsyncExitStack() as held:
        parser.spool_max_size = _CROWD_BYTES
        if _IN_MEMORY.acquire(blocking=False):
            held.callback(_IN_MEMORY.release)
            parser.spool_max_size = _IN_MEMORY_BYTES
        try:
            form = await parser.parse()
        except (MultiPartException, FormParserError) as error:
            raise Refusal(400, "malformed_form", f"The form cannot be read ({error}). {_HOW}") from None
        held.push_async_callback(form.close)
        if not parser.complete:
            raise Refusal(400, "malformed_form", "The form was cut off. Send it again.")
        files = _files(form)
        try:
            fields = UploadFields.model_validate(
                {name: text for name, text in form.items() if text and isinstance(text, str)}
            )
        except ValidationError as error:
            raise invalid(error.errors()) from None
        yield files, fields
