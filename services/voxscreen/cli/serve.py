"""Starting the services, in either shape."""

import fcntl
from enum import StrEnum
from importlib import import_module
from typing import Annotated

import typer

from voxscreen.cli.options import DataDir
from voxscreen.errors import SettingsError


class ServiceName(StrEnum):
    GATEWAY = "gateway"
    DATA_MANAGER = "data-manager"
    SIGNAL_WORKER = "signal-worker"
    ML_WORKER = "ml-worker"
    NOTIFIER = "notifier"


def serve(
    data_dir: DataDir = None,
    port: Annotated[int | None, typer.Option(help="Default: 8000.")] = None,
    host: Annotated[str | None, typer.Option(help="Default: 127.0.0.1, this machine only.")] = None,
) -> None:
    """Run all five services in one process, on SQLite and a folder."""
    from voxscreen.clinic import migrations
    from voxscreen.clinic.jobs import JOBS
    from voxscreen.data_manager import service as data_manager
    from voxscreen.gateway import service as gateway
    from voxscreen.ml_worker import service as ml_worker
    from voxscreen.notifier import service as notifier
    from voxscreen.runtime import process
    from voxscreen.runtime.context import Context
    from voxscreen.runtime.keys import create_keys
    from voxscreen.runtime.logs import configure_logging
    from voxscreen.runtime.settings import load_settings
    from voxscreen.runtime.storage.database import make_private_folder
    from voxscreen.signal_worker import service as signal_worker

    settings = load_settings(data_dir=data_dir, port=port, host=host)
    configure_logging(settings.log_level)
    make_private_folder(settings.data_dir)
    with (settings.data_dir / "serving.lock").open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise SettingsError(f"Another voxscreen is already serving {settings.data_dir}.") from None
        context = Context(settings)
        create_keys(settings)
        migrations.migrate(context)
        manager = data_manager.build(context)
        workers = [worker.build(context) for worker in (signal_worker, ml_worker, notifier)]
        process.run(context, [gateway.build(context, manager.app), manager, *workers], JOBS.values())


def service(name: ServiceName) -> None:
    """Run one of the five services, on PostgreSQL and S3."""
    from voxscreen.clinic.jobs import JOBS
    from voxscreen.clinic.migrations import require_migrated
    from voxscreen.clinic.privileges import KEYS
    from voxscreen.runtime import process
    from voxscreen.runtime.context import Context
    from voxscreen.runtime.keys import read_keys
    from voxscreen.runtime.logs import configure_logging
    from voxscreen.runtime.settings import load_settings

    settings = load_settings()
    if settings.database_url is None:
        raise SettingsError(
            "VOXSCREEN_DATABASE_URL: separate services need PostgreSQL; or use `voxscreen serve`"
        )
    if settings.s3_bucket is None and name in (ServiceName.DATA_MANAGER, ServiceName.SIGNAL_WORKER):
        raise SettingsError("VOXSCREEN_S3_BUCKET: separate services need a bucket to share")
    # A key that is missing must stop the start, and not the first login that needs it.
    for purpose in KEYS.get(name, ()):
        read_keys(settings, purpose)
    configure_logging(settings.log_level)
    context = Context(settings)
    require_migrated(context.database)
    process.run(
        context, [import_module(f"voxscreen.{name.name.lower()}.service").build(context)], JOBS.values()
    )


def migrate(
    data_dir: DataDir = None,
    database_roles: Annotated[
        bool, typer.Option("--database-roles", help="Give each service a PostgreSQL role of its own.")
    ] = False,
    store_accounts: Annotated[
        bool, typer.Option("--store-accounts", help="Give each service that needs one a MinIO account.")
    ] = False,
) -> None:
    """Create or upgrade the tables, the queues and the bucket. `serve` does this by itself."""
    from voxscreen.clinic import migrations
    from voxscreen.clinic.migrations import accounts
    from voxscreen.runtime.context import Context
    from voxscreen.runtime.logs import configure_logging
    from voxscreen.runtime.settings import load_settings

    settings = load_settings(data_dir=data_dir)
    configure_logging(settings.log_level)
    migrations.migrate(context := Context(settings))
    if database_roles:
        accounts.create_roles(context)
    if store_accounts:
        accounts.create_store_accounts(settings)
    typer.echo("The database and the object store are up to date.")
