"""Reading the audit trail.

Every index has the action just before the time. A page is a merge of one range for each wanted action,
so a filter never steps over the entries that it leaves out, however many they are.
"""

import heapq
from collections.abc import Collection, Iterator, Sequence
from datetime import UTC, datetime
from itertools import islice

import sqlalchemy as sa
from pydantic import AwareDatetime, TypeAdapter

from voxscreen.clinic.audit import REFERENCE_LENGTH, SEEN_IN_A_LIST
from voxscreen.clinic.errors import Invalid
from voxscreen.clinic.tables import audit, clients, former_ids, users
from voxscreen.data_manager.audit.schemas import AuditEntry, AuditPage, Filters, Whose
from voxscreen.runtime.http.paging import Number, read_cursor, split_page
from voxscreen.runtime.storage.database import Row

Place = tuple[datetime, int]
Conditions = Sequence[sa.ColumnElement[bool]]

_CURSOR = TypeAdapter(tuple[AwareDatetime, Number])
# A year before and after these can be written in any time zone.
_EARLIEST, _LATEST = datetime(2, 1, 1, tzinfo=UTC), datetime(9999, 1, 1, tzinfo=UTC)
_FIRST_FETCH = 16
_UNFILTERED = Filters()


def patient_named(connection: sa.Connection, whose: Whose) -> str | None:
    """The trail is asked, not the patients, since it outlives one who is erased."""
    if not whose.reference:
        return whose.patient_id
    if whose.patient_id:
        raise Invalid("invalid", "reference: give this or patient_id, not both")
    start, patient_id = whose.reference.lower(), audit.c.patient_id
    if len(start) < REFERENCE_LENGTH:
        raise Invalid("invalid", f"reference: has at least {REFERENCE_LENGTH} characters")
    matching = sa.select(patient_id).where(patient_id >= start, patient_id < f"{start}~").limit(1)
    first: str | None = connection.scalar(matching.order_by(patient_id))
    if first is None:
        raise Invalid("unknown_reference", "No patient has this reference.", field="reference")
    if first != connection.scalar(matching.order_by(patient_id.desc())):
        detail = "Two patients have this reference. Ask the care team for the whole id."
        raise Invalid("ambiguous_reference", detail, field="reference")
    return first


def _scopes(connection: sa.Connection, patient_id: str | None, actor_id: str | None) -> list[Conditions]:
    """Each fixes the first column of one index. A patient who was merged has entries under several ids."""
    if patient_id is None:
        return [[audit.c.actor_id == actor_id] if actor_id else []]
    present = connection.scalar(sa.select(former_ids.c.patient_id).filter_by(id=patient_id)) or patient_id
    ids = [present, *connection.scalars(sa.select(former_ids.c.id).filter_by(patient_id=present))]
    return [[audit.c.patient_id == each] for each in ids]


def _actions(connection: sa.Connection, scope: Conditions) -> Sequence[str]:
    """Hops through the index from one action to the next, where DISTINCT would read all of it."""
    least = sa.select(audit.c.action).where(*scope).order_by(audit.c.action).limit(1)
    found = sa.select(least.scalar_subquery().label("name")).cte("found", recursive=True)
    following = least.where(audit.c.action > found.c.name).scalar_subquery()
    found = found.union_all(sa.select(following).where(found.c.name.is_not(None)))
    return connection.scalars(sa.select(found.c.name).where(found.c.name.is_not(None))).all()


def _place(row: Row) -> Place:
    return row.created_at, row.id


def _range(connection: sa.Connection, conditions: Conditions, before: Place) -> Iterator[Row]:
    """Fetches more only as the merge takes it."""
    newest = sa.select(audit).where(*conditions).order_by(audit.c.created_at.desc(), audit.c.id.desc())
    size = _FIRST_FETCH
    while True:
        older = sa.tuple_(audit.c.created_at, audit.c.id) < before
        rows = connection.execute(newest.where(older).limit(size)).all()
        yield from rows
        if len(rows) < size:
            return
        before, size = _place(rows[-1]), 2 * size


def _wanted(filters: Filters, action: str) -> bool:
    return action == filters.action if filters.action else filters.lists or action != SEEN_IN_A_LIST


def _within_reason(moment: datetime) -> datetime:
    return min(max(moment, _EARLIEST), _LATEST)


def _shown(connection: sa.Connection, rows: Sequence[Row]) -> list[AuditEntry]:
    ids = {each for row in rows for each in (row.actor_id, row.subject_id) if each}
    named = sa.select(*users.c["id", "name", "email"]).where(users.c.id.in_(ids))
    names = {user.id: (user.name, user.email) for user in connection.execute(named)}
    programs = sa.select(*clients.c["id", "name"]).where(clients.c.id.in_(ids - names.keys()))
    names |= {client.id: (client.name, None) for client in connection.execute(programs)}
    items = []
    for row in rows:
        entry = row._asdict()
        for part in ("actor", "subject"):
            entry[f"{part}_name"], entry[f"{part}_email"] = names.get(entry[f"{part}_id"], (None, None))
        items.append(AuditEntry(**entry))
    return items


def entries(
    connection: sa.Connection,
    limit: int,
    cursor: str | None,
    filters: Filters = _UNFILTERED,
    *,
    patient_id: str | None,
    without: Collection[str] = (),
) -> AuditPage:
    """Newest first. Of the actions `without`, the page shows no sign."""
    before = filters.until or _LATEST, 0
    moment, number = min(before, read_cursor(cursor, _CURSOR)) if cursor else before
    before = _within_reason(moment), number
    narrower = [audit.c.created_at >= _within_reason(filters.since)] if filters.since else []
    if patient_id and filters.actor_id:
        # As an expression, so that the patient's short trail is read and never the actor's long one.
        narrower.append(audit.c.actor_id.concat("") == filters.actor_id)
    parts = [
        (scope, action)
        for scope in _scopes(connection, patient_id, filters.actor_id)
        for action in _actions(connection, scope)
        if action not in without
    ]
    ranges = [
        _range(connection, [*scope, audit.c.action == action, *narrower], before)
        for scope, action in parts
        if _wanted(filters, action)
    ]
    fetched = list(islice(heapq.merge(*ranges, key=_place, reverse=True), limit + 1))
    rows, next_cursor = split_page(fetched, limit, lambda row: (row.created_at.isoformat(), row.id))
    actions = sorted({action for _, action in parts})
    return AuditPage(items=_shown(connection, rows), next_cursor=next_cursor, actions=actions)
