"""A ZIP file that is sent as it is written."""

import io
import zipfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from voxscreen.runtime.http.downloads import Pieces

_CHUNK_BYTES = 512 * 1024


@dataclass(frozen=True)
class Member:
    name: str
    parts: Iterable[bytes]
    compress: bool = True
    """Off for audio, which takes long to deflate and shrinks little."""


class _Outbox(io.RawIOBase):
    """It cannot seek, which makes zipfile put each member's size after its bytes."""

    def __init__(self) -> None:
        self.waiting = bytearray()

    def write(self, data: Any) -> int:
        self.waiting += data
        return len(data)

    def take(self) -> bytes:
        taken, self.waiting = bytes(self.waiting), bytearray()
        return taken


def zipped(members: Iterable[Member]) -> Pieces:
    """The directory goes out only after the last member, so an archive that was cut short does not open."""
    outbox = _Outbox()
    # Level 0 rather than ZIP_STORED: some readers refuse a stored member whose size comes after it.
    with zipfile.ZipFile(outbox, "w", zipfile.ZIP_DEFLATED) as archive:
        for member in members:
            archive.compresslevel = 1 if member.compress else 0
            with archive.open(member.name, "w") as file:
                for piece in _pieces(member.parts):
                    file.write(piece)
                    if len(outbox.waiting) >= _CHUNK_BYTES:
                        yield outbox.take()
    yield outbox.take()


def _pieces(parts: Iterable[bytes]) -> Iterator[bytes]:
    for part in parts:
        for start in range(0, len(part), _CHUNK_BYTES):
            yield part[start : start + _CHUNK_BYTES]
