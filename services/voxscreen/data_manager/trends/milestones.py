"""The steps in a patient's treatment. Callers check who may, and hold the lock on the patient."""

import sqlalchemy as sa

from voxscreen.clinic.errors import Conflict, Invalid, NotFound
from voxscreen.clinic.tables import milestones
from voxscreen.data_manager.trends.schemas import CorrectedMilestone, Milestone, NewMilestone
from voxscreen.runtime.storage.database import Row

MOST = 200


def milestones_of(connection: sa.Connection, patient_id: str) -> list[Milestone]:
    theirs = (
        sa.select(milestones).filter_by(patient_id=patient_id).order_by(*milestones.c["day", "created_at"])
    )
    return [Milestone(**row._mapping) for row in connection.execute(theirs)]


def _values(patient: Row, body: NewMilestone) -> dict[str, object]:
    if body.day < patient.birth_date:
        raise Invalid("invalid", "day: is before the patient's birth")
    return body.model_dump(exclude={"version"})


def replace_milestone(
    connection: sa.Connection, patient: Row, milestone_id: str, body: CorrectedMilestone
) -> Milestone:
    """The same again, as after a lost reply, changes nothing."""
    values, this = _values(patient, body), {"id": milestone_id, "patient_id": patient.id}
    if (row := connection.execute(sa.select(milestones).filter_by(**this)).first()) is None:
        raise NotFound("milestone")
    if not values.items() <= row._asdict().items():
        if body.version not in (None, row.version):
            raise Conflict(
                "stale_details", "The milestone has changed since you opened it. Look at it again."
            )
        saving = sa.update(milestones).filter_by(**this).returning(milestones)
        row = connection.execute(saving, values | {"version": row.version + 1}).one()
    return Milestone(**row._mapping)


def save_milestone(connection: sa.Connection, patient: Row, body: NewMilestone) -> Milestone:
    """Adding the same again, as after a lost reply, gives the first."""
    values, existing = _values(patient, body), milestones_of(connection, patient.id)
    if same := next((each for each in existing if values.items() <= dict(each).items()), None):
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
