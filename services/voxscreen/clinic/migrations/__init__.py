"""Brings the database, the queues and the object store up to this release."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import sqlalchemy as sa
from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from dbos import DBOS

from voxscreen.clinic.jobs import JOBS
from voxscreen.clinic.sealed import seal_stored_secrets
from voxscreen.errors import SettingsError
from voxscreen.runtime.context import Context
from voxscreen.runtime.keys import create_keys
from voxscreen.runtime.storage.database import Database

_MIGRATION_LOCK = 0x766F78


def alembic_config(connection: sa.Connection | None = None) -> Config:
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(Path(__file__).parent).replace("%", "%%"))
    return config


def revisions() -> list[str]:
    """Every revision of the tables that this release knows, the newest first."""
    return [script.revision for script in ScriptDirectory.from_config(alembic_config()).walk_revisions()]


def _is_current(connection: sa.Connection) -> bool:
    found, known = MigrationContext.configure(connection).get_current_revision(), revisions()
    if found is not None and found not in known:
        raise SettingsError("The database was written by a newer voxscreen. Run that release or a later one.")
    return found == known[0]


@contextmanager
def migrating(database: Database) -> Iterator[sa.Connection]:
    """One transaction, which no other process is in at the same time."""
    if not database.embedded:
        with database.write() as connection:
            connection.exec_driver_sql("SET LOCAL lock_timeout = 0")
            connection.execute(sa.select(sa.func.pg_advisory_xact_lock(_MIGRATION_LOCK)))
            yield connection
        return
    # SQLite alters a table by copying it and dropping the original, which would cascade to all it owns.
    with database.engine.connect() as connection:
        connection.detach()
        connection.exec_driver_sql("PRAGMA foreign_keys=OFF")
        connection.exec_driver_sql("BEGIN IMMEDIATE")
        yield connection
        connection.commit()


def migrate_tables(database: Database) -> None:
    with migrating(database) as connection:
        if not _is_current(connection):
            command.upgrade(alembic_config(connection), "head")


def migrate(context: Context) -> None:
    """Safe to repeat, and to run from several processes at once."""
    migrate_tables(context.database)
    if context.database.embedded:
        # Elsewhere, a key made here might not be the one that the services get.
        create_keys(context.settings)
    seal_stored_secrets(context)
    DBOS.migrate(context.database.url.render_as_string(hide_password=False))
    context.queues.register(JOBS.values())
    context.store.prepare()


def require_migrated(database: Database) -> None:
    with database.read() as connection:
        if not _is_current(connection):
            raise SettingsError("The database is behind this release. Run `voxscreen migrate` first.")
