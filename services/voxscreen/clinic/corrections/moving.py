"""Moving an assessment to the patient whose voice it is.

It is withdrawn, and a new one takes its uploads, recordings and revisions. So a health record that has filed
it under the wrong patient is told to strike it out, advice written for one patient never reaches the other,
and erasing either patient takes only what is theirs.
"""

from collections.abc import Collection
from typing import Any

import sqlalchemy as sa

from voxscreen.clinic.assessments import EventKind, State, change, open_assessment, status_of, tell_care_team
from voxscreen.clinic.callers import Caller
from voxscreen.clinic.care_teams import lock_own_assessment, own_assessment
from voxscreen.clinic.corrections.history import note_correction, rework_history
from voxscreen.clinic.corrections.sharing import lock_both, only_in_team, require_agreed
from voxscreen.clinic.corrections.withdrawal import withdraw
from voxscreen.clinic.errors import Conflict, Invalid
from voxscreen.clinic.jobs import EXTRACT, REVISE_FOR_AGE
from voxscreen.clinic.sittings.dating import is_before_birth
from voxscreen.clinic.sittings.retakes import ends_in_repeated_retakes
from voxscreen.clinic.tables import assessments, corrections, events, findings, recordings, revisions, uploads
from voxscreen.results.minors import age_on, is_minor
from voxscreen.runtime.context import Context
from voxscreen.runtime.storage.database import Row

# The columns of an assessment that both have afterwards, and those that only the new one has.
COPIED = ("recorded_at", "date_uncertain", "channels", "priority", "status", "revision")
RESULTS = (
    *("voice_scored", "speech_scored", "outcome", "probability", "cpps_db", "f0_hz", "model_version"),
    "has_failure",
)


def _hand_over_uploads(connection: sa.Connection, old: State, new: State) -> None:
    """They keep their ids, so a job that has failed can still be retried."""
    owners = {"assessment_id": new["id"], "patient_id": new["patient_id"]}
    keyed = sa.select(
        *uploads.c["assessment_id", "patient_id", "sender_id", "idempotency_key", "recorded_at"]
    )
    keyed = keyed.filter_by(assessment_id=old["id"]).where(uploads.c.idempotency_key.is_not(None))
    # A sender's retry must find that it has been received, or it would make the same mistake again.
    receipts = [row._asdict() | {"fingerprint": ""} for row in connection.execute(keyed)]
    connection.execute(sa.update(recordings).filter_by(assessment_id=old["id"]), owners)
    connection.execute(
        sa.update(uploads).filter_by(assessment_id=old["id"]), owners | {"idempotency_key": None}
    )
    if receipts:
        connection.execute(sa.insert(uploads), receipts)
    # A revision cannot be updated.
    taken = connection.execute(sa.delete(revisions).filter_by(assessment_id=old["id"]).returning(revisions))
    if rows := [row._asdict() | {"assessment_id": new["id"]} for row in taken]:
        connection.execute(sa.insert(revisions), rows)


def _resume_work(context: Context, connection: sa.Connection, new: State) -> None:
    """A job that is under way may look in the old assessment, and give up. Every job is safe to repeat."""
    pending = sa.select(recordings.c.upload_id).filter_by(assessment_id=new["id"], state="pending")
    for upload_id in set(connection.scalars(pending)):
        context.queues.enqueue(connection, EXTRACT, upload_id)
    if new["revision"]:
        context.queues.enqueue(connection, REVISE_FOR_AGE, new["id"])


def _empty(context: Context, connection: sa.Connection, old: State, *columns: str) -> None:
    blanks: dict[str, Any] = {name: None if assessments.c[name].nullable else False for name in columns}
    status = status_of(revision=old["revision"], any_pending=False)
    change(context, connection, old, status=status, priority="routine", repeated_retakes=False, **blanks)
    unsaid = {"outcome": None, "probability": None, "priority": "routine"}
    connection.execute(sa.update(events).filter_by(assessment_id=old["id"]), unsaid)


def _news(state: State) -> list[EventKind]:
    applying: dict[EventKind, bool] = {
        "warning_sign": state["priority"] != "routine",
        "decision": state["outcome"] not in (None, "retake"),
        "failure": state["has_failure"],
        "repeated_retakes": state["repeated_retakes"],
    }
    return [kind for kind, applies in applying.items() if applies]


def _moved_already(connection: sa.Connection, state: State, patient: Row) -> str | None:
    moves = sa.select(corrections.c.moved_to).filter_by(assessment_id=state["id"], kind="moved_away")
    moved_to: str | None = connection.scalar(moves)
    there = sa.select(assessments.c.id).filter_by(id=moved_to, patient_id=patient.id)
    if moved_to and not connection.scalar(there):
        raise Conflict("moved", "This assessment has already been moved to another patient.")
    return moved_to


def move(
    context: Context,
    connection: sa.Connection,
    clinician: Caller,
    assessment_id: str,
    *,
    patient_id: str,
    reason: str,
    share_with: Collection[str],
    with_findings: bool,
) -> str:
    """Returns the new assessment's id. Moving a withdrawn one to its own patient enters it again."""
    wrong_id = own_assessment(connection, clinician, assessment_id).patient_id
    _, patient = lock_both(connection, clinician, wrong_id, patient_id)
    old = lock_own_assessment(connection, clinician, assessment_id)
    if moved_to := _moved_already(connection, old, patient):
        return moved_to
    if wrong_id == patient_id and not old["withdrawn_at"]:
        raise Invalid("same_patient", "patient_id: is the patient who has it already")
    if is_before_birth(old["recorded_at"], patient.birth_date):
        raise Invalid(
            "recorded_before_birth", "It was recorded before that patient was born. Check both dates."
        )
    require_agreed(only_in_team(connection, patient_id, not_of=wrong_id), share_with)

    # A withdrawal notes the reason itself.
    further_reason = reason if old["withdrawn_at"] else ""
    old = withdraw(context, connection, clinician, old, reason)
    new = open_assessment(
        context, connection, patient_id=patient_id, recorded_at=old["recorded_at"], priority="routine"
    )
    _hand_over_uploads(connection, old, new)
    taken = (*RESULTS, "confirmed") if with_findings else RESULTS
    if with_findings:
        connection.execute(
            sa.update(findings).filter_by(assessment_id=old["id"]), {"assessment_id": new["id"]}
        )
    repeated = ends_in_repeated_retakes(connection, patient_id, new["id"])
    standing = {name: old[name] for name in (*COPIED, *taken)}
    standing["minor"] = is_minor(age_on(old["recorded_at"].date(), patient.birth_date))
    new = change(context, connection, new, repeated_retakes=repeated, **standing)
    _empty(context, connection, old, *taken, "worsening")
    note_correction(connection, clinician, old, "moved_away", further_reason, moved_to=new["id"])
    # The reason may name the other patient.
    note_correction(connection, clinician, new, "moved_here", "")
    for kind in _news(new):
        tell_care_team(context, connection, new, kind)
    _resume_work(context, connection, new)
    rework_history(context, connection, patient_id)
    return str(new["id"])
