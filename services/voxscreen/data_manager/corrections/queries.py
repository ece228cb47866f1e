"""Reading what has been mended."""

import sqlalchemy as sa
from pydantic import AwareDatetime, TypeAdapter

from voxscreen.clinic.tables import assessments, corrections, users
from voxscreen.data_manager.corrections.schemas import Correction
from voxscreen.data_manager.worklist.schemas import Standing
from voxscreen.runtime.fields import Id
from voxscreen.runtime.http.paging import Page, read_cursor, split_page

CORRECTIONS = (
    sa.select(*(column for column in corrections.c if column.name != "moved_to"))
    .add_columns(users.c.name.label("clinician_name"))
    .join(users)
    .order_by(corrections.c.created_at)
)
_ITS_OWN = CORRECTIONS.where(corrections.c.assessment_id == sa.bindparam("id"))
_CURSOR = TypeAdapter(tuple[AwareDatetime, Id])


def corrections_of(connection: sa.Connection, assessment_id: str) -> list[Correction]:
    return [Correction(**row._asdict()) for row in connection.execute(_ITS_OWN, {"id": assessment_id})]


def withdrawn_page(
    connection: sa.Connection, patient_id: str, limit: int, cursor: str | None
) -> Page[Standing]:
    order = assessments.c["withdrawn_at", "id"]
    listing = sa.select(assessments).filter_by(patient_id=patient_id)
    listing = listing.where(assessments.c.withdrawn_at.is_not(None)).order_by(*map(sa.desc, order))
    if cursor:
        listing = listing.where(sa.tuple_(*order) < read_cursor(cursor, _CURSOR))
    fetched = connection.execute(listing.limit(limit + 1)).all()
    rows, next_cursor = split_page(fetched, limit, lambda row: (row.withdrawn_at.isoformat(), row.id))
    return Page(items=[Standing(**row._asdict()) for row in rows], next_cursor=next_cursor)
