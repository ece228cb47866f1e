"""One patient's assessments, which unlike a worklist are the same for every caller."""

import sqlalchemy as sa
from pydantic import TypeAdapter

from voxscreen.clinic import audit
from voxscreen.clinic.callers import Caller
from voxscreen.clinic.care_teams import own_patient
from voxscreen.clinic.tables import assessments
from voxscreen.data_manager.worklist.schemas import Standing
from voxscreen.runtime.fields import Id, Instant
from voxscreen.runtime.http.paging import Page, read_cursor, split_page
from voxscreen.runtime.storage.database import Database

_CURSOR = TypeAdapter(tuple[Instant, Id])


def newest_first(
    database: Database, caller: Caller, patient_id: str, limit: int, cursor: str | None, *, withdrawn: bool
) -> Page[Standing]:
    """Those that count by when they were recorded, or the others by when they were withdrawn."""
    withdrawn_at = assessments.c.withdrawn_at
    order = withdrawn_at if withdrawn else assessments.c.recorded_at, assessments.c.id
    listing = sa.select(assessments).filter_by(patient_id=patient_id).order_by(*map(sa.desc, order))
    listing = listing.where(withdrawn_at.is_not(None) if withdrawn else withdrawn_at.is_(None))
    with database.read() as connection:
        own_patient(connection, caller, patient_id)
        if cursor:
            listing = listing.where(sa.tuple_(*order) < read_cursor(cursor, _CURSOR))
        fetched = connection.execute(listing.limit(limit + 1)).all()
    audit.record_read(database, caller, "see_in_list", [patient_id])
    rows, next_cursor = split_page(fetched, limit, lambda row: (row._mapping[order[0]].isoformat(), row.id))
    return Page(items=[Standing(**row._asdict()) for row in rows], next_cursor=next_cursor)
