"""Each service tries, with just what its container has, what it must not be able to do."""

import subprocess
from pathlib import Path

import boto3
import pytest
import sqlalchemy as sa
from botocore.exceptions import ClientError

from tests.support import sounds
from tests.support.compose_file import SERVICES
from tests.support.compose_postgres import lone_postgres
from tests.support.privileges import missing
from voxscreen.clinic import privileges, tables
from voxscreen.clinic.migrations import migrate
from voxscreen.clinic.migrations.accounts import create_roles
from voxscreen.runtime.context import Context
from voxscreen.runtime.jobs import tables as job_tables  # noqa: F401
from voxscreen.runtime.outages import describe
from voxscreen.runtime.settings import Settings
from voxscreen.runtime.storage.columns import metadata

# Written out, not derived from the table of privileges, so that widening that one fails here.
FORBIDDEN = {
    "SELECT password_hash FROM users": set(SERVICES) - {"gateway"},
    "SELECT totp_secret FROM users": set(SERVICES) - {"gateway"},
    "UPDATE users SET role = 'admin' WHERE false": set(SERVICES) - {"gateway"},
    "INSERT INTO logins SELECT 'a', 'b', now() WHERE false": set(SERVICES) - {"gateway"},
    "SELECT secret_digest FROM devices": set(SERVICES) - {"gateway"},
    "SELECT secret FROM webhooks": {"data-manager", "signal-worker", "ml-worker"},
    "SELECT name FROM patients": {"signal-worker", "ml-worker", "notifier"},
    "SELECT birth_date FROM patients": {"signal-worker", "ml-worker", "notifier"},
    "DELETE FROM patients WHERE false": set(SERVICES) - {"data-manager"},
    "SELECT message FROM reviews": set(SERVICES) - {"data-manager"},
    "SELECT report FROM revisions": set(SERVICES) - {"data-manager", "ml-worker"},
    "SELECT object_key FROM recordings": {"gateway", "notifier"},
    "SELECT action FROM audit": set(SERVICES) - {"data-manager"},
    "DELETE FROM audit WHERE false": SERVICES,
    "TRUNCATE audit": SERVICES,
    "ALTER TABLE audit DISABLE TRIGGER ALL": SERVICES,
    "CREATE TABLE extra (id int)": SERVICES,
    "CREATE ROLE extra": SERVICES,
    "SET ROLE voxscreen": SERVICES,
    "SELECT rolpassword FROM pg_authid": SERVICES,
}


def secret(deployment, service, name):
    return (Path(deployment.container(service)[1]["VOXSCREEN_SECRETS_DIR"]) / name).read_text()


def engine(deployment, service):
    env = deployment.container(service)[1]
    url = deployment.engine().url.set(
        username=env["VOXSCREEN_DATABASE_USER"],
        password=secret(deployment, service, "voxscreen_database_password"),
    )
    return sa.create_engine(url, poolclass=sa.NullPool)


def refusal(connection, statement):
    try:
        connection.exec_driver_sql(statement)
    except sa.exc.ProgrammingError as error:
        assert error.orig.sqlstate == "42501", error
        return describe(error)
    finally:
        connection.rollback()


def test_every_table_and_private_column_is_listed():
    assert set(privileges.TABLES) == {*metadata.tables, "alembic_version"}
    for name, columns in privileges.PRIVATE.items():
        assert columns <= set(metadata.tables[name].c.keys())


def test_a_missing_grant_is_noticed_without_postgresql():
    def lacks(service, statement):
        return missing(service, statement.compile())

    assert lacks("data-manager", sa.select(tables.users.alias())) == {"data-manager needs S on users"}
    assert lacks("data-manager", sa.select(tables.users.c.name).with_for_update()) == set()
    assert lacks("notifier", sa.select(tables.users.c.id).with_for_update()) == {"notifier needs L on users"}
    assert lacks("ml-worker", sa.delete(tables.patients)) == {"ml-worker needs D on patients"}


@pytest.mark.slow
@pytest.mark.parametrize("service", SERVICES)
def test_the_database_denies_the_rest(composed, service):
    with engine(composed.deployment, service).connect() as connection:
        refusals = {statement: refusal(connection, statement) for statement in FORBIDDEN}
    assert {statement for statement, cause in refusals.items() if cause} == {
        statement for statement, services in FORBIDDEN.items() if service in services
    }
    assert "audit" in refusals["TRUNCATE audit"] and "privileges.py" in refusals["TRUNCATE audit"]


