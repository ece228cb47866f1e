"""Connections and transactions, alike on SQLite and PostgreSQL."""

import os
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import Any, TypeAlias

import sqlalchemy as sa
from pydantic_core import from_json

from voxscreen.errors import SettingsError
from voxscreen.runtime.outages import Breaker, passing_over_outages
from voxscreen.runtime.settings import Settings
from voxscreen.runtime.storage import checkpoints
from voxscreen.runtime.storage.reserve import Reserve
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
    options = {"hide_parameters": True, "json_deserializer": from_json} | pool | options
    if url.get_backend_name() != "sqlite":
        return sa.create_engine(url, connect_args=_POSTGRESQL_LIMITS, **options)
    engine = sa.create_engine(url, connect_args={"timeout": 15, "isolation_level": "IMMEDIATE"}, **options)
    sa.event.listen(engine, "connect", _prepare_sqlite)
    return engine


class Database:
    def __init__(self, settings: Settings) -> None:
        self.url = settings.database
        self.embedded = self.url.get_backend_name() == "sqlite"
        self._file = Path(self.url.database or "")
        self._reserve = Reserve(settings.data_dir)
        self._breaker = Breaker()
        self._log_holds_erased_rows = self.embedded
        if self.embedded:
            make_private_folder(settings.data_dir)
            self._reserve.make_room()
        else:
            from voxscreen.runtime.storage.watchdog import Watchdog, ping_if_doubtful

            self._address = self.url.set(drivername="postgresql").render_as_string(hide_password=False)
            self._watchdog = Watchdog(self._address)
        self.engine = self._new_engine()
        self._reader = self._new_engine(isolation_level="AUTOCOMMIT", pool_size=4)
        if not self.embedded:
            ping_if_doubtful(self.engine)
            ping_if_doubtful(self._reader)
        # SQLite's own wait for the write lock is a series of sleeps; threads queue here instead.
        self._turn: AbstractContextManager[object] = threading.Lock() if self.embedded else nullcontext()
        self.wakeups = Wakeups()

    def _new_engine(self, **options: Any) -> sa.Engine:
        engine = create_engine(self.url, **options)
        if not self.embedded:
            self._watchdog.watch(engine)
        return engine

    def engine_for_jobs(self) -> sa.Engine:
        """For DBOS's own notes of which jobs it has begun and finished. It retries a lost connection."""
        engine = self._new_engine(pool_size=6)
        if self.embedded:
            # Only a power cut can lose such a note. The job then runs again, which every job may.
            sa.event.listen(engine, "connect", lambda link, _: link.execute("PRAGMA synchronous=NORMAL"))
        return engine

    def attend(self, stopping: threading.Event) -> None:
        """For a service on PostgreSQL: listens for wake-ups, and watches for a server that has frozen."""
        if not self.embedded:
            threading.Thread(target=self.wakeups.listen, args=(self._address, stopping), daemon=True).start()
            threading.Thread(target=self._watchdog.run, args=(stopping,), daemon=True).start()

    def _connect(self, engine: sa.Engine) -> sa.Connection:
        with self._breaker.guarding():
            return engine.connect()

    def read(self) -> sa.Connection:
        """A connection outside any transaction, to use in a `with` block."""
        return self._connect(self._reader)

    @contextmanager
    def write(self) -> Iterator[sa.Connection]:
        """One transaction. Its rows, jobs and wake-ups take effect together, or not at all."""
        with self._turn, self._connect(self.engine) as connection:
            with self.wakeups.sent_with(connection), connection.begin():
                if self.embedded:
                    self._reserve.make_room()
                    # SQLite has no row locks: taking the write lock first stands in for FOR UPDATE.
                    connection.exec_driver_sql("BEGIN IMMEDIATE")
                yield connection
            if self.embedded and checkpoints.is_due(self._file):
                with passing_over_outages():
                    checkpoints.checkpoint(connection, self._file, "PASSIVE")

    @contextmanager
    def write_in_bulk(self) -> Iterator[sa.Connection]:
        """One short transaction of a long series.

        SQLite has one writer at a time, and whoever asks again at once is likely to win. So this then
        stands back for as long as it wrote, and an upload waits for one of the series at most.
        """
        with self.write() as connection:
            started = time.monotonic()
            yield connection
        if self.embedded:
            time.sleep(time.monotonic() - started)

    def flush_log(self) -> None:
        """Empties SQLite's write-ahead log, which would otherwise keep copies of erased rows for a while.

        A reader that is open prevents it, and must not hold up writers meanwhile, so `tend` tries again.
        """
        if self.embedded:
            self._log_holds_erased_rows = True
            with self._turn, self.read() as connection:
                self._reserve.make_room()
                connection.detach()
                connection.exec_driver_sql("PRAGMA busy_timeout=200")
                self._log_holds_erased_rows = not checkpoints.checkpoint(connection, self._file, "TRUNCATE")

    def tend(self) -> None:
        """A chore."""
        if self.embedded:
            self._reserve.refill()
        if self._log_holds_erased_rows:
            self.flush_log()

    def check(self) -> None:
        with self.read() as connection:
            connection.exec_driver_sql("SELECT 1")

    def close(self) -> None:
        self.engine.dispose()
        self._reader.dispose()
