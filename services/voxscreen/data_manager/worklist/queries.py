"""Reading a clinician's worklist. Each combination of filters is one range of one index."""

from collections.abc import Sequence

import sqlalchemy as sa
from pydantic import TypeAdapter

from voxscreen.clinic.assessments import first_rank
from voxscreen.clinic.callers import Caller
from voxscreen.clinic.errors import Invalid
from voxscreen.clinic.tables import assessments, patients, worklist
from voxscreen.data_manager.patients.name_search import Listing, first_matches, matches, unindexed
from voxscreen.data_manager.worklist.schemas import Filters, Order, WorklistEntry
from voxscreen.runtime.fields import Id, Instant
from voxscreen.runtime.http.paging import Number, Page, read_cursor, rows_in_order, split_page
from voxscreen.runtime.storage.database import Row

_RANKED, _DATED = TypeAdapter(tuple[Number, Id]), TypeAdapter(tuple[Instant, Id])
_BY_RANK = worklist.c.rank, worklist.c.assessment_id
_BY_DATE = assessments.c.recorded_at, assessments.c.id
_ENTRIES = sa.select(
    assessments, patients.c.name.label("patient_name"), patients.c.birth_date.label("patient_birth_date")
).join(patients)
_CHOSEN = _ENTRIES.where(assessments.c.id.in_(sa.bindparam("ids", expanding=True)))


def _ranked(clinician: Caller, filters: Filters, after: tuple[int, str] | None = None) -> Listing:
    """Under all filters but the search. It has one bound at each end, as SQLite uses only one of two."""
    listing = sa.select(*_BY_RANK, worklist.c.patient_id).filter_by(user_id=clinician.id)
    if filters.patient_id:
        listing = listing.filter_by(patient_id=filters.patient_id)
    for column in worklist.c["status", "outcome"]:
        if value := getattr(filters, column.name):
            listing = listing.where((unindexed(column) if filters.patient_id else column) == value)
    if filters.reviewed:
        after = max(after or (0, ""), (first_rank("reviewed"), ""))
    if after:
        listing = listing.where(sa.tuple_(*_BY_RANK) > after)
    if filters.worrying or filters.reviewed is False:
        listing = listing.where(worklist.c.rank < first_rank("pending" if filters.worrying else "reviewed"))
    return listing


def is_listed(clinician: Caller, filters: Filters) -> sa.Exists:
    """A test of one assessment: whether it is on the clinician's worklist and passes the filters."""
    passing = _ranked(clinician, filters).where(matches(worklist.c.patient_id, filters.q)).whereclause
    assert passing is not None
    return sa.exists().where(worklist.c.assessment_id == assessments.c.id, unindexed(passing))


def _by_rank(
    connection: sa.Connection, clinician: Caller, filters: Filters, limit: int, cursor: str | None
) -> tuple[Sequence[Row], str | None]:
    listing = _ranked(clinician, filters, read_cursor(cursor, _RANKED) if cursor else None)
    if filters.patient_id:
        listing = listing.where(matches(worklist.c.patient_id, filters.q))
    search = "" if filters.patient_id else filters.q
    found = first_matches(connection, listing, search, _BY_RANK, limit + 1)
    page, next_cursor = split_page(found, limit, lambda row: (row.rank, row.assessment_id))
    return rows_in_order(connection, _CHOSEN, [row.assessment_id for row in page]), next_cursor


def _by_date(
    connection: sa.Connection, clinician: Caller, filters: Filters, limit: int, cursor: str | None
) -> tuple[Sequence[Row], str | None]:
    if not filters.patient_id:
        raise Invalid("invalid", "order: can be `newest` only for one `patient_id`")
    entries = _ENTRIES.where(assessments.c.patient_id == filters.patient_id, is_listed(clinician, filters))
    if cursor:
        entries = entries.where(sa.tuple_(*_BY_DATE) < read_cursor(cursor, _DATED))
    fetched = connection.execute(entries.order_by(*map(sa.desc, _BY_DATE)).limit(limit + 1)).all()
    return split_page(fetched, limit, lambda row: (row.recorded_at.isoformat(), row.id))


def worklist_page(
    connection: sa.Connection,
    clinician: Caller,
    filters: Filters,
    order: Order,
    limit: int,
    cursor: str | None,
) -> Page[WorklistEntry]:
    read = _by_date if order == "newest" else _by_rank
    rows, next_cursor = read(connection, clinician, filters, limit, cursor)
    return Page[WorklistEntry](items=[WorklistEntry(**row._mapping) for row in rows], next_cursor=next_cursor)
