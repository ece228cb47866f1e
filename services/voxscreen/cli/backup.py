"""`voxscreen backup` and `voxscreen restore`."""

import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import IO, TYPE_CHECKING, Annotated, cast

import typer

from voxscreen.cli.options import DataDir, existing_deployment
from voxscreen.errors import VoxscreenError

if TYPE_CHECKING:
    from io import BufferedReader

    from voxscreen.backup.contents import Summary

_STREAM = Path("-")


@contextmanager
def _new_file(path: Path) -> Iterator[IO[bytes]]:
    """Private to its owner, and under its name only once it is whole and durable."""
    from voxscreen.runtime.storage.objects import sync_folder

    if os.path.lexists(path):
        raise VoxscreenError(f"{path} exists, and a backup never overwrites. Give a new file's name.")
    descriptor, draft = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.")
    try:
        with os.fdopen(descriptor, "wb") as file:
            yield file
            os.fsync(descriptor)
        Path(draft).rename(path)
        sync_folder(path.parent)
    finally:
        Path(draft).unlink(missing_ok=True)


def _conclude(done: str, summary: "Summary") -> None:
    typer.echo(f"{done} {summary.rows} rows and {summary.objects} audio files.", err=True)
    if summary.lost:
        raise VoxscreenError(
            f"All else is whole, but {len(summary.lost)} audio files were missing or altered in the object "
            f"store when the backup was made: {', '.join(sorted(summary.lost)[:20])}"
        )


def backup(
    file: Annotated[Path, typer.Argument(help="A new file, or - for standard output.")],
    data_dir: DataDir = None,
) -> None:
    """Write every row and recording to one file, while the services run."""
    from voxscreen.backup.writing import write_backup

    if file == _STREAM and sys.stdout.isatty():
        raise VoxscreenError("A terminal would garble the backup. Redirect it, and give `compose exec` -T.")
    context = existing_deployment(data_dir)
    try:
        with nullcontext(sys.stdout.buffer) if file == _STREAM else _new_file(file) as output:
            summary = write_backup(context, output)
    except OSError as error:
        raise VoxscreenError(f"Cannot write {file}: {error.strerror}.") from None
    _conclude("Backed up", summary)


def restore(
    file: Annotated[typer.FileBinaryRead, typer.Argument(help="A backup, or - for standard input.")],
    data_dir: DataDir = None,
) -> None:
    """Load a backup from either shape into an empty deployment, which may be running."""
    from voxscreen.backup.restoring import restore_backup
    from voxscreen.clinic.migrations import migrate
    from voxscreen.runtime.context import Context
    from voxscreen.runtime.settings import load_settings

    if file.isatty():
        raise VoxscreenError("Standard input is a terminal. Redirect it, and give `compose exec` -T.")
    context = Context(load_settings(data_dir=data_dir))
    migrate(context)
    _conclude("Restored", restore_backup(context, cast("BufferedReader", file)))
