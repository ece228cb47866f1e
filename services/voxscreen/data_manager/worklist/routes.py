"""The worklist: a clinician's assessments, unreviewed and most worrying first."""

import hashlib
from typing import Annotated

from fastapi import APIRouter, Depends, Header, Response

from voxscreen.clinic import audit
from voxscreen.clinic.http.admission import Clinician
from voxscreen.data_manager.worklist.queries import worklist_page
from voxscreen.data_manager.worklist.schemas import Filters, WorklistEntry
from voxscreen.runtime.http.app import InContext
from voxscreen.runtime.http.paging import Cursor, Limit, Page

router = APIRouter(prefix="/v1", tags=["assessments"])


@router.get("/assessments", response_model=Page[WorklistEntry], responses={304: {"description": "Unchanged"}})
def list_assessments(
    context: InContext,
    clinician: Clinician,
    filters: Annotated[Filters, Depends()],
    limit: Limit = 50,
    cursor: Cursor = None,
    if_none_match: Annotated[str, Header()] = "",
) -> Response:
    """Poll it with the last reply's ETag in `If-None-Match`."""
    with context.database.read() as connection:
        page = worklist_page(connection, clinician, filters, limit, cursor)
    body = page.model_dump_json().encode()
    etag = f'"{hashlib.sha256(body).hexdigest()[:32]}"'
    if etag in if_none_match:
        return Response(status_code=304, headers={"ETag": etag})
    audit.record_read(context.database, clinician, "see_in_list", (entry.patient_id for entry in page.items))
    return Response(body, media_type="application/json", headers={"ETag": etag})
