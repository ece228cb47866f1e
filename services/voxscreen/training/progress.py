"""How long work tells of its progress, and of what it leaves out."""

import warnings
from collections.abc import Callable

Advance = Callable[[str, int, int], None]
"""Takes the name of a stage, how many of its steps are done, and how many it has."""
Remark = Callable[[str], None]


def silently(stage: str, done: int, total: int) -> None:
    pass


def warn(remark: str) -> None:
    """A program's way to hear a remark. The commands print theirs."""
    warnings.warn(remark, stacklevel=3)
