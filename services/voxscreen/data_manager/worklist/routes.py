"""The worklist: a clinician's assessments, unreviewed and most worrying first."""

import hashlib
from dataclasses import dataclass
from datetime import date, datetime
from typing import Annotated, Any

import sqlalchemy as sa
from fastapi import APIRouter, Depends, Header, Query, Response
from pydantic import BaseModel, Field, TypeAdapter

from voxscreen.clinic import audit
from voxscreen.clinic.assessments import Priority, State, Status, Verdict, first_rank
from voxscreen.clinic.callers import Caller, Clinician
from voxscreen.clinic.tables import assessments, patients, worklist
from voxscreen.data_manager.patients.name_search import Search, ordered_matches
from voxscreen.results.measures import CHANNELS, Channel
from voxscreen.results.report import Outcome
from voxscreen.runtime.fields import Id
from voxscreen.runtime.http.app import InContext
from voxscreen.runtime.http.paging import Cursor, Limit, Number, Page, read_cursor, split_page

router = APIRouter(prefix="/v1", tags=["assessments"])
_CURSOR = TypeAdapter(tuple[Number, Id])
_ORDER = worklist.c.rank, worklist.c.assessment_id


class Standing(BaseModel):
    """Where an assessment stands."""

    id: str
    patient_id: str
    recorded_at: datetime
    status: Status = Field(description="`pending` while any recording is undecided")
    revision: int = Field(description="0 until the first decision")
    channels: list[Channel] = Field(description="Those that have been received")
    outcome: Outcome | None
    probability: float | None
    priority: Priority = Field(description="Raised by a warning sign; urgent for trouble breathing")
    repeated_retakes: bool
    has_failure: bool = Field(description="Whether a recording failed, and no later one has replaced it")
    escalated: bool
    reviewed: bool = Field(description="Whether the present revision has a review")
    verdict: Verdict | None


class WorklistEntry(Standing):
    patient_name: str
    patient_birth_date: date


def channels_of(state: State) -> list[Channel]:
    return [channel for channel in CHANNELS if state[f"has_{channel}"]]


@dataclass(frozen=True)
class Filters:
    q: Search = ""
    patient_id: Annotated[Id | None, Query()] = None
    status: Status | None = None
    outcome: Outcome | None = None
    reviewed: bool | None = None
    worrying: Annotated[bool, Query(description="Only what is unreviewed and would be escalated")] = False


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


@router.get("/assessments", response_model=Page[WorklistEntry], responses={304: {"description": "Unchanged"}})
def list_assessments(
    context: InContext,
    clinician: Clinician,
    filters: Annotated[Filters, Depends()],
    limit: Limit = 50,
    cursor: Cursor = None,
    if_none_match: Annotated[str, Header()] = "",
) -> Response:
    """Poll it with the last reply's ETag in `If-None-Match`."""
    with context.database.read() as connection:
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
        found = connection.execute(entries).all()
    rows, next_cursor = split_page(found, limit, lambda row: (row.rank, row.id))
    items = [WorklistEntry(**row._mapping, channels=channels_of(row._mapping)) for row in rows]
    body = Page[WorklistEntry](items=items, next_cursor=next_cursor).model_dump_json().encode()
    etag = f'"{hashlib.sha256(body).hexdigest()[:32]}"'
    if etag in if_none_match:
        return Response(status_code=304, headers={"ETag": etag})
    audit.record_read(context.database, clinician, "see_in_list", (row.patient_id for row in rows))
    return Response(body, media_type="application/json", headers={"ETag": etag})
