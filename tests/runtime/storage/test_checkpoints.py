"""The conditions under which SQLite's WAL-reset bug cannot strike."""

import fcntl
import os
import subprocess
import sys
from pathlib import Path

import pytest
import sqlalchemy as sa

from voxscreen.clinic.migrations import migrate
from voxscreen.runtime.context import Context
from voxscreen.runtime.settings import Settings
from voxscreen.runtime.storage.checkpoints import LOG_BYTES
from voxscreen.runtime.storage.database import Database

# The log's pages, and how many are checkpointed: https://sqlite.org/walformat.html. Closing that file here
# would drop this process's locks on it.
PAGES = "import struct, sys; print(*struct.unpack_from('16xI76xI', open(sys.argv[1], 'rb').read()))"


@pytest.fixture
def database(tmp_path):
    database = Database(Settings(data_dir=tmp_path))
    with database.write() as connection:
        connection.exec_driver_sql("CREATE TABLE filler (data)")
    yield database
    database.close()


def write(database, size_bytes):
    with database.write() as connection:
        connection.exec_driver_sql("INSERT INTO filler VALUES (zeroblob(?))", (size_bytes,))


def log_bytes(database):
    return Path(f"{database.url.database}-wal").stat().st_size


def unmoved_pages(database):
    command = [sys.executable, "-S", "-c", PAGES, f"{database.url.database}-shm"]
    pages, moved = map(int, subprocess.check_output(command).split())
    return pages - moved


def test_no_connection_checkpoints_by_itself(tmp_path):
    context, found = Context(Settings(data_dir=tmp_path)), {}

    def ask(connection):
        found[connection.engine] = connection.connection.execute("PRAGMA wal_autocheckpoint").fetchone()[0]

    sa.event.listen(sa.Engine, "engine_connect", ask)
    try:
        migrate(context)
    finally:
        sa.event.remove(sa.Engine, "engine_connect", ask)
        context.database.close()
    assert set(found.values()) == {0}
    assert len(found) > 1, "DBOS's own engine was not seen"


def test_the_log_stays_small(database):
    for _ in range(20):
        write(database, 2**20)
        assert log_bytes(database) < LOG_BYTES + 2 * 2**20


def test_no_checkpoint_begins_on_a_log_that_a_writer_could_restart(database):
    unmoved = []

    def look(connection, cursor, statement, *_):
        if "wal_checkpoint" in statement:
            unmoved.append(unmoved_pages(database))

    sa.event.listen(sa.Engine, "before_cursor_execute", look)
    try:
        write(database, LOG_BYTES)
        assert unmoved_pages(database) == 0
        database.flush_log()
    finally:
        sa.event.remove(sa.Engine, "before_cursor_execute", look)
    assert len(unmoved) == 2 and all(unmoved) and log_bytes(database) == 0


def test_a_checkpoint_gives_way_to_that_of_another_process(database, tmp_path):
    fcntl.flock(folder := os.open(tmp_path, os.O_RDONLY), fcntl.LOCK_EX)
    write(database, LOG_BYTES)
    database.flush_log()
    assert unmoved_pages(database) > 1000
    os.close(folder)
    database.tend()
    assert log_bytes(database) == 0
