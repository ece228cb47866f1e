"""Backing up a deployment while it serves: one snapshot of the rows, with every object that it names."""

import hashlib
import json
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from importlib.metadata import version
from typing import IO, Literal

import sqlalchemy as sa

from voxscreen.backup.archive import ArchiveWriter
from voxscreen.backup.contents import (
    FORMAT,
    HEADER,
    OBJECTS,
    ROWS,
    ROWS_AT_ONCE,
    TABLES,
    Summary,
    allow_pauses,
    dump_rows,
    fetch,
    read_rows,
    schema_revision,
)
from voxscreen.clinic import audit
from voxscreen.clinic.callers import OPERATOR
from voxscreen.clinic.sealed import unseal_rows
from voxscreen.clinic.tables import recordings
from voxscreen.runtime.context import Context
from voxscreen.runtime.fields import now
from voxscreen.runtime.outages import passing_over_outages
from voxscreen.runtime.storage.database import Database

# Bounds the audio in memory, at up to 50 MB an object.
_OBJECTS_AT_ONCE = 4
_NAMED = sa.select(*recordings.c["object_key", "sha256"]).where(recordings.c.object_key.is_not(None))


@contextmanager
def _snapshot(database: Database) -> Iterator[sa.Connection]:
    """Sees the database as it was at its first query, and holds up no writer."""
    with database.engine.connect() as connection:
        connection.exec_driver_sql(
            "BEGIN" if database.embedded else "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY"
        )
        allow_pauses(connection)
        yield connection


class _Backup:
    def __init__(self, context: Context, archive: ArchiveWriter) -> None:
        self._store, self._settings, self._archive = context.store, context.settings, archive
        self._seen: set[str] = set()
        self.summary = Summary()

    def unseen(self, connection: sa.Connection) -> dict[str, str]:
        """The key and checksum of each object that a recording names and that has yet to be copied."""
        named = connection.execute(_NAMED, execution_options={"yield_per": ROWS_AT_ONCE})
        return {key: sha256 for key, sha256 in named if key not in self._seen}

    def copy_objects(self, checksums: dict[str, str]) -> bool:
        """False if any was missing or altered."""
        keys, lost_before = list(checksums), len(self.summary.lost)
        with ThreadPoolExecutor(_OBJECTS_AT_ONCE) as threads:
            for start in range(0, len(keys), _OBJECTS_AT_ONCE):
                batch = keys[start : start + _OBJECTS_AT_ONCE]
                for key, data in zip(batch, threads.map(partial(fetch, self._store), batch), strict=True):
                    if data is None or hashlib.sha256(data).hexdigest() != checksums[key]:
                        self.summary.lost.add(key)
                    else:
                        self._archive.add(OBJECTS + key, data)
                        self.summary.objects += 1
        self._seen.update(keys)
        return len(self.summary.lost) == lost_before

    def copy_rows(self, snapshot: sa.Connection) -> None:
        if self.summary.lost:
            # An object that the snapshot no longer names was erased or expired, which is no loss.
            self.summary.lost.intersection_update(snapshot.scalars(_NAMED))
        for name, table in TABLES.items():
            for number, batch in enumerate(read_rows(snapshot, table)):
                self.summary.unopened |= unseal_rows(self._settings, table, batch)
                self._archive.add(f"{ROWS}{name}/{number}.json", dump_rows(table, batch))
                self.summary.rows += len(batch)


def note_in_trail(context: Context, action: Literal["back_up", "finish_backup"]) -> bool:
    """False if the database took no write. A full disk is just when a backup is wanted."""
    with passing_over_outages():
        with context.database.write() as connection:
            audit.record(connection, OPERATOR, action)
        return True
    return False


def write_backup(context: Context, file: IO[bytes]) -> Summary:
    database, archive = context.database, ArchiveWriter(file)
    backup = _Backup(context, archive)
    note_in_trail(context, "back_up")
    with database.read() as connection:
        header = {"format": FORMAT, "release": version("voxscreen"), "schema": schema_revision(connection)}
    archive.add(HEADER, json.dumps(header | {"started_at": now().isoformat()}).encode())

    # Objects never change, so nearly all are copied first, and the snapshot is both recent and brief.
    with _snapshot(database) as snapshot:
        bulk = backup.unseen(snapshot)
    backup.copy_objects(bulk)
    while True:
        with _snapshot(database) as snapshot:
            # One that has gone may have been erased since this snapshot began: a new snapshot will tell.
            if backup.copy_objects(backup.unseen(snapshot)):
                backup.copy_rows(snapshot)
                break
    archive.finish()
    return backup.summary
