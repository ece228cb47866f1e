"""Noting a change for other systems, in the transaction that makes it.

An entry names one thing, and is blank once that is erased. `data_manager/changes` numbers and lists them.
"""

from typing import Literal, get_args

import sqlalchemy as sa

from voxscreen.clinic.tables import audit, changes, former_ids

Act = Literal["review", "correction", "withdrawal"]
ACTS = get_args(Act)
CHANGES = {
    "assessment.update": "It was opened, or anything else changed, such as its recordings or its revision",
    "assessment.review": "A clinician reviewed it, for the first time or again",
    "assessment.correction": "Its date was corrected, or a clinician added or changed their findings",
    "assessment.withdrawal": (
        "It was entered in error. One that is moved to another patient is withdrawn, and a new one opens"
    ),
    "patient.enrolment": "A patient was enrolled",
    "patient.correction": "Their details or identifiers changed, and with them all of their reports",
    "patient.merge": "`former_patient_id` was merged into this patient, which changes the reports of both",
    "patient.erasure": "They were erased, with all of their reports and all earlier entries about them",
}
_INSERT = sa.insert(changes)


def note_assessment(connection: sa.Connection, assessment_id: str, kind: Act | Literal["update"]) -> None:
    connection.execute(_INSERT, {"kind": f"assessment.{kind}", "assessment_id": assessment_id})


def note_patient(
    connection: sa.Connection, patient_id: str, kind: Literal["enrolment", "correction"]
) -> None:
    connection.execute(_INSERT, {"kind": f"patient.{kind}", "patient_id": patient_id})


def note_merge(connection: sa.Connection, former_id: str) -> None:
    connection.execute(_INSERT, {"kind": "patient.merge", "former_id": former_id})


def note_erasure(connection: sa.Connection, patient_id: str) -> None:
    """Under their former ids too, since a client may not have seen the merge. Call it before they go."""
    merged = connection.scalars(sa.select(former_ids.c.id).filter_by(patient_id=patient_id)).all()
    for known_as in (patient_id, *merged):
        # Only the audit trail may keep an erased patient's id, so the entry points there.
        entry = connection.scalar(sa.select(audit.c.id).filter_by(patient_id=known_as).limit(1))
        connection.execute(_INSERT, {"kind": "patient.erasure", "audit_id": entry})
