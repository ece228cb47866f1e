"""Reading a clinician's worklist."""

from typing import Any

import sqlalchemy as sa
from pydantic import TypeAdapter

from voxscreen.clinic.assessments import first_rank
from voxscreen.clinic.callers import Caller
from voxscreen.clinic.tables import assessments, patients, worklist
from voxscreen.data_manager.patients.name_search import ordered_matches
from voxscreen.data_manager.worklist.schemas import Filters, WorklistEntry
from voxscreen.runtime.fields import Id
from voxscreen.runtime.http.paging import Number, Page, read_cursor, split_page

_CURSOR = TypeAdapter(tuple[Number, Id])
_ORDER = worklist.c.rank, worklist.c.assessment_id


def listed_ids(connection: sa.Connection, clinician: Caller, filters: Filters) -> sa.Select[Any, Any]:
    """The `rank` and `assessment_id` of the clinician's assessments that pass the filters, in order."""
    equal = {name: value for name in ("patient_id", "status", "outcome") if (value := getattr(filters, name))}
    listing = sa.select(*_ORDER).filter_by(user_id=clinician.id, **equal)
    if filters.reviewed is not None:
        boundary = first_rank("reviewed")
        listing = listing.where(
            worklist.c.rank >= boundary if filters.reviewed else worklist.c.rank < boundary
        )
    if filters.worrying:
        listing = listing.where(worklist.c.rank < first_rank("pending"))
    return ordered_matches(connection, listing, filters.q, worklist.c.patient_id, _ORDER)


def worklist_page(
    connection: sa.Connection, clinician: Caller, filters: Filters, limit: int, cursor: str | None
) -> Page[WorklistEntry]:
    listing = listed_ids(connection, clinician, filters)
    if cursor:
        listing = listing.where(sa.tuple_(*_ORDER) > read_cursor(cursor, _CURSOR))
    page = listing.limit(limit + 1).subquery()
    entries = (
        sa.select(assessments, patients.c.name.label("patient_name"))
        .add_columns(patients.c.birth_date.label("patient_birth_date"))
        .join_from(page, assessments, assessments.c.id == page.c.assessment_id)
        .join(patients)
        .order_by(*page.c)
    )
    fetched = connection.execute(entries).all()
    rows, next_cursor = split_page(fetched, limit, lambda row: (row.rank, row.id))
    items = [WorklistEntry(**row._mapping) for row in rows]
    return Page[WorklistEntry](items=items, next_cursor=next_cursor)
