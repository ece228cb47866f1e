"""Reading and saving a clinician's findings."""

import sqlalchemy as sa

from voxscreen.clinic import audit
from voxscreen.clinic.assessments import State, change, require_not_withdrawn
from voxscreen.clinic.callers import Caller
from voxscreen.clinic.errors import Conflict
from voxscreen.clinic.tables import findings, users
from voxscreen.data_manager.findings.schemas import Findings, NewFindings
from voxscreen.runtime.context import Context

FINDINGS = (
    sa.select(*(column for column in findings.c if column.name != "number"))
    .add_columns(findings.c.number.label("version"), users.c.name.label("clinician_name"))
    .join(users)
    .order_by(findings.c.number)
)
_ITS_OWN = FINDINGS.where(findings.c.assessment_id == sa.bindparam("id"))


def findings_of(connection: sa.Connection, assessment_id: str) -> list[Findings]:
    """Every version, oldest first."""
    return [Findings(**row._asdict()) for row in connection.execute(_ITS_OWN, {"id": assessment_id})]


def save_findings(
    context: Context, connection: sa.Connection, clinician: Caller, state: State, sent: NewFindings
) -> Findings:
    """The caller holds the lock on the patient."""
    require_not_withdrawn(state)
    versions = findings_of(connection, state["id"])
    new = sent.model_dump(exclude={"version"})
    old = versions[-1].model_dump() if versions else {}
    if sent.after_score is None:
        same_labels = all(old.get(name) == new[name] for name in new.keys() - {"note", "after_score"})
        new["after_score"] = old["after_score"] if same_labels else state["probability"] is not None
    # The reply to the first attempt may have been lost.
    if all(old.get(name) == new[name] for name in new):
        return versions[-1]
    if sent.version not in (None, len(versions)):
        raise Conflict(
            "stale_findings", "The findings have changed since you opened them. Look at them again."
        )
    identity = {"assessment_id": state["id"], "number": len(versions) + 1, "clinician_id": clinician.id}
    connection.execute(sa.insert(findings), new | identity)
    change(context, connection, state, "correction", confirmed=sent.confirmed)
    audit.record(connection, clinician, "record_findings", state["patient_id"], subject_id=state["id"])
    return findings_of(connection, state["id"])[-1]
