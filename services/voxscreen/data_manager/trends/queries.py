"""A patient's points, how their latest visit is judged, and two of their assessments side by side."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import replace

import sqlalchemy as sa
from pydantic import AwareDatetime, TypeAdapter

from voxscreen.clinic.errors import Invalid, NotFound
from voxscreen.clinic.tables import assessments, findings
from voxscreen.clinic.trends import rule
from voxscreen.clinic.trends.history import THEIRS, points_of, read_history
from voxscreen.clinic.trends.measures import FOLLOWED, difference_text, least_range, text_of
from voxscreen.clinic.trends.points import Conditions, Point, differences, visits_of
from voxscreen.data_manager.trends.milestones import milestones_of
from voxscreen.data_manager.trends.schemas import (
    Compared,
    Comparison,
    Level,
    MeasurePair,
    Side,
    SideBySide,
    Trend,
    TrendMeasure,
    TrendPoint,
)
from voxscreen.runtime.fields import Id
from voxscreen.runtime.http.paging import read_cursor, split_page
from voxscreen.runtime.storage.database import Row

MOST_POINTS = 5000

_CURSOR = TypeAdapter(tuple[AwareDatetime, Id])
_LISTED = assessments.c[
    "status", "outcome", "probability", "cpps_db", "f0_hz", "model_version", "speech_scored"
]
_SHOWN = THEIRS.add_columns(*_LISTED)
_ORDER = assessments.c["recorded_at", "id"]
_CHANGEABLE = assessments.c[
    "id",
    "recorded_at",
    "date_uncertain",
    "status",
    "revision",
    "reviewed",
    "verdict",
    "minor",
    "withdrawn_at",
]


def _digest(value: object, length: int) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()[:length]


def version_of(connection: sa.Connection, patient_id: str) -> str:
    """It changes whenever the trend does, and reads no report, so that a page can poll."""
    rated = sa.select(sa.func.max(findings.c.number)).where(findings.c.assessment_id == assessments.c.id)
    theirs = sa.select(*_CHANGEABLE, rated.scalar_subquery()).where(assessments.c.patient_id == patient_id)
    return _digest(
        (connection.execute(theirs.order_by(*_ORDER)).all(), milestones_of(connection, patient_id)), 32
    )


def _rated_points(connection: sa.Connection, rows: Sequence[Row]) -> list[Point]:
    """With the clinician's own ratings, which are charted and never judged."""
    ratings = sa.select(*findings.c["assessment_id", "grbas", "cape_v", "vhi_10"]).order_by(findings.c.number)
    ratings = ratings.where(findings.c.assessment_id.in_([row.id for row in rows]))
    latest = {row.assessment_id: row._asdict() for row in connection.execute(ratings)}
    return [
        replace(point, report={**point.report, "findings": latest.get(point.id)})
        for point in points_of(connection, rows)
    ]


def _shown(points: Sequence[Point], rows: Iterable[Row]) -> list[TrendPoint]:
    listed = {row.id: row._asdict() for row in rows}
    visit_ids = {point.id: visit[0].id for visit in visits_of(points) for point in visit}
    shown = []
    before: dict[str, Conditions] = {}
    for point in points:
        measured = {name: point.measured(name) for name in FOLLOWED}
        values = {name: value for name, (value, _) in measured.items() if value is not None}
        one_of_each = {FOLLOWED[name].basis: name for name in values}
        conditions = {basis: point.conditions(name) for basis, name in one_of_each.items()}
        counted = {} if point.left_out else conditions
        row = listed[point.id]
        shown.append(
            TrendPoint(
                **row | {"verdict": row["verdict"] if row["reviewed"] else None},
                left_out=point.left_out,
                visit=visit_ids.get(point.id),
                values=values,
                texts={name: text_of(name, value) for name, value in values.items()},
                unreliable=[name for name in values if not measured[name][1]],
                lines={basis: _digest(each, 8) for basis, each in conditions.items()},
                changes=differences((before.get(basis, {}), each) for basis, each in counted.items()),
            )
        )
        before |= counted
    return shown


