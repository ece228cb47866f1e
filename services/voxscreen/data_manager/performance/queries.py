"""A model's record on one clinician's patients.

Each figure rests on a fixed number of their latest assessments, read from their worklist. So it costs the
same in any clinic, and follows every withdrawal, erasure and change of care team with no count to mend.
"""

from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa

from voxscreen.clinic.callers import Caller
from voxscreen.clinic.errors import NotFound
from voxscreen.clinic.monitoring.drift import drift_of
from voxscreen.clinic.monitoring.estimates import FEWEST_PATIENTS, Estimate, median_wait, share
from voxscreen.clinic.monitoring.running import running_models
from voxscreen.clinic.tables import assessments, models, recordings, reviews, worklist
from voxscreen.data_manager.performance.schemas import Agreement, Performance, Tally, UsedModel
from voxscreen.results.report import Outcome
from voxscreen.runtime.fields import now
from voxscreen.runtime.settings import Settings
from voxscreen.runtime.storage.database import Row

MOST_COUNTED = 500
_SCORED: tuple[Outcome, ...] = ("healthy", "borderline", "pathological")
_ARRIVED = worklist.c.created_at
_RETAKES = sa.select(sa.func.count()).where(
    recordings.c.assessment_id == assessments.c.id, recordings.c.state == "retake"
)
_FIRST_REVIEW = sa.select(reviews.c.created_at).filter_by(assessment_id=assessments.c.id, number=1)
# A minor, and a recording with no score, are borderline whatever the model makes of them.
_CASES = sa.select(
    *assessments.c["patient_id", "created_at", "outcome", "verdict", "reviewed", "confirmed"],
    _RETAKES.scalar_subquery().label("retakes"),
    _FIRST_REVIEW.scalar_subquery().label("reviewed_at"),
).where(~assessments.c.minor, assessments.c.probability.is_not(None) | (assessments.c.outcome == "retake"))


def _latest(connection: sa.Connection, ids: sa.Select[Any], *then_by: sa.Column[Any]) -> Sequence[Row]:
    chosen = ids.order_by(*map(sa.desc, (_ARRIVED, *then_by))).limit(MOST_COUNTED).subquery()
    return connection.execute(_CASES.join(chosen, chosen.c.assessment_id == assessments.c.id)).all()


def _agreement(rows: Sequence[Row], truth: str) -> Agreement:
    cases = [
        (row.patient_id, row.outcome, found)
        for row in rows
        if row.outcome in _SCORED and (found := getattr(row, truth)) in ("healthy", "pathological")
    ]
    pairs = [case[1:] for case in cases]

    def called(outcome: str, *, though: str) -> Estimate:
        return share([(patient, said == outcome) for patient, said, found in cases if found == though])

    return Agreement(
        tallies=[
            Tally(
                outcome=said,
                healthy=pairs.count((said, "healthy")),
                pathological=pairs.count((said, "pathological")),
            )
            for said in _SCORED
        ],
        agreed=share([(patient, said == found) for patient, said, found in cases if said != "borderline"]),
        missed=called("healthy", though="pathological"),
        false_alarms=called("pathological", though="healthy"),
    )


def _wait(rows: Sequence[Row], *outcomes: Outcome) -> Estimate:
    moment = now()
    return median_wait(
        [
            (
                row.patient_id,
                max(((row.reviewed_at or moment) - row.created_at).total_seconds(), 0),
                row.reviewed_at is not None,
            )
            for row in rows
            if row.outcome in outcomes
        ]
    )


def _used_models(connection: sa.Connection, settings: Settings, clinician: Caller) -> list[UsedModel]:
    running = [model.version for model in running_models(connection, settings)]
    theirs = sa.select(_ARRIVED).filter_by(user_id=clinician.id, model_version=models.c.version)
    last_used = theirs.order_by(_ARRIVED.desc()).limit(1).scalar_subquery()
    newest_first = sa.select(models.c.version, last_used).order_by(
        models.c.seen_at.desc().nulls_last(), models.c.created_at.desc()
    )
    return [
        UsedModel(version=version, running=version in running, last_used_at=used_at)
        for version, used_at in connection.execute(newest_first)
        if used_at or version in running
    ]


def performance(
    connection: sa.Connection, settings: Settings, clinician: Caller, version: str | None
) -> Performance:
    used = _used_models(connection, settings, clinician)
    if version and version not in (model.version for model in used):
        raise NotFound("model among your assessments")
    version = version or (used[0].version if used else None)
    ids = sa.select(worklist.c.assessment_id).filter_by(user_id=clinician.id, model_version=version or "")
    rows = _latest(connection, ids)
    # Examinations are few, so they reach further back. The order holds SQLite to their own index.
    examined = _latest(connection, ids.where(worklist.c.confirmed.is_not(None)), worklist.c.confirmed)
    return Performance(
        model_version=version,
        models=used,
        assessments=len(rows),
        since=min((row.created_at for row in rows), default=None),
        most_counted=MOST_COUNTED,
        fewest_patients=FEWEST_PATIENTS,
        verdicts=_agreement([row for row in rows if row.reviewed], "verdict"),
        confirmed=_agreement(examined, "confirmed"),
        borderline=share([(row.patient_id, row.outcome == "borderline") for row in rows]),
        retake=share([(row.patient_id, row.outcome == "retake") for row in rows]),
        retried=share([(row.patient_id, row.retakes > 0) for row in rows]),
        flagged_wait_s=_wait(rows, "pathological", "borderline"),
        healthy_wait_s=_wait(rows, "healthy"),
        drift=drift_of(connection, ids, _ARRIVED),
    )
