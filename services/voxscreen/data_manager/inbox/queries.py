"""Reading a clinician's inbox."""

import sqlalchemy as sa
from pydantic import TypeAdapter

from voxscreen.clinic.assessments import first_rank
from voxscreen.clinic.callers import Caller
from voxscreen.clinic.care_teams import cares_for
from voxscreen.clinic.notices.mail_server import mail_state
from voxscreen.clinic.tables import events, notifications, patients, worklist
from voxscreen.data_manager.inbox.schemas import MOST_COUNTED, Inbox, Notification
from voxscreen.runtime.http.paging import Number, read_cursor, split_page
from voxscreen.runtime.storage.database import Database

_MARKED_AT_ONCE = 2000
_CURSOR = TypeAdapter(Number)
_SHOWN = notifications.c.shelved == sa.false()
_URGENT = (
    sa.select(worklist.c.assessment_id)
    .where(worklist.c.user_id == sa.bindparam("user"), worklist.c.rank < first_rank("raised"))
    .order_by(*worklist.c["rank", "assessment_id"])
    .limit(MOST_COUNTED)
)


def inbox_page(
    connection: sa.Connection, clinician: Caller, limit: int, cursor: str | None, *, unread: bool
) -> Inbox:
    listing = (
        sa.select(
            *notifications.c["id", "read"],
            *events.c["kind", "assessment_id", "revision", "outcome", "probability", "priority"],
            *events.c["patient_id", "created_at", "dealt_with"],
            patients.c.name.label("patient_name"),
        )
        .join_from(notifications, events)
        .join(patients, patients.c.id == events.c.patient_id)
        .where(notifications.c.user_id == clinician.id, _SHOWN, cares_for(clinician.id, events.c.patient_id))
        .order_by(notifications.c.id.desc())
    )
    unseen = listing.where(notifications.c.read == sa.false())
    counting = sa.select(sa.func.count()).select_from(unseen.limit(MOST_COUNTED).subquery())
    listing = unseen if unread else listing
    if cursor:
        listing = listing.where(notifications.c.id < read_cursor(cursor, _CURSOR))
    fetched = connection.execute(listing.limit(limit + 1)).all()
    rows, next_cursor = split_page(fetched, limit, lambda row: row.id)
    items = [Notification(**row._mapping) for row in rows]
    return Inbox(
        items=items,
        next_cursor=next_cursor,
        unread=connection.execute(counting).scalar_one(),
        urgent=list(connection.scalars(_URGENT, {"user": clinician.id})),
        mail=mail_state(connection, clinician.id),
    )


def mark_read_up_to(database: Database, clinician: Caller, newest_id: int) -> None:
    seen = sa.select(notifications.c.id).filter_by(user_id=clinician.id, read=False).where(_SHOWN)
    batch = seen.where(notifications.c.id <= newest_id).order_by(notifications.c.id).limit(_MARKED_AT_ONCE)
    marking, marked = sa.update(notifications).where(notifications.c.id.in_(batch)), _MARKED_AT_ONCE
    while marked == _MARKED_AT_ONCE:
        with database.write_in_bulk() as connection:
            marked = connection.execute(marking, {"read": True}).rowcount
