"""The worklist: a clinician's assessments, unreviewed and most worrying first."""

import hashlib
import time
from functools import lru_cache
from typing import Annotated

from fastapi import APIRouter, Depends, Header, Response

from voxscreen.clinic import activity, audit
from voxscreen.clinic.http.admission import Clinician
from voxscreen.data_manager.worklist.queries import worklist_page
from voxscreen.data_manager.worklist.schemas import Filters, Order, WorklistEntry
from voxscreen.runtime.http.app import InContext
from voxscreen.runtime.http.paging import Cursor, Limit, Page

router = APIRouter(prefix="/v1", tags=["assessments"])
# A change that was made behind the services' backs shows after this.
_TRUSTED_S = 60


@lru_cache(maxsize=10_000)
def _etags_given(occasion: str) -> set[str]:
    """What this process has replied to the same question on the same state of the worklist."""
    return set()


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:32]


@router.get("/assessments", response_model=Page[WorklistEntry], responses={304: {"description": "Unchanged"}})
def list_assessments(
    context: InContext,
    clinician: Clinician,
    filters: Annotated[Filters, Depends()],
    order: Order = "priority",
    limit: Limit = 50,
    cursor: Cursor = None,
    if_none_match: Annotated[str, Header(description="The `ETag` of the last reply to this request")] = "",
) -> Response:
    """The caller's worklist: unreviewed and most worrying first. Poll it with `If-None-Match`."""
    with context.database.read() as connection:
        state = activity.stamp(connection, clinician.id), time.monotonic() // _TRUSTED_S
        given = _etags_given(_digest(ascii((clinician.id, filters, order, limit, cursor, state)).encode()))
        if known := next((etag for etag in tuple(given) if etag in if_none_match), None):
            return Response(status_code=304, headers={"ETag": known})
        page = worklist_page(connection, clinician, filters, order, limit, cursor)
    body = page.model_dump_json().encode()
    etag = f'"{_digest(body)}"'
    given.add(etag)
    if etag in if_none_match:
        return Response(status_code=304, headers={"ETag": etag})
    audit.record_read(context.database, clinician, "see_in_list", (entry.patient_id for entry in page.items))
    return Response(body, media_type="application/json", headers={"ETag": etag})
