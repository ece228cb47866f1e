"""Reading the audit trail."""

import sqlalchemy as sa
from pydantic import TypeAdapter

from voxscreen.clinic.tables import audit, former_ids, users
from voxscreen.data_manager.audit.schemas import AuditEntry
from voxscreen.runtime.http.paging import Number, Page, read_cursor, split_page

_CURSOR = TypeAdapter(Number)


def entries(
    connection: sa.Connection,
    limit: int,
    cursor: str | None,
    patient_id: str | None = None,
    **equal: str | None,
) -> Page[AuditEntry]:
    actors, subjects = users.alias(), users.alias()
    listing = (
        sa.select(audit, actors.c.name.label("actor_name"), subjects.c.name.label("subject_name"))
        .outerjoin_from(audit, actors, actors.c.id == audit.c.actor_id)
        .outerjoin(subjects, subjects.c.id == audit.c.subject_id)
        .where(*(audit.c[name] == value for name, value in equal.items() if value))
    )
    if patient_id:
        # The trail is never rewritten, so that of a merged patient is under the id that they had.
        merged = connection.scalars(sa.select(former_ids.c.id).filter_by(patient_id=patient_id))
        listing = listing.where(audit.c.patient_id.in_([patient_id, *merged]))
    if cursor:
        listing = listing.where(audit.c.id < read_cursor(cursor, _CURSOR))
    fetched = connection.execute(listing.order_by(audit.c.id.desc()).limit(limit + 1)).all()
    rows, next_cursor = split_page(fetched, limit, lambda row: row.id)
    return Page(items=[AuditEntry(**row._mapping) for row in rows], next_cursor=next_cursor)
