"""Screens many recordings, on all cores."""

import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path

from voxscreen.errors import VoxscreenError
from voxscreen.results.report import Report
from voxscreen.screening.analysis import analyze
from voxscreen.screening.model import load_model
from voxscreen.training.manifests.entries import Recording

# A worker takes about as long to start as this many recordings take to screen.
_FEWEST_FOR_WORKERS = 100


def analyze_each(recordings: Sequence[Recording], model_path: Path | None) -> Iterator[Report | str]:
    """In the order given: each recording's report, or why there is none."""
    if len(recordings) < _FEWEST_FOR_WORKERS:
        return (_report_or_cause(recording, model_path) for recording in recordings)
    from joblib import Parallel, delayed

    # A reader that stops early, such as `head`, has done nothing wrong.
    warnings.filterwarnings("ignore", r"\d+ tasks ", UserWarning, "joblib")
    jobs = (delayed(_report_or_cause)(recording, model_path) for recording in recordings)
    results: Iterator[Report | str] = Parallel(n_jobs=-1, return_as="generator")(jobs)
    return results


def _report_or_cause(recording: Recording, model_path: Path | None) -> Report | str:
    try:
        return analyze(
            recording.voice,
            recording.egg,
            speech=recording.speech,
            phonation=recording.phonation,
            age_years=recording.age,
            model=load_model(model_path),
        )
    except VoxscreenError as error:
        return str(error)