@pytest.mark.slow
def test_no_service_holds_anothers_secret(composed):
    volume = composed.deployment.loopback.volume
    held = {
        name: {file.name: file.read_text() for file in volume(f"{name}-secrets").iterdir()}
        for name in SERVICES
    }
    database, store = "voxscreen_database_password", "voxscreen_s3_secret_key"
    assert {name: set(files) for name, files in held.items()} == {
        "gateway": {database, "token_keys", "gateway_keys", "sealing_keys"},
        "data-manager": {database, store, "gateway_keys"},
        "signal-worker": {database, store},
        "ml-worker": {database},
        "notifier": {database, "sealing_keys"},
    }
    passwords = [files[name] for files in held.values() for name in (database, store) if name in files]
    passwords += [(volume("secrets") / name).read_text() for name in (database, store)]
    assert len(set(passwords)) == len(passwords)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("service", "allowed"),
    [("signal-worker", {"read"}), ("data-manager", {"read", "write", "versions", "delete"})],
)
def test_the_store_denies_the_rest(composed, service, allowed):
    deployment, ours = composed.deployment, {"Bucket": "voxscreen", "Key": f"recordings/xx/{service}"}
    deployment.s3().put_object(**ours, Body=sounds.silence())
    s3 = boto3.client(
        "s3",
        "us-east-1",
        endpoint_url=deployment.minio_url,
        aws_access_key_id=deployment.container(service)[1]["VOXSCREEN_S3_ACCESS_KEY"],
        aws_secret_access_key=secret(deployment, service, "voxscreen_s3_secret_key"),
    )
    attempts = {
        "read": lambda: s3.get_object(**ours)["Body"].read(),
        "write": lambda: s3.put_object(**ours, Body=b""),
        "write elsewhere": lambda: s3.put_object(Bucket="voxscreen", Key="other", Body=b""),
        "delete": lambda: s3.delete_object(**ours),
        "versions": lambda: s3.delete_object(**ours, VersionId="null"),
        "new bucket": lambda: s3.create_bucket(Bucket="other"),
        "policy": lambda: s3.delete_bucket_policy(Bucket="voxscreen"),
        "encryption": lambda: s3.delete_bucket_encryption(Bucket="voxscreen"),
        "versioning": lambda: s3.put_bucket_versioning(
            Bucket="voxscreen", VersioningConfiguration={"Status": "Suspended"}
        ),
    }
    done = set()
    for name, attempt in attempts.items():
        try:
            attempt()
            done.add(name)
        except ClientError as error:
            assert error.response["Error"]["Code"] == "AccessDenied", name
    deployment.s3().delete_object(**ours)
    assert done == allowed


@pytest.mark.slow
def test_a_backup_asked_of_a_service_gives_the_command_that_works(composed):
    command, env = composed.deployment.container("data-manager", ["voxscreen", "backup", "-", "--plain"])
    done = subprocess.run(command, env=env, capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (
        1,
        "",
    ) and "run --rm -T operator voxscreen backup" in done.stderr


@pytest.mark.slow
def test_an_owner_who_is_no_superuser_makes_the_roles_and_takes_back_a_stray_grant(tmp_path, request):
    """As on RDS."""
    postgres = lone_postgres(request, tmp_path)
    with sa.create_engine(
        postgres.url, isolation_level="AUTOCOMMIT", poolclass=sa.NullPool
    ).connect() as root:
        root.exec_driver_sql("CREATE ROLE owner LOGIN CREATEROLE PASSWORD 'the-owners'")
        root.exec_driver_sql("CREATE DATABASE clinic OWNER owner")
    given = {"data_dir": tmp_path, "database_url": f"postgresql://owner@127.0.0.1:{postgres.port}/clinic"}
    context = Context(Settings(**given, database_password="the-owners"))
    request.addfinalizer(context.database.close)
    migrate(context)
    create_roles(context)
    with context.database.write() as connection:
        connection.exec_driver_sql("GRANT SELECT (password_hash) ON users TO voxscreen_notifier")
    create_roles(context)

    theirs = privileges.password(context.settings.database_password, "notifier")
    url = Settings(**given, database_user="voxscreen_notifier", database_password=theirs).database
    with sa.create_engine(url, poolclass=sa.NullPool).connect() as connection:
        assert refusal(connection, "SELECT password_hash FROM users")
        assert not refusal(connection, "SELECT email FROM users")
