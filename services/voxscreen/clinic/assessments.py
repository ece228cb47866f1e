"""How an assessment changes. Every change happens under the lock on its patient."""

from collections.abc import Iterable, Mapping
from datetime import timedelta
from typing import Any, Literal

import sqlalchemy as sa

from voxscreen.clinic import activity
from voxscreen.clinic.errors import Conflict
from voxscreen.clinic.integration.changes import Act, note_assessment
from voxscreen.clinic.jobs import ANNOUNCE, PLACE_IN_LINE
from voxscreen.clinic.sittings import schedules
from voxscreen.clinic.tables import assessments, care_teams, events, patients, recordings, uploads, worklist
from voxscreen.runtime.context import Context
from voxscreen.runtime.fields import new_id, now
from voxscreen.runtime.storage import wakeups
from voxscreen.runtime.storage.database import Row

State = Mapping[Any, Any]
Status = Literal["pending", "decided", "failed"]
Priority = Literal["routine", "raised", "urgent"]
Worsening = Literal["measured", "possible"]
Verdict = Literal["healthy", "pathological", "retake"]
EventKind = Literal[
    "decision",
    "changed_outcome",
    "failure",
    "repeated_retakes",
    "warning_sign",
    "escalation",
    "consent_withdrawn",
    "changed_after_review",
    "worsening",
]

# The worklist's order. Down to "borderline", an assessment is worrying and must not be left waiting.
CONCERNS = (
    "urgent",
    "raised",
    "pathological",
    "failed",
    "repeated_retakes",
    "borderline",
    "pending",
    "retake",
    "healthy",
    "reviewed",
)
_BAND = 10**15
_SECONDS = 10**11

_LOCK = sa.select(patients.c.id).with_for_update(key_share=True)
_LOCK_BY_ASSESSMENT = _LOCK.where(
    patients.c.id == sa.select(assessments.c.patient_id).filter_by(id=sa.bindparam("id")).scalar_subquery()
)
_READ = sa.select(assessments).filter_by(id=sa.bindparam("id"))
_HOLDER = sa.select(uploads.c.assessment_id).filter_by(id=sa.bindparam("id"))
_UPDATE = sa.update(assessments).filter_by(id=sa.bindparam("assessment"))
_UPDATE_WORKLISTS = sa.update(worklist).filter_by(assessment_id=sa.bindparam("assessment"))
_LISTED = "rank", "status", "outcome", "model_version", "confirmed"
_ENTRIES = sa.select(
    assessments.c.id.label("assessment_id"),
    care_teams.c.user_id,
    *assessments.c["patient_id", "created_at", *_LISTED],
).join_from(assessments, care_teams, care_teams.c.patient_id == assessments.c.patient_id)
_COLUMNS = list(_ENTRIES.selected_columns.keys())
_LIST_ASSESSMENT = sa.insert(worklist).from_select(
    _COLUMNS, _ENTRIES.where(assessments.c.id == sa.bindparam("id"))
)
_LIST_HISTORY = sa.insert(worklist).from_select(
    _COLUMNS,
    _ENTRIES.where(
        assessments.c.patient_id == sa.bindparam("patient"),
        assessments.c.withdrawn_at.is_(None),
        care_teams.c.user_id == sa.bindparam("user"),
    ),
)
ABOUT_THE_ASSESSMENT = events.c.kind != "consent_withdrawn"
"""The events that a review or a withdrawal settles. That of consent only hangs on the latest assessment."""
_INSERT, _INSERT_EVENT = sa.insert(assessments), sa.insert(events).returning(events)


def first_rank(concern: str) -> int:
    return CONCERNS.index(concern) * _BAND


def priority_of(state: State) -> Priority:
    """The answers' priority, which is what is stored, or that of a worsening if that is higher."""
    answered: Priority = state["priority"]
    return "raised" if answered == "routine" and state.get("worsening") else answered


def _concern(state: State) -> str:
    if state["reviewed"] or state.get("withdrawn_at"):
        return "reviewed"
    applying = {priority_of(state), state["outcome"] or state["status"]}
    if state["repeated_retakes"]:
        applying.add("repeated_retakes")
    if state["has_failure"]:
        applying.add("failed")
    # Nothing applies to answers that came alone and hold no warning sign.
    return next((concern for concern in CONCERNS if concern in applying), "healthy")


def rank(state: State) -> int:
    """Sorts by concern, then the likeliest disorder, then the longest wait. Reviewed ones go newest first."""
    concern, seconds = _concern(state), int(state["recorded_at"].timestamp())
    if concern == "reviewed":
        return first_rank(concern) + _SECONDS - seconds
    return first_rank(concern) + round(1000 * (1 - (state["probability"] or 0))) * _SECONDS + seconds


def is_worrying(state: State) -> bool:
    """A reviewed or withdrawn assessment never is."""
    return rank(state) < first_rank("pending")


def _derive(context: Context, state: State) -> dict[str, Any]:
    position, due = rank(state), None
    if is_worrying(state) and not state["escalated"]:
        settings = context.settings
        patience_s = settings.escalate_after_s
        if state["priority"] == "urgent":
            patience_s = min(patience_s, settings.escalate_urgent_after_s)
        due = now() + timedelta(seconds=patience_s)
        due = min(due, state["escalate_at"] or due)
    return {"rank": position, "escalate_at": due}


