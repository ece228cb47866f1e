"""Voice screening from a sustained "ah", with or without an electroglottograph (EGG)."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from voxscreen.errors import VoxscreenError

if TYPE_CHECKING:
    from voxscreen.results.report import Report
    from voxscreen.screening.analysis import analyze

__all__ = ["Report", "VoxscreenError", "analyze"]

# Loaded on first use, so that `voxscreen --help` and the gateway import no numeric library.
_HOMES = {"Report": "voxscreen.results.report", "analyze": "voxscreen.screening.analysis"}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
