"""A clinician's inbox, which needs no set-up."""

from datetime import datetime

import sqlalchemy as sa
from fastapi import APIRouter
from pydantic import BaseModel, Field, TypeAdapter

from voxscreen.clinic import audit
from voxscreen.clinic.assessments import EventKind, Priority
from voxscreen.clinic.callers import Clinician
from voxscreen.clinic.tables import care_teams, events, notifications, patients
from voxscreen.results.report import Outcome
from voxscreen.runtime.http.app import InContext
from voxscreen.runtime.http.paging import Cursor, Limit, Number, Page, read_cursor, split_page

router = APIRouter(prefix="/v1/notifications", tags=["notifications"])
_CURSOR = TypeAdapter(Number)
_MOST_COUNTED = 100


class Notification(BaseModel):
    id: int
    kind: EventKind
    assessment_id: str
    revision: int = Field(description="The revision it speaks of; a later one may exist")
    outcome: Outcome | None
    probability: float | None
    priority: Priority
    patient_id: str
    patient_name: str
    read: bool
    created_at: datetime


class Inbox(Page[Notification]):
    unread: int = Field(description=f"Counted up to {_MOST_COUNTED}")


class ReadMark(BaseModel):
    up_to: Number = Field(description="The id of the newest notification that the clinician has seen")


@router.get("")
def list_notifications(
    context: InContext, clinician: Clinician, unread: bool = False, limit: Limit = 50, cursor: Cursor = None
) -> Inbox:
    """Newest first, and only for patients whose care team the caller is still in."""
    listing = (
        sa.select(
            *notifications.c["id", "read"],
            *events.c["kind", "assessment_id", "revision", "outcome", "probability", "priority"],
            *events.c["patient_id", "created_at"],
            patients.c.name.label("patient_name"),
        )
        .join_from(notifications, events)
        .join(
            care_teams,
            (care_teams.c.patient_id == events.c.patient_id) & (care_teams.c.user_id == clinician.id),
        )
        .join(patients, patients.c.id == events.c.patient_id)
        .where(notifications.c.user_id == clinician.id)
        .order_by(notifications.c.id.desc())
    )
    unseen = listing.where(notifications.c.read == sa.false())
    counting = sa.select(sa.func.count()).select_from(unseen.limit(_MOST_COUNTED).subquery())
    listing = unseen if unread else listing
    if cursor:
        listing = listing.where(notifications.c.id < read_cursor(cursor, _CURSOR))
    with context.database.read() as connection:
        found, count = (
            connection.execute(listing.limit(limit + 1)).all(),
            connection.execute(counting).scalar_one(),
        )
    rows, next_cursor = split_page(found, limit, lambda row: row.id)
    audit.record_read(context.database, clinician, "see_in_list", (row.patient_id for row in rows))
    return Inbox(items=[Notification(**row._mapping) for row in rows], next_cursor=next_cursor, unread=count)


@router.post("/read", status_code=204)
def mark_read(context: InContext, clinician: Clinician, body: ReadMark) -> None:
    seen = sa.update(notifications).filter_by(user_id=clinician.id, read=False)
    with context.database.write() as connection:
        connection.execute(seen.where(notifications.c.id <= body.up_to), {"read": True})
