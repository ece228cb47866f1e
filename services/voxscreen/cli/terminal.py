"""What every command needs of the terminal."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from voxscreen.training.progress import Advance


def printable(text: str) -> str:
    """Shows control characters as escapes, so that a file's name cannot redraw the screen."""
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def remark(text: str) -> None:
    print(printable(text), file=sys.stderr)


@contextmanager
def progress_bars() -> Iterator[Advance]:
    """One bar for each stage, on standard error."""
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TaskID, TextColumn, TimeRemainingColumn

    columns = (
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        MofNCompleteColumn(),
        TimeRemainingColumn(elapsed_when_finished=True),
    )
    console = Console(stderr=True, soft_wrap=True)
    # Lines for the same screen go above the bar; lines for a pipe must stay in the pipe.
    with Progress(*columns, console=console, redirect_stdout=sys.stdout.isatty()) as progress:
        stages: dict[str, TaskID] = {}

        def advance(stage: str, done: int, total: int) -> None:
            if stage not in stages:
                stages[stage] = progress.add_task(stage)
            progress.update(stages[stage], completed=done, total=total)

        yield advance
