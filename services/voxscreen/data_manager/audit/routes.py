"""Viewing the audit trail."""

from datetime import datetime
from typing import Annotated

import sqlalchemy as sa
from fastapi import APIRouter, Query
from pydantic import BaseModel, Field, TypeAdapter

from voxscreen.clinic.callers import Admin, Clinician, Kind
from voxscreen.clinic.care_teams import own_patient
from voxscreen.clinic.tables import audit, users
from voxscreen.runtime.fields import Id
from voxscreen.runtime.http.app import InContext
from voxscreen.runtime.http.paging import Cursor, Limit, Number, Page, read_cursor, split_page

router = APIRouter(prefix="/v1", tags=["audit"])
_CURSOR = TypeAdapter(Number)


class AuditEntry(BaseModel):
    id: int
    created_at: datetime
    actor_id: str
    actor_kind: Kind
    actor_name: str | None = Field(description="Null for a device or the operator")
    action: str
    patient_id: str | None
    subject_id: str | None = Field(description="The assessment, device, user or webhook that was acted on")
    subject_name: str | None = Field(description="When the subject is a user")
    request_id: str


def _entries(
    connection: sa.Connection, limit: int, cursor: str | None, **equal: str | None
) -> Page[AuditEntry]:
    actors, subjects = users.alias(), users.alias()
    listing = (
        sa.select(audit, actors.c.name.label("actor_name"), subjects.c.name.label("subject_name"))
        .outerjoin_from(audit, actors, actors.c.id == audit.c.actor_id)
        .outerjoin(subjects, subjects.c.id == audit.c.subject_id)
        .where(*(audit.c[name] == value for name, value in equal.items() if value))
    )
    if cursor:
        listing = listing.where(audit.c.id < read_cursor(cursor, _CURSOR))
    found = connection.execute(listing.order_by(audit.c.id.desc()).limit(limit + 1)).all()
    rows, next_cursor = split_page(found, limit, lambda row: row.id)
    return Page(items=[AuditEntry(**row._mapping) for row in rows], next_cursor=next_cursor)


@router.get("/patients/{patient_id}/audit")
def list_patient_audit(
    context: InContext, clinician: Clinician, patient_id: Id, limit: Limit = 50, cursor: Cursor = None
) -> Page[AuditEntry]:
    """Who read or changed this patient's data, newest first."""
    with context.database.read() as connection:
        own_patient(connection, clinician, patient_id)
        return _entries(connection, limit, cursor, patient_id=patient_id)


@router.get("/audit")
def list_audit(
    context: InContext,
    admin: Admin,
    actor_id: Annotated[Id | None, Query()] = None,
    patient_id: Annotated[Id | None, Query()] = None,
    limit: Limit = 50,
    cursor: Cursor = None,
) -> Page[AuditEntry]:
    """The whole trail, newest first. Patients appear only as ids."""
    with context.database.read() as connection:
        page = _entries(connection, limit, cursor, actor_id=actor_id, patient_id=patient_id)
    for entry in page.items:
        # An admin can receive webhooks; an assessment's id here would tie their scores to a patient.
        if entry.patient_id and entry.subject_name is None:
            entry.subject_id = None
    return page
