"""An assessment as a trend sees it: its values, how it was recorded, and the visit that it is part of."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, Literal, get_args

from voxscreen.clinic.trends.measures import FOLLOWED, value_in
from voxscreen.clinic.trends.recorders import Setup
from voxscreen.results.measures import CHANNELS, PARTNERS, Channel

VISIT_GAP = timedelta(hours=6)

LeftOut = Literal["date_uncertain", "not_scored", "sent_back", "egg_only"]
Difference = Literal["device", "recorder", "bandwidth", "compression", "channels", "model"]
Conditions = dict[tuple[Difference, str], object]
"""All that can move a value with no change in the voice. Two values are alike if theirs are equal."""

_PROBLEMS: dict[Difference, str] = {"bandwidth": "narrow_band", "compression": "voice_note"}


@dataclass(frozen=True)
class Source:
    """What made one recording."""

    device: str
    setup: Setup


@dataclass(frozen=True, eq=False)
class Point:
    id: str
    recorded_at: datetime
    report: Mapping[str, Any]
    """As it is stored, and empty if there is none yet. Building a `Report` would slow every decision."""
    sources: Mapping[Channel, Source]
    date_uncertain: bool = False
    sent_back: bool = False
    minor: bool = False

    @property
    def scored(self) -> tuple[Channel, ...]:
        scores = self.report.get("scores", {})
        return tuple(channel for channel in CHANNELS if scores.get(channel))

    @property
    def left_out(self) -> LeftOut | None:
        if self.date_uncertain:
            return "date_uncertain"
        if self.sent_back:
            return "sent_back"
        # The EGG's model rests on too few speakers to tell a change by itself.
        if self.scored == ("egg",):
            return "egg_only"
        return None if self.scored else "not_scored"

    def value(self, measure: str) -> float | None:
        return value_in(self.report, measure)

    def conditions(self, measure: str) -> Conditions:
        basis, _, of_score = FOLLOWED[measure].basis.partition(".")
        channels: Iterable[Any] = {"result": self.scored, "indices": PARTNERS}.get(basis, (basis,))
        found: Conditions = {}
        if basis == "result":
            found["channels", ""] = self.scored
        if basis == "result" or of_score:
            found["model", ""] = self.report["model_version"]
        problems = {(problem["channel"], problem["code"]) for problem in self.report["problems"]}
        for channel in channels:
            for difference, code in _PROBLEMS.items():
                found[difference, channel] = (channel, code) in problems
            if source := self.sources.get(channel):
                found["device", channel] = source.device
                found["recorder", channel] = sorted(source.setup.items())
        return found


Visit = Sequence[Point]


def differences(pairs: Iterable[tuple[Conditions, Conditions]]) -> list[Difference]:
    found = {key[0] for one, other in pairs for key in one.keys() & other.keys() if one[key] != other[key]}
    # Another device is another recorder, which goes without saying.
    if "device" in found:
        found.discard("recorder")
    return [difference for difference in get_args(Difference) if difference in found]


def visits_of(points: Iterable[Point]) -> list[Visit]:
    """The points that count, oldest first, with each try in the visit of the one just before it."""
    visits: list[list[Point]] = []
    for point in points:
        if point.left_out:
            continue
        if not visits or point.recorded_at - visits[-1][-1].recorded_at >= VISIT_GAP:
            visits.append([])
        visits[-1].append(point)
    return list(visits)
