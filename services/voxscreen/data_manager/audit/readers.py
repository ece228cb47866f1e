"""The trail as the care team or an admin may read it, a page at a time or as a CSV file."""

import codecs

from voxscreen.clinic import audit
from voxscreen.clinic.callers import Caller
from voxscreen.clinic.care_teams import own_patient
from voxscreen.data_manager.audit.queries import entries
from voxscreen.data_manager.audit.schemas import AuditEntry, AuditPage, Filters
from voxscreen.data_manager.exports.spreadsheet import INCOMPLETE, as_text, as_time, csv_bytes
from voxscreen.runtime.http.downloads import Pieces
from voxscreen.runtime.storage.database import Database

_ENTRIES_A_PIECE = 2000
_TEXTS = [name for name in AuditEntry.model_fields if name not in ("id", "created_at")]


def page_for(
    database: Database,
    reader: Caller,
    patient_id: str | None,
    filters: Filters,
    limit: int,
    cursor: str | None,
) -> AuditPage:
    if reader.kind == "admin":
        return _admins_page(database, patient_id, filters, limit, cursor)
    with database.read() as connection:
        own_patient(connection, reader, patient_id or "")
        return entries(connection, limit, cursor, filters, patient_id=patient_id)


def _admins_page(
    database: Database, patient_id: str | None, filters: Filters, limit: int, cursor: str | None
) -> AuditPage:
    """It ties no assessment to a patient, since an admin can receive webhooks with assessments' scores.

    They can also ask for any assessment and be refused, so such an entry must not say whose it was.
    """
    refusals = audit.REFUSED_ITEMS.values()
    with database.read() as connection:
        without = refusals if patient_id else ()
        page = entries(connection, limit, cursor, filters, patient_id=patient_id, without=without)
    for entry in page.items:
        if entry.patient_id and entry.subject_name is None:
            entry.subject_id = None
        if entry.action in refusals:
            entry.patient_id = None
    return page


def _lines(page: AuditPage) -> bytes:
    return csv_bytes(
        [
            entry.id,
            as_time(entry.created_at),
            *(as_text(getattr(entry, name) or "") for name in _TEXTS),
        ]
        for entry in page.items
    )


def csv_for(database: Database, reader: Caller, patient_id: str | None, filters: Filters) -> Pieces:
    """No connection is held between pieces, and leaving the care team takes effect during a download."""
    page = page_for(database, reader, patient_id, filters, _ENTRIES_A_PIECE, None)
    with database.write() as connection:
        audit.record(connection, reader, "export_audit", patient_id)
    yield codecs.BOM_UTF8 + csv_bytes([["id", "created_at_utc", *_TEXTS]]) + _lines(page)
    try:
        while page.next_cursor:
            page = page_for(database, reader, patient_id, filters, _ENTRIES_A_PIECE, page.next_cursor)
            yield _lines(page)
    except Exception:
        yield csv_bytes([[INCOMPLETE]])
        raise
