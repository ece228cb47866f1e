"""Assessments as a CSV file that is safe to open in a spreadsheet."""

import codecs
import csv
import io
import re
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Any

import sqlalchemy as sa

from voxscreen.clinic.assessments import priority_of
from voxscreen.clinic.callers import Caller
from voxscreen.clinic.findings import RATINGS
from voxscreen.clinic.sittings.answers import Answers
from voxscreen.clinic.tables import assessments, patients, reviews, revisions, uploads
from voxscreen.data_manager.assessments.queries import REVIEWS
from voxscreen.data_manager.exports.batches import assessment_batches, audited, rows_by_assessment
from voxscreen.data_manager.findings.queries import FINDINGS
from voxscreen.data_manager.patients.identifiers import identifiers_of
from voxscreen.data_manager.patients.schemas import Identifier
from voxscreen.data_manager.worklist.schemas import Filters
from voxscreen.results.formulas import defused
from voxscreen.results.measures import MEASURES, VOWEL_CHANNELS
from voxscreen.results.minors import age_on
from voxscreen.results.report import CapeV, Rating
from voxscreen.runtime.http.downloads import Pieces
from voxscreen.runtime.storage.database import Database, Row

INCOMPLETE = "INCOMPLETE: the export failed here. Download it again."
_NUMBERS = {
    "probability": ("probability",),
    **{f"{channel}_probability": ("scores", channel, "probability") for channel in VOWEL_CHANNELS},
    **{f"{m.channel}_{m.name}": (m.group, m.name) for m in MEASURES if m.channel in VOWEL_CHANNELS},
}
# These come last, so that a program that goes by position finds the others where they have always been.
_LATER = {
    "speech_probability": ("scores", "speech", "probability"),
    **{f"{m.channel}_{m.name}": (m.group, m.name) for m in MEASURES if m.channel not in VOWEL_CHANNELS},
    **{
        f"cape_v_{scale}_{part}": ("cape_v", scale, part)
        for scale in CapeV.model_fields
        for part in Rating.model_fields
    },
}
_RATINGS = {
    f"clinician_{name}_{scale}": (name, scale)
    for name, (_, scales, _) in RATINGS.items()
    for scale in scales.model_fields
}
_FINDINGS = (
    *("diagnoses", "laryngoscopy", "confirmed", *_RATINGS, "vhi_10", "note"),
    *("findings_after_score", "findings_by", "findings_at_utc"),
)
COLUMNS = (
    *("assessment_id", "patient_id", "patient_name", "birth_date", "sex", "age_years", "recorded_at_utc"),
    *("status", "revision", "priority", "outcome"),
    *_NUMBERS,
    *("unreliable", "problems", "closer_to", "model_version"),
    *Answers.model_fields,
    *("reviewed", "verdict", "reviewed_by", "reviewed_at_utc", "message", "therapy"),
    *_LATER,
    "date_uncertain",
    "worsening",
    "identifiers",
    *_FINDINGS,
)
_ASSESSMENTS = (
    sa.select(
        *assessments.c["id", "patient_id", "recorded_at", "status", "revision", "priority"],
        *patients.c["name", "birth_date", "sex"],
        revisions.c.report,
        assessments.c.date_uncertain,
        assessments.c.worsening,
        assessments.c.reviewed,
    )
    .join_from(assessments, patients)
    .outerjoin(
        revisions,
        (revisions.c.assessment_id == assessments.c.id) & (revisions.c.revision == assessments.c.revision),
    )
)
_REVIEWS = REVIEWS.order_by(reviews.c.number)
_ANSWERS = (
    sa.select(*uploads.c["assessment_id", "answers"])
    .where(uploads.c.answers.is_not(None))
    .order_by(uploads.c.created_at)
)
_UNANSWERED = Answers()

_READ_AS_A_VALUE = re.compile(r"[\d(.$][\d\s.,:/%eE()+-]*|true|false", re.IGNORECASE)


