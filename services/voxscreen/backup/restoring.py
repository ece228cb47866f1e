"""Restoring a backup into an empty deployment of either shape: all of it, or nothing."""

import json
import re
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, nullcontext, suppress
from datetime import timedelta
from functools import partial
from itertools import chain
from typing import IO

import sqlalchemy as sa

from voxscreen.backup.archive import BackupError, damaged, read_archive
from voxscreen.backup.contents import (
    FORMAT,
    HEADER,
    OBJECTS,
    TABLES,
    Batch,
    Member,
    Summary,
    allow_pauses,
    fetch,
    load_rows,
)
from voxscreen.backup.upgrading import upgraded_rows
from voxscreen.clinic import audit, jobs
from voxscreen.clinic.callers import OPERATOR
from voxscreen.clinic.migrations import revisions
from voxscreen.clinic.notices.deliveries import requeue_all
from voxscreen.clinic.sealed import seal_rows
from voxscreen.clinic.tables import events, loose_objects, messages, models, recordings, reviews
from voxscreen.runtime.context import Context
from voxscreen.runtime.fields import now
from voxscreen.runtime.keys import read_keys
from voxscreen.runtime.logs import new_request_id, request_id

_OBJECT_KEY = re.compile(r"recordings/[\w-]+/[\w-]+")
# A running data manager sweeps loose objects after an hour, and a restore may take longer.
_LONGEST_RESTORE = timedelta(days=7)
_BATCH_BYTES = 16 * 2**20
_STORE_THREADS = 8
_NAMED = sa.select(recordings.c.object_key).where(recordings.c.object_key.is_not(None))


def _require_empty(connection: sa.Connection) -> None:
    for name, table in TABLES.items():
        # The ML worker notes its model as soon as it starts.
        if table is not models and connection.scalar(sa.select(sa.exists().select_from(table))):
            raise BackupError(
                f"This deployment is not empty (it has {name.replace('_', ' ')} on record), and a restore "
                "never overwrites. Restore into a new one, before creating any user."
            )


def _revision_of(name: str, data: bytes) -> str:
    """That of the backup's tables, from its first member."""
    if name != HEADER:
        raise damaged(f"it does not begin with {HEADER}")
    header = json.loads(data)
    if header["format"] != FORMAT or header["schema"] not in revisions():
        raise BackupError(
            f"This backup was made by a newer voxscreen ({header['release']}). "
            "Restore it with that release or a later one."
        )
    return str(header["schema"])


def _todays_rows(
    context: Context, members: Iterable[Member], revision: str
) -> AbstractContextManager[Iterator[Batch]]:
    if revision == revisions()[0]:
        return nullcontext(load_rows(TABLES, members))
    return upgraded_rows(members, revision, context.settings.data_dir if context.database.embedded else None)


def _put_objects(context: Context, threads: ThreadPoolExecutor, objects: dict[str, bytes]) -> list[str]:
    """Returns the keys that the store did not have."""
    present = dict(zip(objects, threads.map(partial(fetch, context.store), objects), strict=True))
    # Only what this adds is listed as loose. A bucket that outlived its database loses nothing.
    if added := [key for key, data in present.items() if data is None]:
        with context.database.write() as connection:
            expected = sa.insert(loose_objects).values(created_at=now() + _LONGEST_RESTORE)
            connection.execute(expected, [{"object_key": key} for key in added])
    wanting = {key: data for key, data in objects.items() if present[key] != data}
    list(threads.map(context.store.put, wanting, wanting.values()))
    return added


def _remove_loose_objects(context: Context) -> None:
    """Takes back what a restore has stored. Nothing else can be loose in an empty deployment."""
    with context.database.write() as connection:
        _require_empty(connection)
        keys = connection.scalars(sa.select(loose_objects.c.object_key)).all()
        # Should this be cut short, the data manager's sweep finishes it.
        connection.execute(sa.update(loose_objects).values(created_at=now()))
    for key in keys:
        context.store.delete(key)
    with context.database.write() as connection:
        _require_empty(connection)
        connection.execute(sa.delete(loose_objects))


