"""Moving SQLite's write-ahead log into the database, in a way that cannot meet the WAL-reset bug.

Up to 3.51.2, a checkpoint that begins just as another connection restarts the log can make a later one skip
committed pages (https://sqlite.org/wal.html#walresetbug). A writer restarts the log only when all of it has
been checkpointed. So SQLite never checkpoints by itself, ours take turns across processes, and each first
adds a page to the log: from then until it ends, nobody can restart it.

The checkpoint that the last connection makes as it closes is safe, since it locks everyone else out.
"""

import fcntl
import os
import sqlite3
from pathlib import Path
from typing import Literal

import sqlalchemy as sa

LOG_BYTES = 4 * 2**20


# On every pool in the process, since DBOS makes one of its own to migrate.
@sa.event.listens_for(sa.Pool, "connect")
def _leave_checkpoints_to_us(connection: object, _: object) -> None:
    if isinstance(connection, sqlite3.Connection):
        connection.execute("PRAGMA wal_autocheckpoint=0")
        # A restart cuts the file back, so that its size tells when the next checkpoint is due.
        connection.execute(f"PRAGMA journal_size_limit={LOG_BYTES}")


def is_due(database: Path) -> bool:
    return Path(f"{database}-wal").stat().st_size > LOG_BYTES


def checkpoint(connection: sa.Connection, database: Path, mode: Literal["PASSIVE", "TRUNCATE"]) -> bool:
    """Needs a connection outside any transaction. False if another connection was in the way."""
    # A lock on the folder needs no room on the disk, and leaves SQLite's own locks alone.
    folder = os.open(database.parent, os.O_RDONLY)
    try:
        fcntl.flock(folder, fcntl.LOCK_EX | fcntl.LOCK_NB)
        connection.exec_driver_sql("PRAGMA user_version=0")
        return not connection.exec_driver_sql(f"PRAGMA wal_checkpoint({mode})").scalar()
    except BlockingIOError:
        return False
    except sa.exc.OperationalError as error:
        if getattr(error.orig, "sqlite_errorname", "").startswith("SQLITE_BUSY"):
            return False
        raise
    finally:
        os.close(folder)
