"""The `voxscreen` command. Subcommands import their heavy libraries only when they run."""

import gc
import io
import sys
from typing import Annotated

import typer

from voxscreen.cli import demo, device, serve
from voxscreen.cli.offline import analyze, encoder, evaluate, recalibrate, train
from voxscreen.cli.operator import backup, clients, jobs, secrets, users
from voxscreen.errors import VoxscreenError

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    help='Screens "ah" and read speech for voice disorders. A screening aid, not a diagnosis.',
)
for command in (
    analyze.analyze,
    train.train,
    evaluate.evaluate,
    recalibrate.recalibrate,
    encoder.fetch_encoder,
    demo.demo,
    serve.serve,
    serve.service,
    serve.migrate,
    backup.backup,
    backup.restore,
):
    app.command()(command)
app.add_typer(device.app, name="device")
app.add_typer(users.app, name="users")
app.add_typer(clients.app, name="clients")
app.add_typer(jobs.app, name="jobs")
app.add_typer(secrets.app, name="secrets")


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        typer.echo(f"voxscreen {version('voxscreen')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    pass


def main() -> None:
    # Imports leave no garbage, and looking for it takes a quarter of their time.
    gc.set_threshold(100_000)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A name that the terminal has no letters for must not end a long run.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app()
    except VoxscreenError as error:
        raise SystemExit(f"voxscreen: {error}") from None
    except ModuleNotFoundError as error:
        raise SystemExit(
            f"voxscreen: this needs {error.name}. The services' image leaves out what only training uses: "
            "run it where `pip install .` has installed everything."
        ) from None
    except Exception as error:
        from voxscreen.runtime.outages import describe, is_outage

        if not is_outage(error):
            raise
        raise SystemExit(f"voxscreen: {describe(error)}") from None