def _insert_rows(context: Context, connection: sa.Connection, batches: Iterable[Batch]) -> int:
    known_models, count = set(connection.scalars(sa.select(models.c.version))), 0
    for table, rows in batches:
        count += len(rows)
        seal_rows(context.settings, table, rows)
        if rows := [row for row in rows if table is not models or row["version"] not in known_models]:
            connection.execute(sa.insert(table), rows)
    if connection.dialect.name == "postgresql":
        for name, table in TABLES.items():
            if (serial := table.autoincrement_column) is not None:
                sequence = sa.func.pg_get_serial_sequence(name, serial.name)
                connection.execute(sa.select(sa.func.setval(sequence, sa.func.max(serial))))
    return count


def _resume_work(context: Context, connection: sa.Connection) -> None:
    """The queues are not backed up: the rows say what is still to do, and every job is safe to repeat."""
    untold = ~sa.exists().where(messages.c.review_id == reviews.c.id)
    unfinished = {
        jobs.EXTRACT: sa.select(recordings.c.upload_id).filter_by(state="pending").distinct(),
        jobs.ANNOUNCE: sa.select(events.c.id).filter_by(announced=False),
        jobs.TELL_PATIENT: sa.select(reviews.c.id).where(untold),
    }
    for job, keys in unfinished.items():
        for key in connection.scalars(keys).all():
            context.queues.enqueue(connection, job, key)
    requeue_all(context, connection)


def _restore(context: Context, members: Iterator[Member], revision: str) -> Summary:
    summary, stored, added, batch = Summary(), set[str](), set[str](), dict[str, bytes]()
    with ThreadPoolExecutor(_STORE_THREADS) as threads:
        for name, data in members:
            if not name.startswith(OBJECTS):
                members = chain([(name, data)], members)
                break
            if not _OBJECT_KEY.fullmatch(key := name.removeprefix(OBJECTS)):
                raise damaged(f"{key!a} is not a recording's name")
            stored.add(key)
            batch[key] = data
            if sum(map(len, batch.values())) >= _BATCH_BYTES:
                added.update(_put_objects(context, threads, batch))
                batch.clear()
        added.update(_put_objects(context, threads, batch))
    with _todays_rows(context, members, revision) as batches, context.database.write() as connection:
        allow_pauses(connection)
        if not context.database.embedded:
            connection.exec_driver_sql(f"LOCK TABLE {', '.join(TABLES)} IN SHARE ROW EXCLUSIVE MODE")
        _require_empty(connection)
        if added.difference(
            connection.scalars(sa.select(loose_objects.c.object_key).filter_by(doomed=False))
        ):
            raise BackupError("Another restore has removed this one's recordings. Run one at a time.")
        summary.rows = _insert_rows(context, connection, batches)
        named = set(connection.scalars(_NAMED))
        summary.objects, summary.lost = len(named & stored), named - stored
        connection.execute(sa.delete(loose_objects).where(loose_objects.c.object_key.in_(_NAMED)))
        # What is left was erased while the backup ran.
        connection.execute(sa.update(loose_objects).values(doomed=True))
        _resume_work(context, connection)
        audit.record(connection, OPERATOR, "restore")
    return summary


def restore_backup(context: Context, file: IO[bytes]) -> Summary:
    """The deployment must be migrated, and may be serving."""
    request_id.set(new_request_id())
    # If there is no key, say so before the recordings are copied.
    read_keys(context.settings, "sealing_keys")
    members = read_archive(file)
    with context.database.read() as connection:
        _require_empty(connection)
    revision = _revision_of(*next(members, ("", b"")))
    # An earlier restore may have been killed.
    _remove_loose_objects(context)
    try:
        return _restore(context, members, revision)
    except BaseException:
        with suppress(Exception):
            _remove_loose_objects(context)
        raise
