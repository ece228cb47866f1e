from concurrent.futures import ThreadPoolExecutor

import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.runtime.migration import MigrationContext

from tests.support.compose_postgres import lone_postgres
from voxscreen.clinic import tables
from voxscreen.clinic.migrations import migrate_tables, require_migrated
from voxscreen.errors import SettingsError
from voxscreen.runtime.jobs import tables as job_tables  # noqa: F401
from voxscreen.runtime.settings import Settings
from voxscreen.runtime.storage.columns import metadata
from voxscreen.runtime.storage.database import Database


@pytest.fixture(scope="module", params=["sqlite", "postgresql"])
def database(request, tmp_path_factory):
    """Migrated by three starts at once."""
    folder, url = tmp_path_factory.mktemp("migrations"), None
    if request.param == "postgresql":
        postgres = lone_postgres(request, folder)
        url = postgres.url.render_as_string(hide_password=False)
    database = Database(Settings(data_dir=folder, database_url=url))
    request.addfinalizer(database.close)
    with pytest.raises(SettingsError, match="voxscreen migrate"):
        require_migrated(database)
    with ThreadPoolExecutor(3) as threads:
        list(threads.map(migrate_tables, [database] * 3))
    return database


def shape(connection):
    """What Alembic's comparison leaves out: primary keys, checks, collations and partial indexes."""
    inspector = sa.inspect(connection)
    return {
        name: (
            inspector.get_pk_constraint(name),
            sorted((check["name"], check["sqltext"]) for check in inspector.get_check_constraints(name)),
            {column["name"]: repr(column["type"]) for column in inspector.get_columns(name)},
            {
                index["name"]: {key: str(text) for key, text in index.get("dialect_options", {}).items()}
                for index in inspector.get_indexes(name)
            },
        )
        for name in metadata.tables
    }


def test_the_migrations_make_the_tables_that_the_code_expects(database):
    with database.write() as connection:
        context = MigrationContext.configure(connection, opts={"compare_server_default": True})
        assert compare_metadata(context, metadata) == []
        migrated = shape(connection)
        with connection.begin_nested() as trial:
            metadata.drop_all(connection)
            metadata.create_all(connection)
            assert migrated == shape(connection)
            trial.rollback()


@pytest.mark.parametrize("rewrite", [sa.update(tables.audit).values(action="other"), sa.delete(tables.audit)])
def test_the_audit_trail_cannot_be_rewritten(database, rewrite):
    entry = {"actor_id": "a", "actor_kind": "operator", "action": "read", "request_id": ""}
    with pytest.raises(sa.exc.IntegrityError, match="append-only"), database.write() as connection:
        connection.execute(sa.insert(tables.audit), entry)
        connection.execute(rewrite)


def test_a_newer_releases_database_is_refused(database):
    def stamp(revision):
        with database.write() as connection:
            before = connection.scalar(sa.text("SELECT version_num FROM alembic_version"))
            connection.execute(sa.text("UPDATE alembic_version SET version_num = :to"), {"to": revision})
        return before

    current = stamp("later")
    with pytest.raises(SettingsError, match="newer voxscreen"):
        migrate_tables(database)
    stamp(current)
    require_migrated(database)
