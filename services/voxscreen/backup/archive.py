"""A backup's file: a tar stream that is written and read in one pass, and notices any damage.

Each member carries a SHA-256 of everything up to its own end, and an empty last member closes the chain.
So a reader can trust each member as it arrives, and knows when the file was cut short.
"""

import hashlib
import io
import tarfile
import time
from collections.abc import Iterator
from tarfile import BLOCKSIZE
from typing import IO

from voxscreen.errors import VoxscreenError

_END = "end"
# Other tar programs ignore a comment, but warn of a field that they do not know.
_CHECKSUM = "comment"
_LARGEST_MEMBER_BYTES = 256 * 2**20


class BackupError(VoxscreenError):
    """A backup cannot be made or restored."""


def damaged(cause: str) -> BackupError:
    return BackupError(f"The file is not a whole voxscreen backup: {cause}. Nothing was restored.")


class _Chain:
    def __init__(self) -> None:
        self._hash = hashlib.sha256()

    def extend(self, name: str, data: bytes) -> str:
        self._hash.update(f"{name!a} {len(data)}\n".encode())
        self._hash.update(data)
        return self._hash.hexdigest()


class ArchiveWriter:
    def __init__(self, file: IO[bytes]) -> None:
        self._file, self._chain = file, _Chain()

    def add(self, name: str, data: bytes) -> None:
        member = tarfile.TarInfo(name)
        member.size, member.mode, member.mtime = len(data), 0o600, int(time.time())
        member.pax_headers = {_CHECKSUM: self._chain.extend(name, data)}
        # TarFile would keep every member's header in memory.
        self._file.writelines([member.tobuf(), data, bytes(-len(data) % BLOCKSIZE)])

    def finish(self) -> None:
        self.add(_END, b"")
        self._file.write(bytes(2 * BLOCKSIZE))
        self._file.flush()


def _read(file: IO[bytes], size: int) -> bytes:
    if len(data := file.read(size)) < size:
        raise damaged("it ends too soon")
    return data


def _next_member(file: IO[bytes]) -> tarfile.TarInfo:
    """One TarFile for the whole stream would keep every header in memory, so each header gets its own."""
    head = _read(file, BLOCKSIZE)
    extension = tarfile.TarInfo.frombuf(head, "utf-8", "replace")
    if extension.type != tarfile.XHDTYPE or extension.size > BLOCKSIZE:
        raise damaged(f"{extension.name!a} does not belong in one")
    with tarfile.TarFile(fileobj=io.BytesIO(head + _read(file, 2 * BLOCKSIZE))) as header:
        member = header.next()
    if not member or not member.isfile() or not 0 <= member.size <= _LARGEST_MEMBER_BYTES:
        raise damaged("one of its members does not belong in one")
    return member


def read_archive(file: IO[bytes]) -> Iterator[tuple[str, bytes]]:
    """Each member's name and content. Ends without an error only if the whole file is sound."""
    chain = _Chain()
    try:
        while True:
            member = _next_member(file)
            data = _read(file, member.size)
            _read(file, -member.size % BLOCKSIZE)
            if member.pax_headers.get(_CHECKSUM) != chain.extend(member.name, data):
                raise damaged(f"the checksum of {member.name!a} is wrong")
            if member.name == _END:
                return
            yield member.name, data
    except (tarfile.TarError, ValueError) as error:
        raise damaged(f"it cannot be read as a tar archive ({error})") from None
