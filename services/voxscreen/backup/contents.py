"""What a backup holds, and its rows as JSON that either database can load."""

import base64
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import date, datetime
from itertools import product
from typing import Any

import sqlalchemy as sa
from pydantic_core import from_json, to_json

from voxscreen.backup.archive import damaged
from voxscreen.clinic import tables
from voxscreen.runtime.jobs.tables import workers
from voxscreen.runtime.storage.columns import Moment, metadata
from voxscreen.runtime.storage.objects import MissingObject, ObjectStore

FORMAT = 1
HEADER, OBJECTS, ROWS = "voxscreen-backup.json", "objects/", "rows/"
ROWS_AT_ONCE = 500

Member = tuple[str, bytes]
Rows = list[dict[str, Any]]
Batch = tuple[sa.Table, Rows]

# These describe a running deployment. Restored logins would also bring back those ended since.
_LEFT_OUT = (
    workers,
    tables.activity,
    tables.loose_objects,
    tables.guesses,
    tables.logins,
    tables.refresh_tokens,
    tables.mail_server,
)
# Each comes after the tables that it refers to.
TABLES = {table.name: table for table in metadata.sorted_tables if table not in _LEFT_OUT}

_PARSERS: dict[type, Callable[[str], object]] = {
    Moment: datetime.fromisoformat,
    sa.Date: date.fromisoformat,
    sa.LargeBinary: base64.b64decode,
}


@dataclass
class Summary:
    """`lost` are the recordings' objects that the store did not hold, or held altered, at the backup.

    `unopened` are the sealed secrets that no key opened.
    """

    rows: int = 0
    objects: int = 0
    lost: set[str] = field(default_factory=set)
    unopened: set[str] = field(default_factory=set)


def read_rows(connection: sa.Connection, table: sa.Table) -> Iterator[Rows]:
    found = connection.execute(sa.select(table), execution_options={"yield_per": ROWS_AT_ONCE})
    names = [str(column.name) for column in table.c]
    return ([dict(zip(names, row, strict=True)) for row in rows] for rows in found.partitions())


def dump_rows(table: sa.Table, rows: Rows) -> bytes:
    # `to_json` would use the alphabet for addresses, which earlier backups do not.
    for name in (column.name for column in table.c if isinstance(column.type, sa.LargeBinary)):
        rows = [row | {name: row[name] and base64.b64encode(row[name])} for row in rows]
    return to_json(rows)


def load_rows(known: Mapping[str, sa.Table], members: Iterable[Member]) -> Iterator[Batch]:
    for name, data in members:
        table = known.get(name.removeprefix(ROWS).partition("/")[0])
        if table is None:
            raise damaged(f"{name!a} does not belong in one")
        rows: Rows = from_json(data)
        for column, (kind, parse) in product(table.columns, _PARSERS.items()):
            if isinstance(column.type, kind):
                for row in rows:
                    if row[column.name] is not None:
                        row[column.name] = parse(row[column.name])
        yield table, rows


def fetch(store: ObjectStore, key: str) -> bytes | None:
    try:
        return store.get(key)
    except MissingObject:
        return None


def schema_revision(connection: sa.Connection) -> str:
    return str(connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar_one())


def allow_pauses(connection: sa.Connection) -> None:
    """This transaction waits on a file or a pipe, for longer than PostgreSQL lets a service's be idle."""
    if connection.dialect.name == "postgresql":
        connection.exec_driver_sql("SET LOCAL idle_in_transaction_session_timeout = 0")
