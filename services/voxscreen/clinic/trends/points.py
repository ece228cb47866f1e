"""An assessment as a trend sees it: its values, how it was recorded, and the visit that it is part of."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import cached_property
from typing import Any, Literal, get_args

from voxscreen.clinic.trends.measures import FOLLOWED, value_in
from voxscreen.clinic.trends.recorders import Setup
from voxscreen.results.measures import CHANNELS, PARTNERS, Channel

VISIT_GAP = timedelta(hours=6)

LeftOut = Literal["date_uncertain", "not_scored", "sent_back", "egg_only"]
Difference = Literal["device", "recorder", "bandwidth", "compression", "doubt", "channels", "model"]
Conditions = dict[tuple[Difference, str], object]
"""All that can move a value with no change in the voice. Two values are alike if theirs are equal."""

_PROBLEMS: dict[str, Difference] = {
    "narrow_band": "bandwidth",
    "voice_note": "compression",
    "possible_talk": "doubt",
    "possible_clipping": "doubt",
}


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
    _conditions: dict[str, Conditions] = field(default_factory=dict, init=False, repr=False)

    @cached_property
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

    def measured(self, measure: str) -> tuple[float | None, bool]:
        """Its value, and whether that can be relied on. The estimates of CAPE-V are not for a child."""
        return (
            (None, False) if self.minor and measure.startswith("cape_v") else value_in(self.report, measure)
        )

    def value(self, measure: str) -> float | None:
        value, reliable = self.measured(measure)
        return value if reliable else None

    def conditions(self, measure: str) -> Conditions:
        basis = FOLLOWED[measure].basis
        if basis not in self._conditions:
            self._conditions[basis] = self._conditions_of(*basis.split("."))
        return self._conditions[basis]

    def _conditions_of(self, basis: str, score: str = "") -> Conditions:
        channels: Iterable[Any] = {"result": self.scored, "indices": PARTNERS}.get(basis, (basis,))
        found: Conditions = {(kind, channel): False for kind in _PROBLEMS.values() for channel in channels}
        for problem in self.report.get("problems", ()):
            if problem["channel"] in channels and problem["code"] in _PROBLEMS:
                found[_PROBLEMS[problem["code"]], problem["channel"]] = True
        for channel in channels:
            if source := self.sources.get(channel):
                found["device", channel] = source.device
                found["recorder", channel] = sorted(source.setup.items())
        if basis == "result":
            found["channels", ""] = self.scored
        if basis == "result" or score:
            found["model", ""] = self.report["model_version"]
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
