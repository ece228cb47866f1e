"""A clinician's inbox, which needs no set-up."""

from typing import Annotated

from fastapi import APIRouter, Query

from voxscreen.clinic import audit
from voxscreen.clinic.http.admission import Clinician
from voxscreen.data_manager.inbox.queries import inbox_page, mark_read_up_to
from voxscreen.data_manager.inbox.schemas import Inbox, ReadMark
from voxscreen.runtime.http.app import InContext
from voxscreen.runtime.http.paging import Cursor, Limit

router = APIRouter(prefix="/v1/notifications", tags=["notifications"])
Unread = Annotated[bool, Query(description="Only those that are unread")]


@router.get("")
def list_notifications(
    context: InContext, clinician: Clinician, unread: Unread = False, limit: Limit = 50, cursor: Cursor = None
) -> Inbox:
    """Newest first, and only for patients whose care team the caller is still in."""
    with context.database.read() as connection:
        inbox = inbox_page(connection, clinician, limit, cursor, unread=unread)
    audit.record_read(context.database, clinician, "see_in_list", (item.patient_id for item in inbox.items))
    return inbox


@router.post("/read", status_code=204)
def mark_read(context: InContext, clinician: Clinician, body: ReadMark) -> None:
    """Marks the caller's notifications as read, up to the given one."""
    mark_read_up_to(context.database, clinician, body.up_to)
