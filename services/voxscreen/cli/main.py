"""The `voxscreen` command. Subcommands import their heavy libraries only when they run."""

from importlib import import_module
from importlib.util import find_spec

import typer

from voxscreen.cli import jobs, secrets, serve, users
from voxscreen.errors import VoxscreenError

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    help='Screens a sustained "ah" for voice disorders. A screening aid, not a diagnosis.',
)
for module, name in [(n, n) for n in ("analyze", "train", "evaluate", "demo", "backup")] + [
    ("backup", "restore")
]:
    if find_spec(f"voxscreen.cli.{module}"):
        app.command()(getattr(import_module(f"voxscreen.cli.{module}"), name))
if find_spec("voxscreen.cli.device"):
    app.add_typer(import_module("voxscreen.cli.device").app, name="device")
for command in (serve.serve, serve.service, serve.migrate):
    app.command()(command)
app.add_typer(users.app, name="users")
app.add_typer(jobs.app, name="jobs")
app.add_typer(secrets.app, name="secrets")


def main() -> None:
    try:
        app()
    except VoxscreenError as error:
        raise SystemExit(f"voxscreen: {error}") from None
    except Exception as error:
        from voxscreen.runtime.outages import describe, is_outage

        if not is_outage(error):
            raise
        raise SystemExit(f"voxscreen: {describe(error)}") from None
