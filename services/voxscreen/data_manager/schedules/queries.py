"""Reading schedules. Callers check who may, and keep the audit trail."""

from typing import Any

import sqlalchemy as sa
from pydantic import AwareDatetime, TypeAdapter

from voxscreen.clinic.callers import Caller
from voxscreen.clinic.pairings import has_withdrawn_consent
from voxscreen.clinic.sittings.schedules import last_recorded
from voxscreen.clinic.tables import awaited, devices, patients, schedules
from voxscreen.data_manager.schedules.schemas import (
    MOST_COUNTED,
    OverdueCount,
    OverduePatient,
    PatientSchedule,
    Schedule,
)
from voxscreen.runtime.fields import Id, now
from voxscreen.runtime.http.paging import Page, read_cursor, split_page
from voxscreen.runtime.storage.database import Row
from voxscreen.runtime.time_zones import day_in

_CURSOR = TypeAdapter(tuple[AwareDatetime, Id])
_ORDER = awaited.c.overdue_at, awaited.c.patient_id
_SCHEDULES = sa.select(
    schedules, last_recorded(schedules.c.patient_id).scalar_subquery().label("last_recorded_at")
)
_HAS_DEVICE = sa.exists(devices.c.id).where(
    devices.c.patient_id == schedules.c.patient_id,
    devices.c.consented_at.is_not(None),
    devices.c.revoked_at.is_(None),
)


def _fields(row: Row) -> dict[str, Any]:
    late = (day_in(row.time_zone, now()) - row.due_on).days if row.due_on else 0
    return row._asdict() | {"days_overdue": max(late, 0)}


def schedule_of(connection: sa.Connection, patient_id: str) -> PatientSchedule:
    row = connection.execute(_SCHEDULES.where(schedules.c.patient_id == patient_id)).first()
    return PatientSchedule(schedule=Schedule(**_fields(row)) if row else None)


def _overdue_of(clinician: Caller) -> sa.Select[Any, Any]:
    return sa.select(*_ORDER).where(awaited.c.user_id == clinician.id, awaited.c.overdue_at <= now())


def count_overdue(connection: sa.Connection, clinician: Caller) -> OverdueCount:
    found = len(connection.execute(_overdue_of(clinician).limit(MOST_COUNTED + 1)).all())
    return OverdueCount(count=min(found, MOST_COUNTED), more=found > MOST_COUNTED)


def overdue(
    connection: sa.Connection, clinician: Caller, limit: int, cursor: str | None
) -> Page[OverduePatient]:
    theirs = _overdue_of(clinician)
    if cursor:
        theirs = theirs.where(sa.tuple_(*_ORDER) > read_cursor(cursor, _CURSOR))
    page = theirs.order_by(*_ORDER).limit(limit + 1).subquery()
    listing = (
        _SCHEDULES.add_columns(
            patients.c.name.label("patient_name"),
            _HAS_DEVICE.label("has_device"),
            has_withdrawn_consent(page.c.patient_id).correlate(page).label("consent_withdrawn"),
        )
        .join_from(page, schedules, schedules.c.patient_id == page.c.patient_id)
        .join(patients, patients.c.id == page.c.patient_id)
        .order_by(*page.c)
    )
    rows, next_cursor = split_page(
        connection.execute(listing).all(), limit, lambda row: (row.overdue_at.isoformat(), row.patient_id)
    )
    return Page(items=[OverduePatient(**_fields(row)) for row in rows], next_cursor=next_cursor)
