"""Whether one model's scores have moved: its latest assessments against as many from three months before."""

import math
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Sequence
from datetime import datetime, timedelta
from typing import Any, Literal

import sqlalchemy as sa
from pydantic import BaseModel, Field

from voxscreen.clinic.monitoring.estimates import FEWEST_PATIENTS, Z_95
from voxscreen.clinic.tables import assessments
from voxscreen.runtime.storage.database import Row

WINDOW, GAP = 200, timedelta(days=90)
# It is tested again and again, so an alert takes p < 0.001, and a shift that is large enough to matter.
_Z_ALARM, _LEAST_SHIFT = 3.29, 0.1
_BINS = 5
SCORES = assessments.c[
    "id", "patient_id", "created_at", "probability", "minor", "voice_scored", "speech_scored", "channels"
]

Change = Literal["higher", "lower", "more_extreme", "less_extreme"]


class Period(BaseModel):
    start: datetime = Field(description="When its first score arrived")
    end: datetime = Field(description="When its last score arrived")
    patients: int = Field(description="Each counts once, with their latest score in it")
    histogram: list[int] = Field(description=f"Their probabilities, in {_BINS} equal steps from 0 to 1")


class Shift(BaseModel):
    value: float = Field(description="The chance that a recent one exceeds an earlier one; 0.5 is no shift")
    low: float = Field(description="The lower end of its 95% interval")
    high: float = Field(description="The upper end")


class Drift(BaseModel):
    earlier: Period | None = Field(description="Null if it has no score")
    recent: Period | None = Field(description="Null if it has no score")
    level: Shift | None = Field(description="Of the probabilities; null with too few patients to compare")
    extremity: Shift | None = Field(description="Of their distances from 0.5; null likewise")
    alerts: list[Change] = Field(description="How the recent scores differ, by more than chance explains")


def _once_each(rows: Sequence[Row]) -> list[Row]:
    latest = {row.patient_id: row for row in rows if row.probability is not None and not row.minor}
    return list(latest.values())


def _period(rows: Sequence[Row]) -> Period | None:
    if not rows:
        return None
    bins, times = (
        [min(int(row.probability * _BINS), _BINS - 1) for row in rows],
        [row.created_at for row in rows],
    )
    histogram = [bins.count(each) for each in range(_BINS)]
    return Period(start=min(times), end=max(times), patients=len(rows), histogram=histogram)


def _shift(
    earlier: Sequence[Row], recent: Sequence[Row], measure: Callable[[float], float]
) -> tuple[float, float] | None:
    """The shift and its standard error, by van Elteren's stratified Mann-Whitney test.

    Each combination of recordings is scored in its own way, so it is compared only with itself.
    """
    strata: dict[object, tuple[list[float], list[float]]] = defaultdict(lambda: ([], []))
    for side, rows in enumerate((earlier, recent)):
        for row in rows:
            combination = row.voice_scored, row.speech_scored, "egg" in row.channels
            strata[combination][side].append(measure(row.probability))
    paired = [(sorted(old), new) for old, new in strata.values() if old and new]
    if any(sum(len(stratum[side]) for stratum in paired) < FEWEST_PATIENTS for side in (0, 1)):
        return None
    wins = weight = 0.0
    for old, new in paired:
        scale = len(old) + len(new) + 1
        wins += sum(bisect_left(old, each) + bisect_right(old, each) for each in new) / 2 / scale
        weight += len(old) * len(new) / scale
    return wins / weight, 1 / math.sqrt(12 * weight)


def compare(earlier: Sequence[Row], recent: Sequence[Row]) -> Drift:
    """Each is rows of `SCORES`, oldest first."""
    earlier, recent = _once_each(earlier), _once_each(recent)
    alerts: list[Change] = []

    def judge(measure: Callable[[float], float], down: Change, up: Change) -> Shift | None:
        if (found := _shift(earlier, recent, measure)) is None:
            return None
        value, error = found
        if abs(value - 0.5) >= max(_Z_ALARM * error, _LEAST_SHIFT):
            alerts.append(up if value > 0.5 else down)
        return Shift(value=value, low=max(value - Z_95 * error, 0), high=min(value + Z_95 * error, 1))

    level = judge(lambda probability: probability, "lower", "higher")
    extremity = judge(lambda probability: abs(probability - 0.5), "less_extreme", "more_extreme")
    return Drift(
        earlier=_period(earlier), recent=_period(recent), level=level, extremity=extremity, alerts=alerts
    )


def drift_of(connection: sa.Connection, ids: sa.Select[Any], arrived: sa.Column[datetime]) -> Drift:
    """`ids` selects one model's assessments, from an index that is in the order of `arrived`."""

    def window(selection: sa.Select[Any], *, newest: bool = True) -> list[Row]:
        chosen = selection.order_by(arrived.desc() if newest else arrived).limit(WINDOW).subquery()
        rows = sa.select(*SCORES).join(chosen, chosen.c[0] == assessments.c.id)
        return list(connection.execute(rows.order_by(*assessments.c["created_at", "id"])))

    recent = window(ids)
    earlier = window(ids.where(arrived < recent[0].created_at - GAP)) if recent else []
    if len(earlier) < WINDOW:
        # A short history: its first assessments serve, or its first half if it is shorter than two windows.
        known = list({row.id: row for row in (*window(ids, newest=False), *recent)}.values())
        earlier, recent = known[: len(known) // 2], known[len(known) // 2 :]
    return compare(earlier, recent)


def clinic_drift(connection: sa.Connection, model_version: str) -> Drift:
    ids = sa.select(assessments.c.id).filter_by(model_version=model_version, withdrawn_at=None)
    return drift_of(connection, ids, assessments.c.created_at)
