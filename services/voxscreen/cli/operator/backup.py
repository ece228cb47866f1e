"""`voxscreen backup` and `voxscreen restore`."""

import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import IO, TYPE_CHECKING, Annotated

import typer

from voxscreen.cli.options import DataDir, existing_deployment
from voxscreen.errors import VoxscreenError

if TYPE_CHECKING:
    from voxscreen.backup.contents import Summary
    from voxscreen.runtime.settings import Settings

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
            file.flush()
            os.fsync(descriptor)
        Path(draft).rename(path)
        sync_folder(path.parent)
    finally:
        Path(draft).unlink(missing_ok=True)


def _require_owner(settings: "Settings", usage: str) -> None:
    from voxscreen.clinic.privileges import SERVICES, role

    if settings.database_user in {role(service) for service in SERVICES}:
        raise VoxscreenError(
            "No service may read or write everything. With VOXSCREEN_BACKUP_PASSPHRASE in .env, run: "
            f"docker compose run --rm -T operator voxscreen {usage}"
        )


def _conclude(done: str, summary: "Summary") -> None:
    typer.echo(f"{done} {summary.rows} rows and {summary.objects} audio files.", err=True)
    faults = {
        "audio files were missing, unreadable or altered in the store when the backup was made": summary.lost,
        "secrets could not be opened with the sealing keys, and are useless without theirs": summary.unopened,
    }
    if told := [
        f"{len(names)} {fault}:\n" + "\n".join(sorted(names)) for fault, names in faults.items() if names
    ]:
        raise VoxscreenError("All else is whole, but " + "\nand ".join(told))


def backup(
    file: Annotated[Path, typer.Argument(help="A new file, or - for standard output.")],
    recipient: Annotated[
        list[str] | None, typer.Option(metavar="KEY", help="Encrypt to this age public key. May be repeated.")
    ] = None,
    plain: Annotated[bool, typer.Option("--plain", help="Write a bare tar, which anyone can read.")] = False,
    data_dir: DataDir = None,
) -> None:
    """Write every row and recording to one file, while the services run.

    It is in the age format, under VOXSCREEN_BACKUP_PASSPHRASE or an age key.
    """
    from voxscreen.backup.encryption import encrypted, encrypter
    from voxscreen.backup.writing import note_in_trail, write_backup
    from voxscreen.runtime.settings import load_settings

    if file == _STREAM and sys.stdout.isatty():
        raise VoxscreenError("A terminal would garble the backup. Redirect it, and give `compose run` -T.")
    if plain and recipient:
        raise VoxscreenError("Give --plain or --recipient, not both.")
    settings = load_settings(data_dir=data_dir, backup_recipients=recipient or None)
    _require_owner(settings, "backup - >FILE")
    encrypt, context = None if plain else encrypter(settings), existing_deployment(data_dir)
    try:
        with nullcontext(sys.stdout.buffer) if file == _STREAM else _new_file(file) as output:
            with encrypted(output, encrypt) if encrypt else nullcontext(output) as archive:
                summary = write_backup(context, archive)
            output.flush()
    except OSError as error:
        raise VoxscreenError(f"Cannot write {file}: {error.strerror}.") from None
    if not note_in_trail(context, "finish_backup"):
        typer.echo(
            "The database takes no writes, so the audit trail and the status page lack this.", err=True
        )
    _conclude("Backed up", summary)


def restore(
    file: Annotated[typer.FileBinaryRead, typer.Argument(help="A backup, or - for standard input.")],
    identity: Annotated[
        typer.FileText | None,
        typer.Option(metavar="FILE", errors="replace", help="The age key that opens it."),
    ] = None,
    data_dir: DataDir = None,
) -> None:
    """Load a backup of this release or an earlier one into an empty deployment, which may be running."""
    from voxscreen.backup.encryption import unwrapped
    from voxscreen.backup.restoring import restore_backup
    from voxscreen.clinic.migrations import migrate
    from voxscreen.runtime.context import Context
    from voxscreen.runtime.settings import load_settings

    if file.isatty():
        raise VoxscreenError("Standard input is a terminal. Redirect it, and give `compose run` -T.")
    settings = load_settings(data_dir=data_dir, backup_identity=identity and identity.read())
    _require_owner(settings, "restore - <FILE")
    with unwrapped(file, settings) as archive:
        migrate(context := Context(settings))
        summary = restore_backup(context, archive)
    _conclude("Restored", summary)
