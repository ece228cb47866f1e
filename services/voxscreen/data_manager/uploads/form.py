"""Reading an upload's multipart form, with the size limits held while it streams."""

import threading
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from tempfile import SpooledTemporaryFile

from fastapi import Request, UploadFile
from pydantic import ValidationError
from python_multipart.exceptions import FormParserError
from python_multipart.multipart import MultipartParser, parse_options_header

from voxscreen.clinic.errors import Invalid, TooLarge
from voxscreen.clinic.http.app import TOO_LARGE
from voxscreen.data_manager.uploads.schemas import UploadFields
from voxscreen.results.measures import CHANNELS, MAX_BYTES, Channel
from voxscreen.runtime.http.problems import Refusal, invalid

# The first few uploads wait in memory, which is quickest. A crowd waits in temporary files.
_IN_MEMORY = threading.Semaphore(16)
_IN_MEMORY_BYTES, _CROWD_BYTES = 2**20, 2**14
_MOST_PARTS, _TEXT_BYTES = 20, 8192
_HOW = "Send multipart/form-data with file parts named voice, speech, phonation or egg."


def _malformed(cause: object) -> Refusal:
    return Refusal(400, "malformed_form", f"The form cannot be read ({cause}). {_HOW}")


class _Form:
    """Starlette's form limits the size of text parts only, and takes a file with no file name for text."""

    def __init__(self, boundary: bytes, spool_bytes: int) -> None:
        self.parts: list[tuple[str, UploadFile]] = []
        self.complete = False
        self._spool_bytes = spool_bytes
        self._headers, self._size = bytearray(), 0
        self._unwritten: list[tuple[UploadFile, bytes]] = []
        self._parser = MultipartParser(
            boundary,
            {
                "on_header_begin": lambda: self._headers.extend(b"\n"),
                "on_header_field": lambda data, start, end: self._headers.extend(data[start:end].lower()),
                "on_header_value": lambda data, start, end: self._headers.extend(data[start:end]),
                "on_headers_finished": self._begin_part,
                "on_part_data": self._take,
                "on_end": self._end,
            },
        )

    async def feed(self, chunk: bytes) -> None:
        self._parser.write(chunk)
        for part, data in self._unwritten:
            await part.write(data)
        self._unwritten.clear()

    async def close(self) -> None:
        for _, part in self.parts:
            await part.close()

    def _begin_part(self) -> None:
        disposition = bytes(self._headers).partition(b"\ncontent-disposition")[2].partition(b"\n")[0]
        options = parse_options_header(disposition)[1]
        if b"name" not in options or len(self.parts) == _MOST_PARTS:
            raise _malformed("a part has no name, or there are too many")
        name, filename = (options.get(key, b"").decode(errors="replace") for key in (b"name", b"filename"))
        # Many clients give a part of JSON a file name.
        is_file = name in CHANNELS or (b"filename" in options and name not in UploadFields.model_fields)
        spool = SpooledTemporaryFile(self._spool_bytes)  # noqa: SIM115
        self.parts.append((name, UploadFile(spool, size=0, filename=filename if is_file else None)))  # type: ignore[arg-type]
        self._headers, self._size = bytearray(), 0

    def _take(self, data: bytes, start: int, end: int) -> None:
        name, part = self.parts[-1]
        self._size += end - start
        if self._size > MAX_BYTES:
            raise TooLarge("too_large", TOO_LARGE)
        if part.filename is None and self._size > _TEXT_BYTES:
            raise _malformed(f"the field {name[:40]} is too long")
        self._unwritten.append((part, data[start:end]))

    def _end(self) -> None:
        self.complete = True


async def _files_and_fields(form: _Form) -> tuple[dict[Channel, UploadFile], UploadFields]:
    files: dict[Channel, UploadFile] = {}
    texts: dict[str, str] = {}
    for name, part in form.parts:
        await part.seek(0)
        if part.filename is None and part.size:
            if name in texts:
                raise Invalid("invalid", f"{name[:40]}: is given more than once")
            texts[name] = (await part.read()).decode(errors="replace")
        elif part.filename or part.size:
            # Ignoring a file would acknowledge a recording that was never stored.
            if name not in CHANNELS or name in files:
                raise Invalid("invalid", f"There is a file part too many, or one misnamed. {_HOW}")
            files[CHANNELS[CHANNELS.index(name)]] = part
    if not files:
        raise Invalid("no_recording", f"There is no recording. {_HOW}")
    try:
        return files, UploadFields.model_validate(texts)
    except ValidationError as error:
        raise invalid(error.errors()) from None


@asynccontextmanager
async def upload_form(request: Request) -> AsyncIterator[tuple[dict[Channel, UploadFile], UploadFields]]:
    media_type, options = parse_options_header(request.headers.get("content-type"))
    if media_type.lower() != b"multipart/form-data":
        raise Invalid("no_recording", f"There is no recording. {_HOW}")
    if b"boundary" not in options:
        raise _malformed("it names no boundary")
    async with AsyncExitStack() as held:
        if in_memory := _IN_MEMORY.acquire(blocking=False):
            held.callback(_IN_MEMORY.release)
        try:
            form = _Form(options[b"boundary"], _IN_MEMORY_BYTES if in_memory else _CROWD_BYTES)
            held.push_async_callback(form.close)
            async for chunk in request.stream():
                await form.feed(chunk)
        except FormParserError as error:
            raise _malformed(error) from None
        if not form.complete:
            raise Refusal(400, "malformed_form", "The form was cut off. Send it again.")
        yield await _files_and_fields(form)
