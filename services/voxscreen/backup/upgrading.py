"""An earlier release's rows, brought up to today's tables by the same migrations as a live database."""

import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import sqlalchemy as sa
from alembic import command
from sqlalchemy.engine.interfaces import ReflectedColumn

from voxscreen.backup.contents import TABLES, Batch, Member, load_rows, read_rows
from voxscreen.clinic.migrations import alembic_config
from voxscreen.runtime.storage.columns import Json, Moment


def _tables_in(connection: sa.Connection) -> sa.MetaData:
    metadata = sa.MetaData()

    @sa.event.listens_for(metadata, "column_reflect")
    def use_our_kinds(inspector: sa.Inspector, table: sa.Table, column: ReflectedColumn) -> None:
        if isinstance(column["type"], sa.DateTime):
            column["type"] = Moment()
        elif isinstance(column["type"], sa.JSON):
            column["type"] = Json

    metadata.reflect(connection)
    return metadata


@contextmanager
def upgraded_rows(members: Iterable[Member], revision: str, folder: Path | None) -> Iterator[Iterator[Batch]]:
    """Works in a scratch database in `folder`, so the deployment's own tables can stay in use."""
    # With no journal, the file needs its name only to be opened. So not even a kill leaves the rows behind.
    with tempfile.NamedTemporaryFile(dir=folder) as file:
        url = sa.URL.create("sqlite", database=file.name)
        scratch = sa.create_engine(url, poolclass=sa.NullPool, hide_parameters=True).connect()
        scratch.exec_driver_sql("PRAGMA journal_mode=OFF")
    with scratch:
        command.upgrade(alembic_config(scratch), revision)
        for table, rows in load_rows(_tables_in(scratch).tables, members):
            scratch.execute(sa.insert(table), rows)
        command.upgrade(alembic_config(scratch), "head")
        yield ((table, rows) for table in TABLES.values() for rows in read_rows(scratch, table))
