"""A patient's results over time, and whether their voice has worsened against their own baseline."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from statistics import median
from typing import Annotated

import sqlalchemy as sa
from fastapi import APIRouter, Query
from pydantic import BaseModel, Field

from voxscreen.clinic import audit
from voxscreen.clinic.assessments import Status, Verdict
from voxscreen.clinic.callers import Clinician
from voxscreen.clinic.care_teams import own_patient
from voxscreen.clinic.tables import assessments
from voxscreen.data_manager.assessments.queries import model_facts
from voxscreen.results.report import Outcome
from voxscreen.runtime.fields import Id
from voxscreen.runtime.http.app import InContext
from voxscreen.runtime.storage.database import Row

router = APIRouter(prefix="/v1/patients/{patient_id}", tags=["patients"])
BASELINE_RECORDINGS = 3
# Which way is worse. A change of F0 is reported, but is neither better nor worse in itself.
_WORSE = {"probability": 1, "cpps_db": -1, "f0_hz": 0}


class TrendPoint(BaseModel):
    id: str = Field(description="The assessment's")
    recorded_at: datetime
    status: Status
    outcome: Outcome | None
    probability: float | None
    cpps_db: float | None
    f0_hz: float | None
    verdict: Verdict | None
    model_version: str | None


class Comparison(BaseModel):
    measure: str
    baseline: float = Field(description="The median of the patient's first three voice recordings")
    latest: float
    ordinary_variation: float
    worsened: bool


class Trend(BaseModel):
    points: list[TrendPoint] = Field(description="The latest assessments, oldest first")
    comparisons: list[Comparison] = Field(description="Empty until there are two voice recordings")
    worsened: bool


def _compare(
    latest: Row, baselines: Mapping[str, Sequence[Row]], variation: Mapping[str, float]
) -> list[Comparison]:
    comparisons = []
    for measure, direction in _WORSE.items():
        value = getattr(latest, measure)
        before = [earlier for row in baselines[measure] if (earlier := getattr(row, measure)) is not None]
        if value is not None and before and measure in variation:
            baseline = median(before)
            comparisons.append(
                Comparison(
                    measure=measure,
                    baseline=baseline,
                    latest=value,
                    ordinary_variation=variation[measure],
                    worsened=direction * (value - baseline) > variation[measure],
                )
            )
    return comparisons


@router.get("/trend")
def get_trend(
    context: InContext,
    clinician: Clinician,
    patient_id: Id,
    limit: Annotated[int, Query(ge=1, le=5000)] = 200,
) -> Trend:
    theirs = sa.select(*assessments.c[tuple(TrendPoint.model_fields)]).filter_by(patient_id=patient_id)
    oldest, newest = assessments.c.recorded_at, assessments.c.recorded_at.desc()
    # A recording that a clinician sent back is no evidence of how the voice was.
    voices = theirs.where(assessments.c.voice_scored, assessments.c.verdict.is_distinct_from("retake"))
    comparisons = []
    with context.database.read() as connection:
        own_patient(connection, clinician, patient_id)
        rows = connection.execute(theirs.order_by(newest).limit(limit)).all()
        latest = connection.execute(voices.order_by(newest).limit(1)).first()
        if latest and (facts := model_facts(connection, latest.model_version)):
            first = voices.where(assessments.c.id != latest.id).order_by(oldest).limit(BASELINE_RECORDINGS)
            baselines = dict.fromkeys(_WORSE, connection.execute(first).all())
            # Two models' probabilities differ for reasons that are not the patient's.
            baselines["probability"] = connection.execute(
                first.filter_by(model_version=latest.model_version)
            ).all()
            comparisons = _compare(latest, baselines, facts.ordinary_variation)
    audit.record_read(context.database, clinician, "read_patient", [patient_id])
    return Trend(
        points=[TrendPoint(**row._mapping) for row in reversed(rows)],
        comparisons=comparisons,
        worsened=any(comparison.worsened for comparison in comparisons),
    )
