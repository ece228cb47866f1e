"""The steps in a patient's treatment. Callers check who may, and hold the lock on the patient."""

import sqlalchemy as sa

from voxscreen.clinic.errors import Conflict, Invalid, NotFound
from voxscreen.clinic.tables import milestones
from voxscreen.data_manager.trends.schemas import Milestone, NewMilestone
from voxscreen.runtime.storage.database import Row

MOST = 200


def milestones_of(connection: sa.Connection, patient_id: str) -> list[Milestone]:
    theirs = (
        sa.select(milestones).filter_by(patient_id=patient_id).order_by(*milestones.c["day", "created_at"])
    )
    return [Milestone(**row._mapping) for row in connection.execute(theirs)]


def save_milestone(
    connection: sa.Connection, patient: Row, body: NewMilestone, milestone_id: str | None = None
) -> Milestone:
    """Adds one, or replaces the one named. Adding the same again, as after a lost reply, gives the first."""
    if body.day < patient.birth_date:
        raise Invalid("invalid", "day: is before the patient's birth")
    values = body.model_dump()
    if milestone_id:
        saving = sa.update(milestones).filter_by(id=milestone_id, patient_id=patient.id).returning(milestones)
        if (row := connection.execute(saving, values).first()) is None:
            raise NotFound("milestone")
        return Milestone(**row._mapping)
    existing = milestones_of(connection, patient.id)
    if same := next((each for each in existing if each.model_dump(exclude={"id"}) == values), None):
        return same
    if len(existing) >= MOST:
        raise Conflict("too_many_milestones", f"A patient can have {MOST} milestones. Remove one first.")
    adding = sa.insert(milestones).values(patient_id=patient.id).returning(milestones)
    return Milestone(**connection.execute(adding, values).one()._mapping)


def remove_milestone(connection: sa.Connection, patient_id: str, milestone_id: str) -> None:
    if not connection.execute(
        sa.delete(milestones).filter_by(id=milestone_id, patient_id=patient_id)
    ).rowcount:
        raise NotFound("milestone")
