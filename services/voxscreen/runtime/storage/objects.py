"""The object store that keeps recordings' original bytes: a folder, or S3."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Protocol

from voxscreen.errors import Unavailable, VoxscreenError
from voxscreen.runtime.fields import new_id
from voxscreen.runtime.settings import Settings
from voxscreen.runtime.storage.database import make_private_folder


class MissingObject(VoxscreenError):
    def __init__(self, key: str) -> None:
        super().__init__(f"the object store has no {key}")


class ObjectStore(Protocol):
    """Every method raises Unavailable when the store cannot be used."""

    def prepare(self) -> None:
        """Creates the folder or bucket if it is missing."""

    def check(self) -> None: ...

    def put(self, key: str, data: bytes) -> None:
        """Returns once the object is durable."""

    def get(self, key: str) -> bytes: ...

    def delete(self, key: str) -> None:
        """Does nothing if the object is already gone."""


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


class FolderStore:
    def __init__(self, root: Path) -> None:
        self._root = root

    def prepare(self) -> None:
        with _disk():
            (self._root / "recordings").mkdir(parents=True, exist_ok=True)
            sync_folder(self._root)
            sync_folder(self._root.parent)

    def check(self) -> None:
        with _disk():
            if os.statvfs(self._root / "recordings").f_bavail == 0:
                raise Unavailable("the disk is full")

    def put(self, key: str, data: bytes) -> None:
        # No rename is needed: nothing names a key until this has returned, and the sweep takes remnants.
        path = self._root / key
        with _disk():
            if not path.parent.is_dir():
                path.parent.mkdir(exist_ok=True)
                sync_folder(path.parent.parent)
            with path.open("wb") as file:
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            sync_folder(path.parent)

    def get(self, key: str) -> bytes:
        with _disk():
            try:
                return (self._root / key).read_bytes()
            except FileNotFoundError:
                self.check()
                raise MissingObject(key) from None

    def delete(self, key: str) -> None:
        with _disk():
            (self._root / key).unlink(missing_ok=True)
