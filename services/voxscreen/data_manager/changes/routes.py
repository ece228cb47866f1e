"""The list of what has changed."""

from fastapi import APIRouter

from voxscreen.clinic import audit
from voxscreen.clinic.http.admission import ChangeReader
from voxscreen.data_manager.changes.numbering import number_batch
from voxscreen.data_manager.changes.queries import changes_after, starting_place
from voxscreen.data_manager.changes.schemas import Bookmark, Changes, Since
from voxscreen.runtime.http.app import InContext
from voxscreen.runtime.http.paging import Limit

router = APIRouter(prefix="/v1", tags=["changes"])


@router.get("/changes")
def list_changes(
    context: InContext, client: ChangeReader, since: Since = None, cursor: Bookmark = None, limit: Limit = 100
) -> Changes:
    """Every change to a patient or an assessment. Going on from each reply's `cursor` misses none.

    After a restore from a backup, a cursor that is newer than the backup gets 410 `cursor_lost`.
    """
    backlog = number_batch(context.database)
    with context.database.read() as connection:
        page = changes_after(connection, starting_place(connection, cursor, since), limit)
    page.more |= backlog
    audit.record_read(context.database, client, "see_in_list", (change.patient_id for change in page.items))
    return page
