"""Everything about one assessment, as the care team sees it."""

from collections.abc import Sequence
from functools import reduce

import sqlalchemy as sa

from voxscreen.clinic.callers import Caller
from voxscreen.clinic.care_teams import sees_private_words
from voxscreen.clinic.sittings.answers import Answers
from voxscreen.clinic.sittings.dating import is_before_birth
from voxscreen.clinic.tables import (
    assessments,
    corrections,
    findings,
    models,
    patients,
    recordings,
    reviews,
    revisions,
    uploads,
    users,
)
from voxscreen.data_manager.assessments.delivery import delivery_of
from voxscreen.data_manager.assessments.schemas import AnswerSet, Assessment, Recording, Review, Revision
from voxscreen.data_manager.corrections.queries import corrections_of
from voxscreen.data_manager.findings.queries import findings_of
from voxscreen.data_manager.patients.queries import described
from voxscreen.results import minors
from voxscreen.results.minors import age_on
from voxscreen.results.profile import voice_profile
from voxscreen.results.readings import CHANNEL_NAMES, cautions, readings
from voxscreen.results.report import ModelFacts, Report
from voxscreen.results.summary import summarise
from voxscreen.runtime.storage.database import Row

# A model's version is a hash of its content, so its facts never change.
_FACTS: dict[str, ModelFacts] = {}

_BEFORE_BIRTH = "This recording is dated before the patient's birth. Correct one of the two dates."

_ID = sa.bindparam("id", type_=sa.Text)
_RARE = {"findings": findings.c.number, "corrections": corrections.c.id, "answers": uploads.c.answers}
# By the assessment, whose patient may have been merged since its row was read. It also says which of the
# rarer parts there are, since each would cost a round trip.
_PATIENT = (
    sa.select(patients)
    .add_columns(
        *(
            sa.exists().where(column.table.c.assessment_id == _ID, column.is_not(None)).label(f"has_{name}")
            for name, column in _RARE.items()
        )
    )
    .join(assessments)
    .where(assessments.c.id == _ID)
)
_REVISIONS = sa.select(revisions).filter_by(assessment_id=_ID).order_by(revisions.c.revision)
_RECORDINGS = (
    sa.select(*(column for column in recordings.c if column.name != "features"), uploads.c.recorded_at)
    .add_columns(*uploads.c["date_uncertain", "claimed_at", "recorder"])
    .join(uploads)
    .where(recordings.c.assessment_id == _ID)
    .order_by(recordings.c.created_at, recordings.c.channel.desc())
)
_ANSWERS = (
    sa.select(*uploads.c["answers", "recorded_at", "date_uncertain", "created_at"])
    .add_columns(sa.exists().where(recordings.c.upload_id == uploads.c.id).label("with_recording"))
    .where(uploads.c.assessment_id == _ID, uploads.c.answers.is_not(None))
    .order_by(uploads.c.created_at)
)
REVIEWS = sa.select(reviews, users.c.name.label("clinician_name")).join(users)
_REVIEWS = REVIEWS.where(reviews.c.assessment_id == _ID).order_by(reviews.c.number)


def _recording(row: Row) -> Recording:
    csd = (row.result or {}).get("csd", [])
    return Recording(**row._asdict(), has_audio=row.object_key is not None, csd=csd)


def _revision(connection: sa.Connection, row: Row, *, minor: bool) -> Revision:
    report = Report.model_validate(row.report)
    # The thresholds and the error rates are adults'.
    summary = summarise(report, None if minor else model_facts(connection, report.model_version))
    return Revision(revision=row.revision, created_at=row.created_at, report=report, summary=summary)


def _date_caution(received: Sequence[Row]) -> str:
    claimed = next((row.claimed_at for row in received if row.claimed_at), None)
    said = f" It came dated {claimed.day} {claimed:%b %Y}." if claimed else ""
    return (
        f"The date of this recording is uncertain, so it joins no dated one and is left out of trends.{said}"
    )


def _cautions(report: Report | None, received: Sequence[Row], age_years: int) -> list[str]:
    failed = {row.channel for row in received if row.state == "failed"}
    left_out = [
        f"{name} recording could not be processed, and is not part of this result."
        for channel, name in CHANNEL_NAMES.items()
        if channel in failed and report and getattr(report, f"{channel}_measures") is None
    ]
    return [*left_out, *cautions(report), *([minors.CAUTION] if minors.is_minor(age_years) else [])]


def answer_sets(connection: sa.Connection, assessment_id: str) -> list[AnswerSet]:
    return [
        AnswerSet(
            answers=row.answers,
            answered_at=None if row.with_recording or row.date_uncertain else row.recorded_at,
            received_at=row.created_at,
        )
        for row in connection.execute(_ANSWERS, {"id": assessment_id})
        if row.answers
    ]


def read_assessment(connection: sa.Connection, assessment: Row) -> Assessment:
    """`assessment` is a row that the caller has been allowed to see."""
    this = {"id": assessment.id}
    outline = connection.execute(_PATIENT, this).one()
    (patient,) = described(connection, [outline])
    age_years = age_on(assessment.recorded_at.date(), patient.birth_date)
    minor = minors.is_minor(age_years)
    # A revision may have been added since the assessment's row was read; the reply must agree with itself.
    history = [
        _revision(connection, row, minor=minor)
        for row in connection.execute(_REVISIONS, this).all()[: assessment.revision]
    ]
    reviewed = (
        [Review(**row._asdict()) for row in connection.execute(_REVIEWS, this)] if assessment.verdict else []
    )
    received = connection.execute(_RECORDINGS, this).all()
    answered = answer_sets(connection, assessment.id) if outline.has_answers else []
    report = history[-1].report if history else None
    facts = model_facts(connection, report.model_version) if report else None
    applying = facts.for_report(report) if facts and report and report.probability is not None else None
    dated = [_date_caution(received)] if assessment.date_uncertain and received else []
    if is_before_birth(assessment.recorded_at, patient.birth_date):
        dated.append(_BEFORE_BIRTH)
    found = findings_of(connection, assessment.id) if outline.has_findings else []
    measured = readings(report, facts, patient.sex, age_years)
    return Assessment(
        **assessment._asdict(),
        report=report,
        thresholds=applying.thresholds if applying and not minor else None,
        summary=history[-1].summary if history else None,
        readings=measured,
        profile=voice_profile(measured),
        review=reviewed[-1] if reviewed else None,
        patient=patient,
        age_years=age_years,
        cautions=dated + _cautions(report, received, age_years),
        answers=reduce(Answers.then, (each.answers for each in answered), Answers()),
        answer_sets=answered,
        delivery=delivery_of(connection, patient.id, reviewed[-1].id if reviewed else None),
        recordings=[_recording(row) for row in received],
        revisions=history,
        reviews=reviewed,
        findings=found[-1] if found else None,
        earlier_findings=found[:-1],
        corrections=corrections_of(connection, assessment.id) if outline.has_corrections else [],
    )


def as_shown_to(caller: Caller, assessment: Assessment) -> Assessment:
    """Every route that admits a service client passes an assessment through here."""
    if not sees_private_words(caller):
        for version in filter(None, (assessment.findings, *assessment.earlier_findings)):
            version.note = ""
        for correction in assessment.corrections:
            correction.reason = ""
    return assessment


def model_facts(connection: sa.Connection, version: str) -> ModelFacts | None:
    if version not in _FACTS and (
        facts := connection.scalar(sa.select(models.c.facts).filter_by(version=version))
    ):
        _FACTS[version] = ModelFacts.model_validate(facts)
    return _FACTS.get(version)
