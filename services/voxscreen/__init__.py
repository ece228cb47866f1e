"""Voice screening from a sustained "ah", read speech and an electroglottograph (EGG)."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from voxscreen.errors import VoxscreenError

if TYPE_CHECKING:
    from voxscreen.results.report import Report
    from voxscreen.screening.analysis import analyze
    from voxscreen.screening.model import load_model
    from voxscreen.training.batch.library import analyze_many
    from voxscreen.training.batch.table import table_rows, write_csv
    from voxscreen.training.library import evaluate, recalibrate, train
    from voxscreen.training.manifests.dialect import Dialect
    from voxscreen.training.saving import save_model

__all__ = [
    "Dialect",
    "Report",
    "VoxscreenError",
    "analyze",
    "analyze_many",
    "evaluate",
    "load_model",
    "recalibrate",
    "save_model",
    "table_rows",
    "train",
    "write_csv",
]

# Loaded on first use, so that `voxscreen --help` and the gateway import no numeric library.
_HOMES = {
    "Report": "results.report",
    "analyze": "screening.analysis",
    "load_model": "screening.model",
    "analyze_many": "training.batch.library",
    **dict.fromkeys(("table_rows", "write_csv"), "training.batch.table"),
    **dict.fromkeys(("evaluate", "recalibrate", "train"), "training.library"),
    "Dialect": "training.manifests.dialect",
    "save_model": "training.saving",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
