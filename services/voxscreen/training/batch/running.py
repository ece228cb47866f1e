"""Screens many recordings, on all cores."""

import os
import warnings
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from voxscreen.acoustics.audio.framing import Samples
from voxscreen.errors import VoxscreenError
from voxscreen.results.readings import Position, readings
from voxscreen.results.report import ModelFacts, Report
from voxscreen.screening.analysis import Features, decide, extract_sitting, score_sitting
from voxscreen.screening.model import Model
from voxscreen.training.manifests.entries import Recording

# A worker takes about as long to start as this many vowels take to screen.
_FEWEST_FOR_WORKERS = 100
_VOWELS_TO_A_READING = 10


@dataclass(frozen=True)
class Screened:
    """One recording's report, or why it has none."""

    source: Recording
    report: Report | None
    error: str | None
    facts: ModelFacts = field(repr=False)
    descriptors: Mapping[str, Samples] = field(default_factory=dict, repr=False)
    """If asked for: each block that a model can read, by channel and name."""

    @property
    def recording(self) -> str:
        return self.source.recording

    @property
    def outside_range(self) -> dict[str, Position]:
        """The measures that are low or high for the speaker's sex, by their columns in the table."""
        found = readings(self.report, self.facts, self.source.sex or "any", self.source.age)
        return {
            f"{reading.measure.channel}_{reading.measure.name}": reading.position
            for reading in found
            if reading.position and reading.position != "normal"
        }


def screen_each(
    recordings: Sequence[Recording], model: Model, *, descriptors: bool = False
) -> Iterator[Screened]:
    """In the order given."""
    for recording, features in zip(recordings, extract_each(recordings), strict=True):
        if isinstance(features, str):
            yield Screened(recording, None, features, model.facts)
        else:
            report = decide(model, score_sitting(model, features), recording.age)
            yield Screened(
                recording, report, None, model.facts, _descriptors(features) if descriptors else {}
            )


def extract_each(recordings: Sequence[Recording]) -> Iterator[Features | str]:
    """Each one's features, or why it cannot be read. Scoring them costs little, so it needs no worker."""
    if sum(_VOWELS_TO_A_READING if each.speech else 1 for each in recordings) < _FEWEST_FOR_WORKERS:
        return map(_features_or_cause, recordings)
    from joblib import Parallel, delayed

    # A reader that stops early, such as `head`, has done nothing wrong.
    warnings.filterwarnings("ignore", r"\d+ tasks ", UserWarning, "joblib")
    results: Iterator[Features | str] = Parallel(n_jobs=-1, return_as="generator")(
        map(delayed(_features_or_cause), recordings)
    )
    return results


def _features_or_cause(recording: Recording) -> Features | str:
    if recording.voice and os.path.isdir(recording.voice):  # noqa: PTH112
        return f"{recording.voice} is a folder that holds no audio to screen."
    try:
        return extract_sitting(recording.voice, recording.egg, recording.speech, recording.phonation)
    except VoxscreenError as error:
        return str(error)


def _descriptors(sitting: Features) -> dict[str, Samples]:
    """The co-occurrence features come for each window, and a table has room for their mean."""
    return {
        f"{channel}.{name.removeprefix(f'{channel}.')}": block.mean(axis=0) if block.ndim > 1 else block
        for channel, features in sitting.items()
        for name, block in features.arrays.items()
    }
