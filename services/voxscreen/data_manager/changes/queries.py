"""Reading the list of changes."""

from datetime import UTC, datetime

import sqlalchemy as sa
from pydantic import TypeAdapter

from voxscreen.clinic.errors import Gone
from voxscreen.clinic.tables import assessments, audit, changes, former_ids
from voxscreen.data_manager.changes.schemas import Change, Changes
from voxscreen.runtime.http.paging import Number, read_cursor, write_cursor

# A restored database gives its next numbers a second time, so a cursor has its entry's time too.
Place = tuple[Number, datetime]
_PLACE = TypeAdapter(Place)
_BEGINNING = (0, datetime(1970, 1, 1, tzinfo=UTC))
_PLACES = sa.select(*changes.c["number", "created_at"])
_ENTRIES = (
    sa.select(
        changes.c.number,
        changes.c.kind.label("type"),
        changes.c.created_at.label("changed_at"),
        changes.c.assessment_id,
        changes.c.former_id.label("former_patient_id"),
        sa.func.coalesce(*(table.c.patient_id for table in (changes, assessments, former_ids, audit))).label(
            "patient_id"
        ),
    )
    .outerjoin_from(changes, assessments)
    .outerjoin(former_ids, former_ids.c.id == changes.c.former_id)
    .outerjoin(audit, audit.c.id == changes.c.audit_id)
    .order_by(changes.c.number)
)


def starting_place(connection: sa.Connection, cursor: str | None, since: datetime | None) -> Place:
    """The entry after which to go on."""
    if cursor:
        place = read_cursor(cursor, _PLACE)
        if place not in (_BEGINNING, connection.execute(_PLACES.filter_by(number=place[0])).first()):
            raise Gone(
                "cursor_lost",
                "The clinic has been restored from a backup that is older than this cursor. Start again "
                "with none. What you hold and that list does not name is no longer here.",
            )
        return place
    if since and since > _BEGINNING[1]:
        earlier = _PLACES.where(changes.c.numbered_at < since).order_by(changes.c.numbered_at.desc())
        if last := connection.execute(earlier.limit(1)).first():
            return last.number, last.created_at
    return _BEGINNING


def changes_after(connection: sa.Connection, place: Place, limit: int) -> Changes:
    # Blank entries count towards the limit, so that a run of them cannot make a page slow.
    fetched = connection.execute(_ENTRIES.where(changes.c.number > place[0]).limit(limit + 1)).all()
    rows = fetched[:limit]
    number, moment = (rows[-1].number, rows[-1].changed_at) if rows else place
    return Changes(
        items=[Change(**row._asdict()) for row in rows if row.patient_id],
        cursor=write_cursor((number, moment.isoformat())),
        more=len(fetched) > limit,
    )


def changes_of(connection: sa.Connection, patient_id: str) -> list[Change]:
    """For the patient's export."""
    ways = (
        changes.c.patient_id == patient_id,
        assessments.c.patient_id == patient_id,
        former_ids.c.patient_id == patient_id,
    )
    rows = [row for way in ways for row in connection.execute(_ENTRIES.where(way).order_by(None))]
    return sorted((Change(**row._asdict()) for row in rows), key=lambda change: change.changed_at)
