"""Screens labelled recordings as `analyze` does, and keeps what each channel scored."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

from voxscreen.acoustics.audio.framing import Values
from voxscreen.results.measures import Channel
from voxscreen.results.report import Report
from voxscreen.screening.analysis import Results, decide, score_sitting
from voxscreen.screening.model import Model
from voxscreen.training import familiarity
from voxscreen.training.batch.running import extract_each
from voxscreen.training.evaluation.cases import Case, Cases
from voxscreen.training.manifests.entries import Entry
from voxscreen.training.progress import Advance

Channels = tuple[Channel, ...]

_SCORED: Channels = ("voice", "speech", "egg")
COMBINATIONS: Sequence[Channels] = [each for size in (1, 2, 3) for each in combinations(_SCORED, size)]
_UNSCORED = ("no_encoder", "no_speech_model", "no_egg_model")


@dataclass(frozen=True)
class Heard:
    """One recording, by one model."""

    entry: Entry
    results: Results
    """Empty if it cannot be read."""
    error: str | None
    fingerprints: Values
    fitted_on: bool
    recalibrated_on: bool

    def report(self, model: Model, channels: Collection[Channel] | None = None) -> Report:
        """Of just `channels`, if given. A file that cannot be read has to be made again, as a retake does."""
        wanted = {c: result for c, result in self.results.items() if channels is None or c in channels}
        return decide(model, wanted, self.entry.age)


def hear(entries: Sequence[Entry], models: Sequence[Model], advance: Advance) -> list[list[Heard]]:
    """For each model, every entry. The features are extracted once."""
    heard: list[list[Heard]] = [[] for _ in models]
    for done, (entry, found) in enumerate(zip(entries, extract_each(entries), strict=True), start=1):
        features, error = ({}, found) if isinstance(found, str) else (found, None)
        fingerprints = familiarity.fingerprints(features.values())
        for model, own in zip(models, heard, strict=True):
            seen = (
                familiarity.was_fitted_on(model, features),
                familiarity.was_recalibrated_on(model, features),
            )
            own.append(Heard(entry, score_sitting(model, features), error, fingerprints, *seen))
        advance("Screening", done, len(entries))
    return heard


def as_cases(heard: Sequence[Heard], model: Model, channels: Channels | None = None) -> Cases:
    """With `channels`, those that have them all."""
    having = (each for each in heard if set(channels or ()) <= each.results.keys())
    return Cases([Case(each.entry, each.report(model, channels), {}) for each in having])


def unscored(heard: Sequence[Heard]) -> Iterator[str]:
    """Why a model left usable recordings out of its decisions."""
    problems = (problem for each in heard for result in each.results.values() for problem in result.problems)
    for problem, count in Counter(p for p in problems if p.code in _UNSCORED).items():
        yield f"In {count} recordings: {problem.message}"


def named(channels: Channels) -> str:
    return " + ".join(channels)
