"""The `voxscreen` command. Subcommands import their heavy libraries only when they run."""

import atexit
import gc
import io
import os
import sys
from importlib import import_module
from typing import Annotated

import typer

from voxscreen.errors import VoxscreenError

# Each one's module, which holds a function of its name or else a group called `app`.
_HOMES = {
    "analyze": "offline.analyze",
    "train": "offline.train",
    "evaluate": "offline.evaluate",
    "recalibrate": "offline.recalibrate",
    "fetch-encoder": "offline.encoder",
    "demo": "demo",
    **dict.fromkeys(("serve", "service", "migrate"), "serve"),
    **dict.fromkeys(("backup", "restore"), "operator.backup"),
    "device": "device",
    **{name: f"operator.{name}" for name in ("users", "clients", "jobs", "secrets")},
}
_WITHOUT_DEPLOYMENT = ("analyze", "train", "evaluate", "recalibrate", "device")


def app(only: str = "") -> typer.Typer:
    """With every subcommand, unless `only` names one. That spares loading the others."""
    built = typer.Typer(
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        callback=_options,
        help='Screens "ah" and read speech for voice disorders. A screening aid, not a diagnosis.',
    )
    for name in [only] if only in _HOMES else _HOMES:
        module = import_module(f"voxscreen.cli.{_HOMES[name]}")
        if hasattr(module, "app"):
            built.add_typer(module.app, name=name)
        else:
            built.command()(getattr(module, name.replace("-", "_")))
    return built


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        typer.echo(f"voxscreen {version('voxscreen')}")
        raise typer.Exit


def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    pass


def _spare_needless_work() -> None:
    # The matrices are too small to share out, and starting the threads takes longer than screening does.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Looking for plugins reads a file of every installed package.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "1")
    # Or glibc hands a worker's arrays back to the system after each vowel, which costs a tenth of its time.
    os.environ.setdefault("MALLOC_MMAP_THRESHOLD_", str(32 << 20))
    os.environ.setdefault("MALLOC_TRIM_THRESHOLD_", str(64 << 20))
    # These commands close what they open, so nothing needs Python's last searches for garbage.
    atexit.register(gc.freeze)


def main() -> None:
    # Imports leave no garbage, and looking for it takes a quarter of their time.
    gc.set_threshold(100_000)
    name = "".join(sys.argv[1:2])
    if name in _WITHOUT_DEPLOYMENT:
        _spare_needless_work()
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A name that the terminal has no letters for must not end a long run.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app(name)()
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
