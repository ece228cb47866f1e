"""Whether the voice at the latest visit differs from the patient's own earlier levels."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from statistics import median
from typing import Literal, NamedTuple

from voxscreen.clinic.assessments import Worsening
from voxscreen.clinic.trends import variation
from voxscreen.clinic.trends.measures import VOWEL_PROBABILITY, is_probability, rescaling_in
from voxscreen.clinic.trends.points import Conditions, Difference, Point, Visit, differences

LEVEL_VISITS = 3
# Which way is worse. A change of F0 is reported, but is neither better nor worse in itself.
WORSE = {"probability": 1, "cpps_db": -1, "f0_hz": 0}

Change = Literal["worsened", "improved", "stable"]
Against = Literal["baseline", "recent", "best"]
_MOST_TELLING: tuple[Change, ...] = ("worsened", "improved", "stable")


class Baseline(NamedTuple):
    """A milestone that sets it. `start` is the end of the milestone's day."""

    milestone_id: str
    start: datetime
    side: Literal["before", "after"]
    awaited: bool = False
    """It is to be the visits after, and there has been none yet."""


class Reading(NamedTuple):
    """One visit's value: the median of its tries."""

    value: float
    tries: Sequence[Point]


@dataclass(frozen=True)
class Level:
    against: Against
    value: float
    points: Sequence[Point]
    limit: float
    """The most that ordinary variation takes a visit from this level, in the latest one's direction."""
    change: Change


@dataclass(frozen=True)
class Comparison:
    measure: str
    latest: Reading
    levels: Sequence[Level]
    own_spread: bool
    further: bool
    """Whether it is worse than the visit just before, too."""

    @property
    def telling(self) -> Level:
        return min(self.levels, key=lambda level: _MOST_TELLING.index(level.change))


@dataclass(frozen=True)
class Judgement:
    comparisons: Sequence[Comparison] = ()
    """Of like with like."""
    across: Comparison | None = None
    """A worsening seen only across a change in how the voice was recorded."""
    differences: Sequence[Difference] = ()
    """That change; or, if nothing could be compared, what differs from the visit before."""

    @property
    def change(self) -> Change | None:
        found = [each.telling.change for each in self.comparisons if WORSE[each.measure]]
        return None if self.across else min(found, key=_MOST_TELLING.index, default=None)

    @property
    def worsening(self) -> Worsening | None:
        return "possible" if self.across else "measured" if self.change == "worsened" else None

    @property
    def further(self) -> bool:
        return any(each.further for each in (*self.comparisons, self.across) if each)


def _value(point: Point, measure: str) -> float | None:
    """A probability is judged as the fitted model gave it, since the spreads were measured on that scale."""
    value = point.value(measure)
    # A minor's score decides nothing.
    if value is None or (point.minor and is_probability(measure)):
        return None
    slope, offset = rescaling_in(point.report, measure)
    return variation.rescaled(value, 1 / slope, -offset / slope)


def _readings(visits: Iterable[Visit], measure: str, like: Conditions | None = None) -> list[Reading]:
    readings = []
    for visit in visits:
        values = {
            point: value
            for point in visit
            if (value := _value(point, measure)) is not None and like in (None, point.conditions(measure))
        }
        if values:
            readings.append(Reading(median(values.values()), list(values)))
    return readings


def _runs(
    earlier: Sequence[Reading], baseline: Baseline | None, worse: int
) -> dict[Against, Sequence[Reading]]:
    """The visits that make each level."""
    first = earlier[:LEVEL_VISITS]
    if baseline and baseline.awaited:
        return {"recent": earlier[-LEVEL_VISITS:]}
    if baseline:
        before = [each for each in earlier if each.tries[0].recorded_at < baseline.start]
        after = earlier[len(before) :]
        kept = before[-LEVEL_VISITS:] if baseline.side == "before" else []
        first, earlier = kept or after[:LEVEL_VISITS], [*kept, *after]
    runs: dict[Against, Sequence[Reading]] = {"baseline": first, "recent": earlier[-LEVEL_VISITS:]}
    # A slow relapse drags the recent level along, and may end no worse than the baseline.
    steady = [earlier[end - LEVEL_VISITS : end] for end in range(LEVEL_VISITS, len(earlier))]
    if steady and worse:
        runs["best"] = min(reversed(steady), key=lambda run: worse * median(each.value for each in run))
    return runs


