"""Everything about one assessment, as the care team sees it."""

from collections.abc import Sequence
from datetime import date

import sqlalchemy as sa

from voxscreen.clinic.answers import Answers
from voxscreen.clinic.tables import models, patients, recordings, reviews, revisions, uploads, users
from voxscreen.data_manager.assessments.schemas import Assessment, Recording, Review, Revision
from voxscreen.data_manager.patients.schemas import Patient
from voxscreen.data_manager.worklist.queries import channels_of
from voxscreen.results.readings import CHANNEL_NAMES, cautions, readings
from voxscreen.results.report import ModelFacts, Report
from voxscreen.runtime.storage.database import Row

ADULT_YEARS = 18
MINOR_CAUTION = "This patient is a minor. The model was not validated on children."

# A model's version is a hash of its content, so its facts never change.
_FACTS: dict[str, ModelFacts] = {}

_ID = sa.bindparam("id", type_=sa.Text)
_PATIENT = sa.select(patients).filter_by(id=_ID)
_REVISIONS = sa.select(revisions).filter_by(assessment_id=_ID).order_by(revisions.c.revision)
_RECORDINGS = (
    sa.select(*(column for column in recordings.c if column.name != "features"), uploads.c.recorded_at)
    .add_columns(uploads.c.answers)
    .join(uploads)
    .where(recordings.c.assessment_id == _ID)
    .order_by(recordings.c.created_at, recordings.c.channel.desc())
)
REVIEWS = sa.select(reviews, users.c.name.label("clinician_name")).join(users)
_REVIEWS = REVIEWS.where(reviews.c.assessment_id == _ID).order_by(reviews.c.number)


def age_on(day: date, birth_date: date) -> int:
    return day.year - birth_date.year - ((day.month, day.day) < (birth_date.month, birth_date.day))


def _recording(row: Row) -> Recording:
    csd = (row.result or {}).get("csd", [])
    return Recording(**row._asdict(), has_audio=row.object_key is not None, csd=csd)


def _cautions(report: Report | None, received: Sequence[Row], age_years: int) -> list[str]:
    failed = {row.channel for row in received if row.state == "failed"}
    left_out = [
        f"{name} recording could not be processed, and is not part of this result."
        for channel, name in CHANNEL_NAMES.items()
        if channel in failed and report and report.scores.of(channel) is None
    ]
    return [*left_out, *cautions(report), *([MINOR_CAUTION] if age_years < ADULT_YEARS else [])]


def read_assessment(connection: sa.Connection, assessment: Row) -> Assessment:
    """`assessment` is a row that the caller has been allowed to see."""
    this = {"id": assessment.id}
    patient = Patient(**connection.execute(_PATIENT, {"id": assessment.patient_id}).one()._asdict())
    # A revision may have been added since the assessment's row was read; the reply must agree with itself.
    history = [Revision(**row._asdict()) for row in connection.execute(_REVISIONS, this)][
        : assessment.revision
    ]
    reviewed = (
        [Review(**row._asdict()) for row in connection.execute(_REVIEWS, this)] if assessment.verdict else []
    )
    received = connection.execute(_RECORDINGS, this).all()
    answers = Answers()
    for row in received:
        answers = answers.then(Answers(**row.answers)) if row.answers else answers
    report = history[-1].report if history else None
    facts = model_facts(connection, report.model_version) if report else None
    applying = facts.for_report(report) if facts and report and report.probability is not None else None
    age_years = age_on(assessment.recorded_at.date(), patient.birth_date)
    return Assessment(
        **assessment._asdict(),
        channels=channels_of(assessment._mapping),
        report=report,
        thresholds=applying.thresholds if applying else None,
        error_rates=applying.error_rates if applying else None,
        readings=readings(report, facts, patient.sex),
        review=reviewed[-1] if reviewed else None,
        patient=patient,
        age_years=age_years,
        cautions=_cautions(report, received, age_years),
        answers=answers,
        recordings=[_recording(row) for row in received],
        revisions=history,
        reviews=reviewed,
    )


def model_facts(connection: sa.Connection, version: str) -> ModelFacts | None:
    if version not in _FACTS and (
        facts := connection.scalar(sa.select(models.c.facts).filter_by(version=version))
    ):
        _FACTS[version] = ModelFacts.model_validate(facts)
    return _FACTS.get(version)
