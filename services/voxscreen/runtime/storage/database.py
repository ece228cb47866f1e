"""Connections and transactions, alike on SQLite and PostgreSQL."""

import os
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import Any, TypeAlias

import sqlalchemy as sa

from voxscreen.errors import SettingsError
from voxscreen.runtime.settings import Settings
from voxscreen.runtime.storage.wakeups import Wakeups

Row: TypeAlias = sa.Row[*tuple[Any, ...]]

# A frozen or cut-off process must lose its locks well inside the 30 s in which its jobs move on.
_POSTGRESQL_LIMITS = {
    "connect_timeout": 3,
    "tcp_user_timeout": 10_000,
    "keepalives_idle": 10,
    "keepalives_interval": 3,
    "options": "-c idle_in_transaction_session_timeout=10000 -c lock_timeout=15000",
}


def make_private_folder(folder: Path) -> None:
    """Creates the folder, and keeps it and every file this process makes from other accounts."""
    os.umask(0o077)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        folder.chmod(0o700)
    except OSError as error:
        raise SettingsError(f"VOXSCREEN_DATA_DIR: cannot use {folder}: {error.strerror}") from None


def _prepare_sqlite(connection: sqlite3.Connection, _: object) -> None:
    # secure_delete overwrites an erased patient's rows instead of leaving them in free pages.
    for pragma in ("journal_mode=WAL", "synchronous=FULL", "foreign_keys=ON", "secure_delete=ON"):
        connection.execute(f"PRAGMA {pragma}")


def create_engine(url: sa.URL, **options: Any) -> sa.Engine:
    # No overflow: such connections close after one use, and opening one costs more than a whole job.
    pool = {"pool_size": 8, "max_overflow": 0, "pool_timeout": 10, "pool_use_lifo": True}
    options = {"hide_parameters": True} | pool | options
    if url.get_backend_name() != "sqlite":
        return sa.create_engine(url, connect_args=_POSTGRESQL_LIMITS, **{"pool_pre_ping": True} | options)
    engine = sa.create_engine(url, connect_args={"timeout": 15, "isolation_level": "IMMEDIATE"}, **options)
    sa.event.listen(engine, "connect", _prepare_sqlite)
    return engine


class Database:
    def __init__(self, settings: Settings) -> None:
        self.url = settings.database
        self.embedded = self.url.get_backend_name() == "sqlite"
        if self.embedded:
            make_private_folder(settings.data_dir)
        self.engine = create_engine(self.url)
        self._reader = create_engine(self.url, isolation_level="AUTOCOMMIT", pool_size=4)
        # SQLite's own wait for the write lock is a series of sleeps; threads queue here instead.
        self._turn: AbstractContextManager[object] = threading.Lock() if self.embedded else nullcontext()
        self.wakeups = Wakeups(self.url)

    def read(self) -> sa.Connection:
        """A connection outside any transaction, to use in a `with` block."""
        return self._reader.connect()

    @contextmanager
    def write(self) -> Iterator[sa.Connection]:
        """One transaction. Its rows, jobs and wake-ups take effect together, or not at all."""
        with (
            self._turn,
            self.engine.connect() as connection,
            self.wakeups.sent_with(connection),
            connection.begin(),
        ):
            if self.embedded:
                # SQLite has no row locks: taking the write lock first stands in for FOR UPDATE.
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection

    def flush_log(self) -> None:
        """Empties SQLite's write-ahead log, which would otherwise keep copies of erased rows for a while."""
        if self.embedded:
            with self._turn, self.read() as connection:
                connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")

    def check(self) -> None:
        with self.read() as connection:
            connection.exec_driver_sql("SELECT 1")

    def close(self) -> None:
        self.engine.dispose()
        self._reader.dispose()
