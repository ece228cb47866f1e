"""Attempts on what is not the caller's, for the audit trail. The request's own transaction is over by now."""

from collections.abc import Mapping
from contextlib import suppress
from uuid import UUID

import sqlalchemy as sa

from voxscreen.clinic import audit
from voxscreen.clinic.callers import Caller
from voxscreen.clinic.care_teams import own_patient
from voxscreen.clinic.errors import NotFound
from voxscreen.clinic.tables import assessments, devices, patients, recordings
from voxscreen.runtime.storage.database import Database

_OWNERS = {
    "patient_id": patients.c.id,
    "assessment_id": assessments.c.patient_id,
    "recording_id": recordings.c.patient_id,
    "device_id": devices.c.patient_id,
}


def _target(connection: sa.Connection, named: Mapping[str, str]) -> tuple[str | None, str | None]:
    """The patient whom a route's parameters lead to, and the thing of theirs that it named."""
    for name, owner in _OWNERS.items():
        with suppress(KeyError, ValueError):
            thing = str(UUID(named[name]))
            if patient_id := connection.scalar(sa.select(owner).where(owner.table.c.id == thing)):
                return patient_id, None if thing == patient_id else thing
    return None, None


def _is_hidden(connection: sa.Connection, caller: Caller, patient_id: str) -> bool:
    with suppress(NotFound):
        own_patient(connection, caller, patient_id)
        return False
    return True


def note_refusal(
    database: Database, caller: Caller, named: Mapping[str, str], *, reading: bool, forbidden: bool
) -> None:
    """Unless the route is `forbidden` to the caller, only what exists counts, so made-up ids add nothing."""
    with database.read() as connection:
        patient_id, subject_id = _target(connection, named)
        if not forbidden and not (patient_id and _is_hidden(connection, caller, patient_id)):
            return
    attempt = "read" if reading else "change"
    action = audit.REFUSED_ITEMS[attempt] if subject_id else f"refused_{attempt}"
    audit.record_read(database, caller, action, [patient_id], subject_id)
