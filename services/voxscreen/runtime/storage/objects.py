"""The object store that keeps recordings' original bytes: a folder, or S3."""

import os
import shutil
from abc import ABC, abstractmethod
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from voxscreen.errors import Unavailable, VoxscreenError
from voxscreen.runtime.fields import new_id
from voxscreen.runtime.outages import is_outage
from voxscreen.runtime.settings import Settings
from voxscreen.runtime.storage.database import make_private_folder
from voxscreen.runtime.storage.reserve import UPLOADS_NEED_BYTES

CHUNK_BYTES = 2**20


class MissingObject(VoxscreenError):
    """The store works, but cannot give this object."""

    def __init__(self, key: str, fault: str = "is missing from the store") -> None:
        super().__init__(f"the object {key} {fault}")


class DamagedObject(MissingObject):
    """It may be there, but it cannot be read or deleted."""

    def __init__(self, key: str, cause: str | None) -> None:
        super().__init__(key, f"is damaged or forbidden ({cause})")


class ObjectStore(ABC):
    """Every method raises Unavailable when the store as a whole cannot be used."""

    @abstractmethod
    def prepare(self) -> None:
        """Creates the folder or bucket if it is missing."""

    @abstractmethod
    def check(self) -> None: ...

    @abstractmethod
    def put(self, key: str, data: bytes) -> None:
        """Returns once the object is durable."""

    @abstractmethod
    def stream(self, key: str) -> Generator[bytes, None, None]:
        """The object in pieces. Any of them may raise MissingObject."""

    @abstractmethod
    def delete(self, key: str) -> None:
        """Leaves no version of it. Does nothing if it is already gone, and may raise DamagedObject."""

    def get(self, key: str) -> bytes:
        return b"".join(self.stream(key))


def new_object_key() -> str:
    name = new_id()
    return f"recordings/{name[:2]}/{name}"


def open_store(settings: Settings) -> ObjectStore:
    if settings.s3_bucket is None:
        make_private_folder(settings.data_dir)
        return FolderStore(settings.data_dir / "objects")
    from voxscreen.runtime.storage.s3 import S3Store

    return S3Store(settings, settings.s3_bucket)


def sync_folder(folder: Path) -> None:
    """Makes a new name in the folder survive a power cut."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


@contextmanager
def _disk() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise Unavailable(f"the recordings folder is unavailable: {error.strerror}") from error


class FolderStore(ObjectStore):
    def __init__(self, root: Path) -> None:
        self._root = root

    def prepare(self) -> None:
        with _disk():
            (self._root / "recordings").mkdir(parents=True, exist_ok=True)
            sync_folder(self._root)
            sync_folder(self._root.parent)

    def check(self) -> None:
        self._require_room(0)

    def _require_room(self, size_bytes: int) -> None:
        with _disk():
            if shutil.disk_usage(self._root / "recordings").free < size_bytes + UPLOADS_NEED_BYTES:
                raise Unavailable("the disk is full")

    def put(self, key: str, data: bytes) -> None:
        # No rename is needed: nothing names a key until this has returned, and the sweep takes remnants.
        path = self._root / key
        self._require_room(len(data))
        with _disk():
            if not path.parent.is_dir():
                path.parent.mkdir(exist_ok=True)
                sync_folder(path.parent.parent)
            with path.open("wb") as file:
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            sync_folder(path.parent)

    @contextmanager
    def _file(self, key: str) -> Iterator[Path]:
        try:
            yield self._root / key
        except OSError as error:
            with _disk():
                if is_outage(error):
                    raise
                os.scandir(self._root / "recordings").close()
            if isinstance(error, FileNotFoundError):
                raise MissingObject(key) from None
            raise DamagedObject(key, error.strerror) from None

    def stream(self, key: str) -> Generator[bytes, None, None]:
        with self._file(key) as path, path.open("rb", buffering=0) as file:
            yield from iter(partial(file.read, CHUNK_BYTES), b"")

    def delete(self, key: str) -> None:
        with self._file(key) as path:
            path.unlink(missing_ok=True)