def open_assessment(context: Context, connection: sa.Connection, **values: Any) -> State:
    state = (
        dict.fromkeys(assessments.c.keys())
        | {column.name: False for column in assessments.c if isinstance(column.type, sa.Boolean)}
        | {"id": new_id(), "status": "pending", "revision": 0, "channels": [], "created_at": now()}
        | values
    )
    state |= _derive(context, state)
    connection.execute(_INSERT, state)
    connection.execute(_LIST_ASSESSMENT, {"id": state["id"]})
    note_assessment(connection, str(state["id"]), "update")
    return state


def add_to_worklists(connection: sa.Connection, user_id: str, patient_ids: Iterable[str]) -> None:
    connection.execute(_LIST_HISTORY, [{"patient": key, "user": user_id} for key in patient_ids])
    activity.note_for(connection, user_id)


def lock_assessment(connection: sa.Connection, assessment_id: str) -> State | None:
    """Locks the patient and reads the assessment. None if the patient has been erased."""
    while True:
        locked = connection.scalar(_LOCK_BY_ASSESSMENT, {"id": assessment_id})
        state = connection.execute(_READ, {"id": assessment_id}).mappings().first()
        if state is None:
            return None
        # While this waited, its patient may have been merged into another.
        if state["patient_id"] == locked:
            activity.note_for_team(connection, state["patient_id"])
            return state


def _lock_upload(connection: sa.Connection, upload_id: str) -> State | None:
    """None too if it was moved while this waited: locking a second patient now could end in a deadlock."""
    assessment_id = connection.scalar(_HOLDER, {"id": upload_id})
    state = lock_assessment(connection, assessment_id) if assessment_id else None
    return state if connection.scalar(_HOLDER, {"id": upload_id}) == assessment_id else None


def require_not_withdrawn(state: State) -> None:
    if state["withdrawn_at"]:
        raise Conflict("withdrawn", "This assessment has been withdrawn.")


def change(
    context: Context, connection: sa.Connection, before: State, act: Act | None = None, /, **changes: Any
) -> State:
    """Writes the changes and all that follows from them, and wakes anyone waiting on the assessment.

    `act` is what a clinician has done to it, of which webhooks are told.
    """
    # A new result or a new priority is not what the care team was reminded of, so it gets its own reminder.
    if any(changes.get(name, before[name]) != before[name] for name in ("revision", "priority", "worsening")):
        changes["escalated"] = False
    changes |= _derive(context, {**before, **changes})
    state = {**before, **changes}
    connection.execute(_UPDATE, changes | {"assessment": state["id"]})
    listed = {name: state[name] for name in _LISTED}
    connection.execute(_UPDATE_WORKLISTS, listed | {"assessment": state["id"]})
    if any(state[name] != before[name] for name in schedules.DEPENDS_ON):
        schedules.update_due_date(connection, state["patient_id"])
    if state["status"] != "pending":
        wakeups.send(connection, state["id"])
    note_assessment(connection, state["id"], act or "update")
    if act:
        _announce(context, connection, state, act)
    return state


def status_of(*, revision: int, any_pending: bool) -> Status:
    return "pending" if any_pending else "decided" if revision else "failed"


def add_event(
    connection: sa.Connection, state: State, kind: EventKind | Act, *, announced: bool = False
) -> Row:
    event = {name: state[name] for name in ("patient_id", "revision", "outcome", "probability")}
    event |= {
        "assessment_id": state["id"],
        "kind": kind,
        "priority": priority_of(state),
        "announced": announced,
    }
    return connection.execute(_INSERT_EVENT, event).one()


def _announce(context: Context, connection: sa.Connection, state: State, kind: EventKind | Act) -> None:
    event = add_event(connection, state, kind)
    context.queues.enqueue(connection, ANNOUNCE, event.id, place=PLACE_IN_LINE[event.priority])


def tell_care_team(context: Context, connection: sa.Connection, state: State, kind: EventKind) -> None:
    if not state["withdrawn_at"]:
        _announce(context, connection, state, kind)


def fail_recordings(context: Context, connection: sa.Connection, upload_id: str, *channels: str) -> None:
    """Fails the upload's undecided recordings (all, or those of `channels`), and tells the care team."""
    state = _lock_upload(connection, upload_id)
    failing = sa.update(recordings).filter_by(upload_id=upload_id, state="pending").values(state="failed")
    if channels:
        failing = failing.where(recordings.c.channel.in_(channels))
    if state is None or not connection.execute(failing).rowcount:
        return
    others = connection.scalar(
        sa.select(recordings.c.id).filter_by(assessment_id=state["id"], state="pending")
    )
    status = status_of(revision=state["revision"], any_pending=others is not None)
    failed = change(context, connection, state, status=status, has_failure=True, escalated=False)
    tell_care_team(context, connection, failed, "failure")


def reopen_recordings(context: Context, connection: sa.Connection, upload_id: str) -> bool:
    """Makes the upload's failed recordings pending again, except where a later one has taken the slot."""
    state = _lock_upload(connection, upload_id)
    if state is None or state["withdrawn_at"]:
        return False
    others = recordings.alias()
    taken = sa.select(others.c.channel).where(
        others.c.assessment_id == state["id"], others.c.state.in_(("pending", "scored"))
    )
    reopening = (
        sa.update(recordings)
        .filter_by(upload_id=upload_id, state="failed")
        .where(recordings.c.channel.not_in(taken), recordings.c.object_key.is_not(None))
    )
    if not connection.execute(reopening.values(state="pending")).rowcount:
        return False
    change(context, connection, state, status="pending")
    return True