def as_text(text: str) -> str:
    """Puts an apostrophe before whatever a spreadsheet would run, or turn into a number or a date."""
    return f"'{text}" if _READ_AS_A_VALUE.fullmatch(text) else defused(text)


def csv_bytes(rows: Iterable[Iterable[object]]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue().encode()


def assessments_csv(database: Database, clinician: Caller, filters: Filters) -> Pieces:
    # Without the byte-order mark, Excel reads UTF-8 as a legacy code page.
    header = codecs.BOM_UTF8 + csv_bytes([COLUMNS])
    batches = assessment_batches(database, clinician, filters, _ASSESSMENTS)
    chunks = (_lines(database, rows) for rows in audited(database, clinician, "export_csv", batches))
    yield header + next(chunks, b"")
    try:
        yield from chunks
    except Exception:
        # The broken connection tells a program. This tells a person who opens what was saved.
        yield csv_bytes([[INCOMPLETE]])
        raise


def _lines(database: Database, batch: Sequence[Row]) -> bytes:
    with database.read() as connection:
        reviewed = rows_by_assessment(connection, _REVIEWS, batch)
        answered = rows_by_assessment(connection, _ANSWERS, batch)
        found = rows_by_assessment(connection, FINDINGS, batch)
        known_as = identifiers_of(connection, [row.patient_id for row in batch])
    return csv_bytes(
        [
            *_cells(row, reviewed[row.id], answered[row.id]),
            _identifiers(known_as[row.patient_id]),
            *(_findings_cells(found[row.id][-1]) if found[row.id] else [None] * len(_FINDINGS)),
        ]
        for row in batch
    )


def _cells(assessment: Row, its_reviews: Sequence[Row], its_uploads: Sequence[Row]) -> list[object]:
    identity, patient_id, recorded_at, status, revision, _, name, birth_date, sex, *_ = assessment
    report: dict[str, Any] = assessment.report or {}
    answers = _UNANSWERED
    for upload in its_uploads:
        answers = answers.then(Answers(**upload.answers))
    of_this_revision = [each for each in its_reviews if each.revision == revision]
    review = of_this_revision[-1] if assessment.reviewed and of_this_revision else None
    return [
        *(identity, patient_id, as_text(name), birth_date, sex, age_on(recorded_at.date(), birth_date)),
        *(as_time(recorded_at), status, revision, priority_of(assessment._mapping), report.get("outcome")),
        *(_number(report, path) for path in _NUMBERS.values()),
        " ".join((report.get("voice_measures") or {}).get("unreliable", ())),
        " ".join(f"{problem['channel']}:{problem['code']}" for problem in report.get("problems", ())),
        (report.get("subtype") or {}).get("closer_to"),
        as_text(report.get("model_version", "")),
        *vars(answers).values(),
        review is not None,
        *(_review_cells(review) if review else [None] * 5),
        *(_number(report, path) for path in _LATER.values()),
        assessment.date_uncertain,
        assessment.worsening,
    ]


def _number(stored: Any, path: Sequence[str]) -> float | None:
    for name in path:
        stored = (stored or {}).get(name)
    return None if stored is None else round(stored, 4)


def _review_cells(review: Row) -> list[str]:
    reviewer, message, therapy = map(as_text, (review.clinician_name, review.message, review.therapy))
    return [review.verdict, reviewer, as_time(review.created_at), message, therapy]


def _identifiers(identifiers: Sequence[Identifier]) -> str:
    return as_text("; ".join(identifier.token for identifier in identifiers))


def _findings_cells(found: Row) -> list[object]:
    return [
        *(as_text("; ".join(found.diagnoses)), as_text(found.laryngoscopy), found.confirmed),
        *(_number(found._mapping, path) for path in _RATINGS.values()),
        *(found.vhi_10, as_text(found.note), found.after_score),
        *(as_text(found.clinician_name), as_time(found.created_at)),
    ]


def as_time(moment: datetime) -> str:
    """Spreadsheets know a time only if it has neither a T nor an offset."""
    return moment.replace(tzinfo=None).isoformat(" ", "seconds")
