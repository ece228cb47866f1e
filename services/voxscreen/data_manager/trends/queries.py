"""Whether a patient's voice has worsened against their own baseline."""

from collections.abc import Mapping, Sequence
from statistics import median

import sqlalchemy as sa

from voxscreen.clinic.tables import assessments
from voxscreen.data_manager.assessments.queries import model_facts
from voxscreen.data_manager.trends.schemas import Comparison, Trend, TrendPoint
from voxscreen.runtime.storage.database import Row

BASELINE_RECORDINGS = 3
# Which way is worse. A change of F0 is reported, but is neither better nor worse in itself.
_WORSE = {"probability": 1, "cpps_db": -1, "f0_hz": 0}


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


def trend_of(connection: sa.Connection, patient_id: str, limit: int) -> Trend:
    # A verdict is about the revision that was reviewed, and a retake may have joined since.
    verdict = sa.case((assessments.c.reviewed, assessments.c.verdict))
    shown = assessments.c[tuple(name for name in TrendPoint.model_fields if name != "verdict")]
    theirs = sa.select(*shown, verdict.label("verdict")).where(assessments.c.patient_id == patient_id)
    oldest, newest = assessments.c.recorded_at, assessments.c.recorded_at.desc()
    # A recording that a clinician sent back is no evidence of how the voice was.
    voices = theirs.where(assessments.c.voice_scored, verdict.is_distinct_from("retake"))
    # Without a date, it is not known to be either among the first or the latest.
    voices = voices.where(~assessments.c.date_uncertain)
    comparisons = []
    rows = connection.execute(theirs.order_by(newest).limit(limit)).all()
    latest = connection.execute(voices.order_by(newest).limit(1)).first()
    if latest and (facts := model_facts(connection, latest.model_version)):
        first = voices.where(assessments.c.id != latest.id).order_by(oldest).limit(BASELINE_RECORDINGS)
        baselines = dict.fromkeys(_WORSE, connection.execute(first).all())
        # Another model, or speech beside the vowel, moves the probability with no change in the voice.
        baselines["probability"] = connection.execute(
            first.filter_by(model_version=latest.model_version, speech_scored=latest.speech_scored)
        ).all()
        comparisons = _compare(latest, baselines, facts.ordinary_variation)
    return Trend(
        points=[TrendPoint(**row._mapping) for row in reversed(rows)],
        comparisons=comparisons,
        worsened=any(comparison.worsened for comparison in comparisons),
    )
