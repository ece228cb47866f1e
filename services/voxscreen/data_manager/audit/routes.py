"""Viewing the audit trail."""

from typing import Annotated

from fastapi import APIRouter, Query

from voxscreen.clinic.care_teams import own_patient
from voxscreen.clinic.http.admission import Admin, Clinician
from voxscreen.data_manager.audit.queries import entries
from voxscreen.data_manager.audit.schemas import AuditEntry
from voxscreen.runtime.fields import Id
from voxscreen.runtime.http.app import InContext
from voxscreen.runtime.http.paging import Cursor, Limit, Page

router = APIRouter(prefix="/v1", tags=["audit"])


@router.get("/patients/{patient_id}/audit")
def list_patient_audit(
    context: InContext, clinician: Clinician, patient_id: Id, limit: Limit = 50, cursor: Cursor = None
) -> Page[AuditEntry]:
    """Who read or changed this patient's data, newest first."""
    with context.database.read() as connection:
        own_patient(connection, clinician, patient_id)
        return entries(connection, limit, cursor, patient_id=patient_id)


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
        page = entries(connection, limit, cursor, actor_id=actor_id, patient_id=patient_id)
    for entry in page.items:
        # An admin can receive webhooks; an assessment's id here would tie their scores to a patient.
        if entry.patient_id and entry.subject_name is None:
            entry.subject_id = None
    return page
