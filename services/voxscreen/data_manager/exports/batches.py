"""Walking through many assessments, with no connection held while the caller downloads.

The order is by patient and time of recording. Only a correction changes those, unlike the worklist's order,
so reviews and new results make no row go missing or repeat. Each batch comes from the caller's worklist as it
is then, so it has nothing withdrawn, and leaving a care team takes effect during a download.
"""

from collections.abc import Iterator, Sequence
from typing import Any

import sqlalchemy as sa

from voxscreen.clinic import audit
from voxscreen.clinic.callers import Caller
from voxscreen.clinic.care_teams import patients_of
from voxscreen.clinic.tables import assessments
from voxscreen.data_manager.patients.name_search import first_matches
from voxscreen.data_manager.worklist.queries import is_listed
from voxscreen.data_manager.worklist.schemas import Filters
from voxscreen.runtime.storage.database import Database, Row

PATIENTS_A_BATCH = 500
ASSESSMENTS_A_BATCH = 250
_ORDER = assessments.c["patient_id", "recorded_at", "id"]


def assessment_batches(
    database: Database, clinician: Caller, filters: Filters, columns: "sa.Select[*tuple[Any, ...]]"
) -> Iterator[Sequence[Row]]:
    """`columns` selects from the assessments, with their `patient_id`, `recorded_at` and `id`."""
    for patient_ids in _patient_batches(database, clinician, filters):
        last: Row | None = None
        while True:
            remaining = [each for each in patient_ids if last is None or each >= last.patient_id]
            batch = columns.where(assessments.c.patient_id.in_(remaining)).order_by(*_ORDER)
            if last:
                batch = batch.where(sa.tuple_(*_ORDER) > (last.patient_id, last.recorded_at, last.id))
            with database.read() as connection:
                batch = batch.where(is_listed(clinician, filters))
                rows = connection.execute(batch.limit(ASSESSMENTS_A_BATCH)).all()
            if rows:
                yield rows
            if len(rows) < ASSESSMENTS_A_BATCH:
                break
            last = rows[-1]


def withdrawn_batches(database: Database, patient_id: str) -> Iterator[Sequence[Row]]:
    """These are on no worklist, so the caller must check who may see them."""
    theirs = (
        sa.select(assessments).filter_by(patient_id=patient_id).where(assessments.c.withdrawn_at.is_not(None))
    )
    with database.read() as connection:
        rows = connection.execute(theirs.order_by(assessments.c.withdrawn_at)).all()
    for start in range(0, len(rows), ASSESSMENTS_A_BATCH):
        yield rows[start : start + ASSESSMENTS_A_BATCH]


def _patient_batches(database: Database, clinician: Caller, filters: Filters) -> Iterator[Sequence[str]]:
    theirs = patients_of(clinician.id)
    patient_id, last = theirs.selected_columns.patient_id, ""
    if filters.patient_id:
        theirs = theirs.filter_by(patient_id=filters.patient_id)
    while True:
        with database.read() as connection:
            later = theirs.where(patient_id > last)
            batch = first_matches(connection, later, filters.q, [patient_id], PATIENTS_A_BATCH)
        found = [row.patient_id for row in batch]
        if not found:
            return
        yield found
        last = found[-1]


def audited(
    database: Database, clinician: Caller, action: str, batches: Iterator[Sequence[Row]]
) -> Iterator[Sequence[Row]]:
    """Puts one entry in each patient's trail before passing on any of their rows."""
    previous = None
    for rows in batches:
        if new := {row.patient_id for row in rows} - {previous}:
            with database.write() as connection:
                audit.record(connection, clinician, action, *new)
        previous = rows[-1].patient_id
        yield rows


def rows_by_assessment(
    connection: sa.Connection, selection: "sa.Select[*tuple[Any, ...]]", batch: Sequence[Row]
) -> dict[str, list[Row]]:
    """The rows of `selection` that belong to each assessment of the batch, in the order it gives."""
    found: dict[str, list[Row]] = {assessment.id: [] for assessment in batch}
    for row in connection.execute(selection.where(selection.selected_columns.assessment_id.in_(found))).all():
        found[row.assessment_id].append(row)
    return found
