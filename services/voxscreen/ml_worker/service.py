"""Scores an upload's channels side by side, and fuses them into a new revision."""

import logging
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial

import sqlalchemy as sa
from sqlalchemy.exc import IntegrityError
from threadpoolctl import threadpool_limits

from voxscreen.acoustics.features import ChannelFeatures
from voxscreen.clinic.assessments import fail_recordings
from voxscreen.clinic.jobs import EXTRACT, REVISE_FOR_AGE, SCORE
from voxscreen.clinic.monitoring.drift import clinic_drift
from voxscreen.clinic.monitoring.running import report_running
from voxscreen.clinic.tables import models, recordings
from voxscreen.errors import ModelError, SettingsError
from voxscreen.ml_worker.features import drop_expired_features
from voxscreen.ml_worker.revisions import revise, revise_for_age
from voxscreen.runtime.context import Context
from voxscreen.runtime.fields import now
from voxscreen.runtime.jobs.queues import Task
from voxscreen.runtime.jobs.worker import Handler
from voxscreen.runtime.metrics import MODEL, OUTCOMES, SCORE_DRIFT, STAGE_SECONDS
from voxscreen.runtime.service import Service
from voxscreen.screening.model import Model, load_model
from voxscreen.screening.scoring import score_channel

_EXTRACTED = (
    sa.select(*recordings.c["id", "assessment_id", "features", "created_at"])
    .filter_by(upload_id=sa.bindparam("upload"), state="pending")
    .where(recordings.c.features.is_not(None))
)
_UPGRADE_PATIENCE = 200
_UPGRADE_DELAY_S = 3
log = logging.getLogger(__name__)


def _decide(context: Context, model: Model, threads: ThreadPoolExecutor, task: Task) -> None:
    with context.database.read() as connection:
        rows = connection.execute(_EXTRACTED, {"upload": task.key}).all()
    if not rows:
        return
    try:
        results = list(
            threads.map(lambda row: score_channel(model, ChannelFeatures.from_bytes(row.features)), rows)
        )
    except ModelError:
        if task.attempt >= _UPGRADE_PATIENCE:
            raise
        # An upgrade came between extraction and scoring. Extract again until both workers agree.
        with context.database.write() as connection:
            context.queues.enqueue(
                connection, EXTRACT, task.key, attempt=task.attempt + 1, delay_s=_UPGRADE_DELAY_S
            )
        return
    scored = {row.id: result for row, result in zip(rows, results, strict=True)}
    with context.database.write() as connection:
        report = revise(context, connection, model, rows[0].assessment_id, task.key, scored)
    if report:
        OUTCOMES.labels(report.outcome).inc()
        STAGE_SECONDS.labels("upload_to_decision").observe((now() - rows[0].created_at).total_seconds())


def _reconsider(context: Context, model: Model, task: Task) -> None:
    with context.database.write() as connection:
        revise_for_age(context, connection, model, task.key)


def _watch_model(context: Context, version: str) -> None:
    with context.database.write() as connection:
        report_running(connection, version)
    with context.database.read() as connection:
        SCORE_DRIFT.labels(version).set(bool(clinic_drift(connection, version).alerts))


def build(context: Context) -> Service:
    try:
        model = load_model(context.settings.model)
    except ModelError as error:
        raise SettingsError(f"VOXSCREEN_MODEL: {error}") from None
    # Kept for good, so that a report can be shown with its own model's facts after an upgrade.
    with suppress(IntegrityError), context.database.write() as connection:
        facts = {"version": model.version, "facts": model.facts.model_dump(mode="json")}
        if connection.scalar(sa.select(models.c.version).filter_by(version=model.version)) is None:
            connection.execute(sa.insert(models), facts)
    source = str(context.settings.model or "bundled")
    log.info("model loaded", extra={"fields": {"model_version": model.version, "source": source}})
    MODEL.labels(model.version).set(1)
    # The matrices are small: BLAS threads would only spin.
    threadpool_limits(1)
    decide = partial(_decide, context, model, ThreadPoolExecutor(2, thread_name_prefix="score"))
    return Service(
        chores=[partial(_watch_model, context, model.version), partial(drop_expired_features, context)],
        handlers=[
            Handler(SCORE, decide, partial(fail_recordings, context)),
            Handler(REVISE_FOR_AGE, partial(_reconsider, context, model)),
        ],
    )