def _level(comparison: rule.Comparison, level: rule.Level) -> Level:
    def named(points: Iterable[Point]) -> list[Compared]:
        return [Compared(id=point.id, recorded_at=point.recorded_at) for point in points]

    return Level(
        measure=comparison.measure,
        against=level.against,
        baseline=level.value,
        baseline_assessments=named(level.points),
        latest=comparison.latest.value,
        latest_assessments=named(comparison.latest.tries),
        ordinary_variation=level.limit,
        own_variation=comparison.own_spread,
        change=level.change if rule.WORSE.get(comparison.measure, 1) else None,
        worsened=level.change == "worsened",
    )


def _comparison(found: rule.Comparison) -> Comparison:
    return Comparison(
        **dict(_level(found, found.telling)), levels=[_level(found, each) for each in found.levels]
    )


def trend_of(connection: sa.Connection, patient_id: str, limit: int, cursor: str | None = None) -> Trend:
    listing = _SHOWN.order_by(*(column.desc() for column in _ORDER)).limit(limit + 1)
    if cursor:
        listing = listing.where(sa.tuple_(*_ORDER) < read_cursor(cursor, _CURSOR))
    fetched = connection.execute(listing, {"patient": patient_id}).all()
    rows, next_cursor = split_page(fetched, limit, lambda row: (row.recorded_at.isoformat(), row.id))
    # The row beyond the page is read too, for how the page's first point differs from it.
    points = _shown(_rated_points(connection, fetched), fetched)[len(fetched) - len(rows) :]
    found = rule.judge(*read_history(connection, patient_id))
    present = {name for point in points for name in point.values}
    return Trend(
        points=points,
        next_cursor=next_cursor,
        measures=[
            TrendMeasure(name=name, least_range=least_range(name), **measure._asdict())
            for name, measure in FOLLOWED.items()
            if name in present
        ],
        milestones=milestones_of(connection, patient_id),
        comparisons=list(map(_comparison, found.comparisons)),
        worsened=found.change == "worsened",
        change=found.change,
        possible_worsening=found.across and _level(found.across, found.across.telling),
        differences=list(found.differences),
    )


def _pair(name: str, first: Point, second: Point) -> MeasurePair:
    one, other = first.value(name), second.value(name)
    unlike, difference = [], None
    if one is not None and other is not None:
        unlike = differences([(first.conditions(name), second.conditions(name))])
        difference = None if unlike else difference_text(name, one, other)
    texts = [
        None if value is None else ("{}" if reliable else "({})").format(text_of(name, value))
        for value, reliable in (first.measured(name), second.measured(name))
    ]
    return MeasurePair(
        name=name,
        label=FOLLOWED[name].label,
        unit=FOLLOWED[name].unit,
        first=texts[0],
        second=texts[1],
        difference=difference,
        differences=unlike,
    )


def _repeats(name: str, pair: Sequence[Point]) -> bool:
    """Whether another row says the same, or says it better."""
    if name.endswith(".probability"):
        return len({channel for point in pair for channel in point.scored}) < 2
    return name == "cape_v_severity" and all(point.value("cape_v.severity") is not None for point in pair)


def side_by_side(connection: sa.Connection, patient_id: str, *wanted: str | None) -> SideBySide:
    """Of two assessments. One that is not named is of the first visit, or of the latest."""
    # All are read, since one that names no recorder takes that of its neighbours.
    everything = THEIRS.order_by(*(column.desc() for column in _ORDER)).limit(MOST_POINTS)
    rows = connection.execute(everything, {"patient": patient_id}).all()
    points = _rated_points(connection, rows)
    ids = [point.id for point in points if not point.left_out]
    chosen = {named or (ids[end] if ids else None) for named, end in zip(wanted, (0, -1), strict=True)}
    pair = [point for point in points if point.id in chosen]
    if set(filter(None, wanted)) - {point.id for point in pair}:
        raise NotFound("assessment")
    if len(pair) < 2:
        raise Invalid("one_assessment", "A comparison needs two different assessments.")
    shown = [Side(id=each.id, recorded_at=each.recorded_at, left_out=each.left_out) for each in pair]
    paired = (_pair(name, *pair) for name in FOLLOWED if not _repeats(name, pair))
    measures = [each for each in paired if each.first or each.second]
    unlike = dict.fromkeys(difference for measure in measures for difference in measure.differences)
    return SideBySide(first=shown[0], second=shown[1], measures=measures, differences=list(unlike))
