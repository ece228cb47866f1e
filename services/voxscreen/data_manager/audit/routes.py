"""Viewing and exporting the audit trail."""

from typing import Annotated

from fastapi import APIRouter, Depends, Response

from voxscreen.clinic.http.admission import Admin, Clinician
from voxscreen.data_manager.audit.queries import patient_named
from voxscreen.data_manager.audit.readers import csv_for, page_for
from voxscreen.data_manager.audit.schemas import AuditPage, Filters, Whose
from voxscreen.runtime.fields import Id, now
from voxscreen.runtime.http.app import InContext
from voxscreen.runtime.http.downloads import Download, Pieces, gives, saved_as
from voxscreen.runtime.http.paging import Cursor, Limit

router = APIRouter(prefix="/v1", tags=["audit"])
_CSV = gives("text/csv", "One row for each entry, newest first")


def _chosen_patient(context: InContext, admin: Admin, whose: Annotated[Whose, Depends()]) -> str | None:
    with context.database.read() as connection:
        return patient_named(connection, whose)


def _file(rows: Pieces) -> Response:
    return Download(rows, "text/csv", saved_as(f"audit-{now().date()}.csv"))


Filtered = Annotated[Filters, Depends()]
Chosen = Annotated[str | None, Depends(_chosen_patient)]


@router.get("/patients/{patient_id}/audit")
def list_patient_audit(
    context: InContext,
    clinician: Clinician,
    patient_id: Id,
    filters: Filtered,
    limit: Limit = 50,
    cursor: Cursor = None,
) -> AuditPage:
    """Who read or changed this patient's data, or was refused it, newest first."""
    return page_for(context.database, clinician, patient_id, filters, limit, cursor)


@router.get("/patients/{patient_id}/audit.csv", **_CSV)
def export_patient_audit(
    context: InContext, clinician: Clinician, patient_id: Id, filters: Filtered
) -> Response:
    """All of this patient's entries that pass the filters."""
    return _file(csv_for(context.database, clinician, patient_id, filters))


@router.get("/audit")
def list_audit(
    context: InContext,
    admin: Admin,
    patient: Chosen,
    filters: Filtered,
    limit: Limit = 50,
    cursor: Cursor = None,
) -> AuditPage:
    """The whole trail, newest first. Patients appear only as ids."""
    return page_for(context.database, admin, patient, filters, limit, cursor)


@router.get("/audit.csv", **_CSV)
def export_audit(context: InContext, admin: Admin, patient: Chosen, filters: Filtered) -> Response:
    """All entries that pass the filters. Patients appear only as ids."""
    return _file(csv_for(context.database, admin, patient, filters))
