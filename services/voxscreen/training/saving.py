"""Writes results so that nothing else is lost, and nobody sees half a file."""

import os
import shutil
import tempfile
import zipfile
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from voxscreen.errors import VoxscreenError
from voxscreen.screening.model import Model

PathLike = str | os.PathLike[str]
Paths = PathLike | Iterable[PathLike]


def as_paths(paths: Paths) -> list[PathLike]:
    return [paths] if isinstance(paths, str | os.PathLike) else list(paths)


def check_writable(path: Path, *suffixes: str, inputs: Iterable[PathLike | None] = ()) -> None:
    """Before minutes of work, not after. A forgotten name would make the next argument the output."""
    if suffixes and path.suffix.casefold() not in suffixes:
        raise VoxscreenError(f"The name of the file to write must end in {suffixes[0]}, and {path} does not.")
    for source in filter(None, set(inputs)):
        with suppress(OSError):
            if path.samefile(source):
                raise VoxscreenError(
                    f"{path} is being read, so it will not be overwritten. Choose another name."
                )
    try:
        if path.is_dir():
            raise VoxscreenError(f"Cannot write {path}: it is a folder.")
        path.parent.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=path.parent).close()
    except OSError as error:
        raise VoxscreenError(f"Cannot write {path}: {error.strerror}.") from error


def write_whole(path: Path, data: bytes) -> None:
    target = path.resolve()
    try:
        with tempfile.TemporaryDirectory(dir=target.parent, prefix=".voxscreen-") as folder:
            staged = Path(folder, target.name)
            staged.write_bytes(data)
            with suppress(FileNotFoundError):
                shutil.copymode(target, staged)
            staged.replace(target)
    except OSError as error:
        raise VoxscreenError(f"Cannot write {path}: {error.strerror}.") from error


def check_model_path(path: Path, inputs: Iterable[PathLike | None] = ()) -> None:
    check_writable(path, inputs=inputs)
    if path.is_file() and path.stat().st_size and not _is_model(path):
        raise VoxscreenError(f"{path} exists and is not a model. Choose another name.")


def save_model(model: Model, path: PathLike) -> None:
    """Replaces an earlier model, and no other file."""
    check_model_path(Path(path))
    write_whole(Path(path), model.to_bytes())


def _is_model(path: Path) -> bool:
    """A workbook is a zip file too."""
    try:
        with zipfile.ZipFile(path) as archive:
            return "header.npy" in archive.namelist()
    except (OSError, zipfile.BadZipFile):
        return False
