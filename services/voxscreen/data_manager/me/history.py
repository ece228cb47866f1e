"""What a patient has sent."""

import sqlalchemy as sa
from pydantic import AwareDatetime, TypeAdapter

from voxscreen.clinic.tables import assessments, uploads
from voxscreen.data_manager.me.schemas import SentSitting
from voxscreen.runtime.fields import Id
from voxscreen.runtime.http.paging import Page, read_cursor, split_page

_CURSOR = TypeAdapter(tuple[AwareDatetime, Id])
_ANSWERED = sa.exists().where(uploads.c.assessment_id == assessments.c.id, uploads.c.answers.is_not(None))
_UNUSABLE = sa.or_(assessments.c.outcome.is_not_distinct_from("retake"), assessments.c.status == "failed")
_SITTINGS = (
    sa.select(*assessments.c["id", "recorded_at", "date_uncertain", "channels", "reviewed"])
    .add_columns(_ANSWERED.label("has_answers"), _UNUSABLE.label("unusable"))
    .where(assessments.c.withdrawn_at.is_(None))
    .order_by(assessments.c.recorded_at.desc(), assessments.c.id.desc())
)


def history(connection: sa.Connection, patient_id: str, limit: int, cursor: str | None) -> Page[SentSitting]:
    theirs = _SITTINGS.where(assessments.c.patient_id == patient_id)
    if cursor:
        theirs = theirs.where(sa.tuple_(*assessments.c["recorded_at", "id"]) < read_cursor(cursor, _CURSOR))
    rows, following = split_page(
        connection.execute(theirs.limit(limit + 1)).all(),
        limit,
        lambda row: (row.recorded_at.isoformat(), row.id),
    )
    return Page(items=[SentSitting(**row._asdict()) for row in rows], next_cursor=following)
