"""Moving and merging join two patients' records, and must give nobody access unnoticed."""

from collections.abc import Collection

import sqlalchemy as sa

from voxscreen.clinic.callers import Caller
from voxscreen.clinic.care_teams import own_patient, team_of
from voxscreen.clinic.errors import Conflict
from voxscreen.runtime.storage.database import Row


def lock_both(connection: sa.Connection, clinician: Caller, one_id: str, other_id: str) -> tuple[Row, Row]:
    """In the order of their ids, or two clinicians who work in opposite directions would wait for ever."""
    locked = {key: own_patient(connection, clinician, key, lock=True) for key in sorted({one_id, other_id})}
    return locked[one_id], locked[other_id]


def only_in_team(connection: sa.Connection, patient_id: str, *, not_of: str) -> list[Row]:
    shared = {member.id for member in connection.execute(team_of(not_of))}
    return [member for member in connection.execute(team_of(patient_id)).all() if member.id not in shared]


def require_agreed(gaining: Collection[Row], agreed: Collection[str]) -> None:
    if unagreed := sorted(member.name for member in gaining if member.id not in agreed):
        detail = f"The care teams differ. This would give access to: {', '.join(unagreed)}."
        raise Conflict("care_teams_differ", detail, share_with=sorted(member.id for member in gaining))
