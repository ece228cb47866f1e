"""`voxscreen demo`: a small synthetic clinic to look around in."""

import signal
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer


def demo(
    port: Annotated[int, typer.Option(min=1, max=65535)] = 8000,
    data_dir: Annotated[
        Path, typer.Option(help="A new or empty folder, or one that an earlier demo made.")
    ] = Path(".demo"),
) -> None:
    """Fill a small clinic with synthetic recordings, and serve it until interrupted."""
    from voxscreen.demo.run import run_demo

    # However the demo is told to end, it stops its server first.
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        run_demo(data_dir, port)