def _compare(
    measure: str,
    latest: Reading,
    earlier: Sequence[Reading],
    baseline: Baseline | None,
    *,
    alike: bool = True,
) -> Comparison | None:
    kind = "probability" if is_probability(measure) else measure
    own = variation.own_spread(kind, [each.value for each in earlier]) if alike else None
    spread = (own or variation.USUAL_SPREAD[kind]) * (1 if alike else variation.UNLIKE)

    def shown(value: float) -> float:
        return variation.rescaled(value, *rescaling_in(latest.tries[-1].report, measure))

    def level_of(against: Against, run: Sequence[Reading], reading: Reading) -> Level:
        value = median(each.value for each in run)
        middle, limit = variation.scaled(kind, value), variation.limit_of(spread, len(run))
        beyond = WORSE[kind] * (variation.scaled(kind, reading.value) - middle) / limit
        edge = variation.unscaled(kind, middle + (limit if reading.value >= value else -limit))
        change: Change = "worsened" if beyond > 1 else "improved" if beyond < -1 else "stable"
        points = [point for each in run for point in each.tries]
        return Level(against, shown(value), points, abs(shown(edge) - shown(value)), change)

    levels: list[Level] = []
    for against, run in _runs(earlier, baseline, WORSE[kind]).items():
        if not run or (level := level_of(against, run, latest)).points in (each.points for each in levels):
            continue
        # The best of many runs is partly luck, so it takes two visits in a row to be worse than it.
        if against != "best" or level.change == level_of(against, run, earlier[-1]).change == "worsened":
            levels.append(level)
    if not levels:
        return None
    further = level_of("recent", earlier[-1:], latest).change == "worsened"
    return Comparison(measure, latest._replace(value=shown(latest.value)), levels, own is not None, further)


def _like_with_like(visits: Sequence[Visit], measure: str, baseline: Baseline | None) -> Comparison | None:
    """If the latest visit's tries were made in several ways, the most telling way speaks for it."""
    ways: list[Conditions] = []
    for point in reversed(visits[-1]):
        if _value(point, measure) is not None and (way := point.conditions(measure)) not in ways:
            ways.append(way)
    compared = (
        _compare(
            measure, _readings(visits[-1:], measure, way)[0], _readings(visits[:-1], measure, way), baseline
        )
        for way in ways
    )
    return min(
        filter(None, compared), key=lambda each: _MOST_TELLING.index(each.telling.change), default=None
    )


def _differences(measure: str, points: Iterable[Point], latest: Point) -> list[Difference]:
    return differences((point.conditions(measure), latest.conditions(measure)) for point in points)


def _across(visits: Sequence[Visit], baseline: Baseline | None) -> tuple[Comparison | None, list[Difference]]:
    """A relapse must not hide behind a new phone. Of the measures, a phone moves the probability least."""
    for measure in (VOWEL_PROBABILITY, "probability"):
        latest, earlier = _readings(visits[-1:], measure), _readings(visits[:-1], measure)
        if latest and (found := _compare(measure, latest[0], earlier, baseline, alike=False)):
            for level in found.levels:
                unlike = _differences("probability", level.points, latest[0].tries[-1])
                if unlike and level.change == "worsened":
                    return replace(found, levels=[level]), unlike
            break
    return None, []


def judge(visits: Sequence[Visit], baseline: Baseline | None = None) -> Judgement:
    """`visits` are oldest first."""
    if len(visits) < 2:
        return Judgement()
    if baseline and baseline.side == "after" and visits[-2][0].recorded_at < baseline.start:
        baseline = baseline._replace(awaited=True)
    judgement = Judgement([found for name in WORSE if (found := _like_with_like(visits, name, baseline))])
    if judgement.change == "worsened":
        return judgement
    across, unlike = _across(visits, baseline)
    if judgement.change is None and not across:
        unlike = _differences("probability", visits[-2], visits[-1][-1])
    return Judgement(judgement.comparisons, across, unlike)
