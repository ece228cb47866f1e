"""Gives each service an account of its own on PostgreSQL and on MinIO, with its privileges and no others."""

from collections.abc import Iterator
from typing import Any
from urllib.parse import urlsplit

import sqlalchemy as sa
from minio import MinioAdmin
from minio.credentials.providers import StaticProvider
from minio.error import MinioAdminException
from psycopg import Connection, sql
from urllib3.exceptions import HTTPError

from voxscreen.clinic import privileges
from voxscreen.clinic.migrations import migrating
from voxscreen.errors import SettingsError
from voxscreen.runtime.context import Context
from voxscreen.runtime.settings import Settings

_VERBS = {"S": "SELECT", "I": "INSERT", "U": "UPDATE", "D": "DELETE"}


def _rights(letters: str, table: str = "", columns: tuple[str, ...] = ()) -> Iterator[str]:
    yield from (_VERBS[letter] for letter in letters if letter in _VERBS)
    if "s" in letters:
        shared = (f'"{name}"' for name in columns if name not in privileges.PRIVATE[table])
        yield f"SELECT ({', '.join(shared)})"
    if "L" in letters:
        # PostgreSQL lets only those lock a row who may update some column of it.
        yield f"UPDATE ({'created_at' if 'created_at' in columns else 'expires_at'})"


def _grants(inspector: sa.Inspector, place: int, role: str) -> Iterator[str]:
    schema = f'"{inspector.default_schema_name}"'
    for kind in ("TABLES", "SEQUENCES"):
        yield f"REVOKE ALL ON ALL {kind} IN SCHEMA {schema}, dbos FROM {role}"
    yield f"GRANT USAGE ON SCHEMA {schema}, dbos TO {role}"
    yield f"GRANT USAGE ON ALL SEQUENCES IN SCHEMA {schema}, dbos TO {role}"
    yield f"GRANT {', '.join(_rights(privileges.QUEUES[place]))} ON ALL TABLES IN SCHEMA dbos TO {role}"
    for table, letters in privileges.TABLES.items():
        columns = tuple(column["name"] for column in inspector.get_columns(table))
        if rights := ", ".join(_rights(letters[place], table, columns)):
            yield f'GRANT {rights} ON "{table}" TO {role}'


def create_roles(context: Context) -> None:
    """In one transaction, so running services lose nothing for a moment. CREATEROLE is enough to do it."""
    if context.database.embedded or (owners := context.settings.database_password) is None:
        raise SettingsError("Roles need PostgreSQL, and its owner's password in VOXSCREEN_DATABASE_PASSWORD.")
    with migrating(context.database) as connection:
        driver = connection.connection.driver_connection
        assert isinstance(driver, Connection)
        existing = set(connection.exec_driver_sql("SELECT rolname FROM pg_roles").scalars())
        inspector = sa.inspect(connection)
        for place, service in enumerate(privileges.SERVICES):
            role = privileges.role(service)
            # Hashed here, so that no log of statements can hold it.
            hashed = driver.pgconn.encrypt_password(
                privileges.password(owners, service).encode(), role.encode(), b"scram-sha-256"
            )
            verb = "ALTER" if role in existing else "CREATE"
            connection.exec_driver_sql(
                f"{verb} ROLE {role} LOGIN PASSWORD {sql.Literal(hashed.decode()).as_string(driver)}"
            )
            connection.exec_driver_sql(";".join(_grants(inspector, place, role)))


def store_policy(service: str, bucket: str) -> dict[str, Any]:
    arn = f"arn:aws:s3:::{bucket}"
    allowed = {arn: privileges.BUCKET[service], f"{arn}/recordings/*": privileges.OBJECTS[service]}
    statements = [{"Effect": "Allow", "Action": actions, "Resource": [on]} for on, actions in allowed.items()]
    return {"Version": "2012-10-17", "Statement": statements}


def create_store_accounts(settings: Settings) -> None:
    if not (
        settings.s3_endpoint_url and settings.s3_bucket and settings.s3_access_key and settings.s3_secret_key
    ):
        raise SettingsError("Store accounts need MinIO's address and its root's keys.")
    address, root = urlsplit(settings.s3_endpoint_url), settings.s3_secret_key
    admin = MinioAdmin(
        endpoint=address.netloc,
        credentials=StaticProvider(settings.s3_access_key, root.get_secret_value()),
        secure=address.scheme == "https",
    )
    try:
        for service in privileges.OBJECTS:
            admin.policy_add(service, policy=store_policy(service, settings.s3_bucket))
            admin.user_add(service, privileges.password(root, service))
            admin.policy_set(service, user=service)
    except (MinioAdminException, HTTPError) as error:
        raise SettingsError(
            f"The object store made no accounts for the services: {error}. If it is not MinIO, "
            "make them yourself, and leave --store-accounts out."
        ) from None
