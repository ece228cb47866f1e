"""Building an assessment's next revision from all channels scored so far."""

from collections.abc import Iterable, Mapping, Sequence

import sqlalchemy as sa

from voxscreen.acoustics.features import ChannelFeatures
from voxscreen.clinic.assessments import (
    EventKind,
    State,
    change,
    lock_assessment,
    status_of,
    tell_care_team,
)
from voxscreen.clinic.sittings.retakes import retakes_repeat
from voxscreen.clinic.tables import recordings, revisions
from voxscreen.clinic.trends.watching import follow_result, follow_trend
from voxscreen.errors import ModelError
from voxscreen.ml_worker.features import KEPT_FOR
from voxscreen.results.measures import Channel
from voxscreen.results.minors import for_age
from voxscreen.results.report import ChannelResult, Report, without_words
from voxscreen.runtime.context import Context
from voxscreen.runtime.fields import now
from voxscreen.runtime.storage.database import Row
from voxscreen.screening.fusion import fuse
from voxscreen.screening.model import Model
from voxscreen.screening.scoring import score_channel

_RECORDINGS = (
    sa.select(*recordings.c["id", "upload_id", "channel", "state", "result"])
    .filter_by(assessment_id=sa.bindparam("id"))
    .order_by(recordings.c.created_at)
)
_SETTLE = sa.update(recordings).filter_by(id=sa.bindparam("recording"))
_INSERT = sa.insert(revisions)
_REPORT = sa.select(revisions.c.report).filter_by(
    assessment_id=sa.bindparam("id"), revision=sa.bindparam("revision")
)


def _earlier_result(connection: sa.Connection, model: Model, recording: Row) -> ChannelResult:
    result = ChannelResult.model_validate(recording.result)
    if result.model_version == model.version:
        return result
    features = connection.execute(sa.select(recordings.c.features).filter_by(id=recording.id)).scalar_one()
    try:
        return score_channel(model, ChannelFeatures.from_bytes(features)) if features else result
    except ModelError:
        # Its features are of another release, but its probability is calibrated and still holds.
        return result


def _replaced(failed: Row, results: Mapping[Channel, ChannelResult]) -> bool:
    return failed.channel in results and not results[failed.channel].needs_retake


def _news(before: State, after: State) -> list[EventKind]:
    """One retake is the patient's to mend, and is no news."""
    news: list[EventKind] = []
    if after["outcome"] not in ("retake", before["outcome"]):
        news.append("decision" if before["outcome"] in (None, "retake") else "changed_outcome")
    if after["repeated_retakes"] and not before["repeated_retakes"]:
        news.append("repeated_retakes")
    if before["verdict"] and not news:
        news.append("changed_after_review")
    return news


def _summary(report: Report) -> dict[str, object]:
    measures = report.voice_measures if report.scores.voice else None
    return {
        "outcome": report.outcome,
        "probability": report.probability,
        "model_version": report.model_version,
        "voice_scored": report.scores.voice is not None,
        "speech_scored": report.scores.speech is not None,
        "cpps_db": measures and measures.cpps_db,
        "f0_hz": measures and measures.f0_hz,
    }


def revise(
    context: Context,
    connection: sa.Connection,
    model: Model,
    assessment_id: str,
    upload_id: str,
    scored: Mapping[str, ChannelResult],
) -> Report | None:
    """`scored` maps recordings' ids to their results. Returns None if another run has decided them."""
    before = lock_assessment(connection, assessment_id)
    rows = connection.execute(_RECORDINGS, {"id": assessment_id}).all()
    fresh = {row.id: scored[row.id] for row in rows if row.id in scored and row.state == "pending"}
    if before is None or not fresh:
        return None
    settled = [
        {
            "recording": key,
            "state": "retake" if result.needs_retake else "scored",
            "result": without_words(result),
            "features_expire_at": now() + KEPT_FOR,
        }
        for key, result in fresh.items()
    ]
    connection.execute(_SETTLE, settled)

    results = _results(connection, model, rows, fresh.values())
    report = for_age(fuse(model, results), minor=before["minor"])
    retaking = (channel for channel, result in results.items() if result.needs_retake)
    any_pending = any(row.state == "pending" and row.id not in fresh for row in rows)
    _add_revision(
        context,
        connection,
        before,
        report,
        upload_id,
        status=status_of(revision=before["revision"] + 1, any_pending=any_pending),
        has_failure=any(row.state == "failed" and not _replaced(row, results) for row in rows),
        repeated_retakes=any(
            retakes_repeat(connection, before["patient_id"], channel) for channel in retaking
        ),
    )
    return report


def _resting_on_age(report: Report) -> tuple[str, bool]:
    """A borderline adult and a minor have one outcome, and only the adult has estimates of CAPE-V."""
    severity = report.voice_measures and report.voice_measures.cape_v_severity
    return report.outcome, report.cape_v is None and severity is None


def revise_for_age(context: Context, connection: sa.Connection, model: Model, assessment_id: str) -> None:
    """After a corrected birth date has turned an adult into a minor, or a minor into an adult."""
    before = lock_assessment(connection, assessment_id)
    rows = connection.execute(_RECORDINGS, {"id": assessment_id}).all()
    if before and before["revision"] and not before["withdrawn_at"]:
        report = for_age(fuse(model, _results(connection, model, rows, ())), minor=before["minor"])
        stored = connection.execute(
            _REPORT, {"id": assessment_id, "revision": before["revision"]}
        ).scalar_one()
        if _resting_on_age(report) != _resting_on_age(Report.model_validate(stored)):
            _add_revision(
                context,
                connection,
                before,
                report,
                next(row.upload_id for row in reversed(rows) if row.result),
            )
        else:
            follow_trend(context, connection, before["patient_id"])


def _results(
    connection: sa.Connection, model: Model, rows: Sequence[Row], fresh: Iterable[ChannelResult]
) -> dict[Channel, ChannelResult]:
    """A channel has at most one scored recording; failing that, its latest retake speaks for it."""
    results = {result.channel: result for result in fresh}
    earlier = sorted((row for row in rows if row.result), key=lambda row: row.state == "scored")
    for channel, row in {row.channel: row for row in earlier if row.channel not in results}.items():
        results[channel] = _earlier_result(connection, model, row)
    return results


def _add_revision(
    context: Context,
    connection: sa.Connection,
    before: State,
    report: Report,
    upload_id: str,
    **changes: object,
) -> None:
    revision = before["revision"] + 1
    identity = {"assessment_id": before["id"], "revision": revision, "upload_id": upload_id}
    connection.execute(_INSERT, identity | {"report": without_words(report)})
    after = change(
        context, connection, before, revision=revision, reviewed=False, **_summary(report), **changes
    )
    if after["probability"] is not None:
        # First, so that the decision goes out with the priority that a worsening gives it.
        after = follow_result(context, connection, after)
    for kind in _news(before, after):
        tell_care_team(context, connection, after, kind)
