"""A clinician's review."""

import sqlalchemy as sa

from voxscreen.clinic import audit
from voxscreen.clinic.assessments import ABOUT_THE_ASSESSMENT, change, require_not_withdrawn
from voxscreen.clinic.callers import Caller
from voxscreen.clinic.care_teams import lock_own_assessment
from voxscreen.clinic.errors import Conflict
from voxscreen.clinic.http.repeats import made_earlier
from voxscreen.clinic.jobs import TELL_PATIENT
from voxscreen.clinic.tables import events, notifications, reviews
from voxscreen.clinic.trends.watching import follow_trend
from voxscreen.data_manager.assessments.queries import REVIEWS, answer_sets
from voxscreen.data_manager.assessments.schemas import NewReview, Review
from voxscreen.runtime.context import Context


def _review(connection: sa.Connection, review_id: str) -> Review:
    return Review(**connection.execute(REVIEWS.where(reviews.c.id == review_id)).one()._asdict())


def _clear_inboxes(connection: sa.Connection, assessment_id: str) -> None:
    """The whole team's. Marking the events waits for an announcement under way, and covers one to come."""
    marking = sa.update(events).filter_by(assessment_id=assessment_id, dealt_with=False)
    marking = marking.where(ABOUT_THE_ASSESSMENT)
    if news := connection.scalars(marking.returning(events.c.id), {"dealt_with": True}).all():
        connection.execute(sa.update(notifications).where(notifications.c.event_id.in_(news)), {"read": True})


def add_review(
    context: Context,
    connection: sa.Connection,
    clinician: Caller,
    assessment_id: str,
    body: NewReview,
    review_id: str,
) -> Review:
    state = lock_own_assessment(connection, clinician, assessment_id)
    said = body.model_dump(include={"revision", "verdict"})
    said |= {"message": body.message or "", "therapy": body.therapy or ""}
    if made_earlier(connection, reviews, review_id, **said):
        return _review(connection, review_id)
    require_not_withdrawn(state)
    if state["status"] == "pending":
        raise Conflict("pending", "A recording is still being analysed. Review it once it is decided.")
    if body.revision != state["revision"]:
        detail = f"The assessment is now at revision {state['revision']}. Look at it again before reviewing."
        raise Conflict("stale_revision", detail)
    in_order = (
        sa.select(reviews.c.clinician_id).filter_by(assessment_id=assessment_id).order_by(reviews.c.number)
    )
    reviewers = connection.scalars(in_order).all()
    if body.reviews_seen not in (None, len(reviewers)):
        detail = "A colleague has just reviewed this assessment. Read their review before you send yours."
        if set(reviewers[body.reviews_seen :]) == {clinician.id}:
            detail = "Your own earlier review was saved. Look at it before you send another."
        raise Conflict("unseen_review", detail)
    if body.answers_seen is not None and body.answers_seen != len(answer_sets(connection, assessment_id)):
        raise Conflict("unseen_answers", "The patient has just sent answers. Read them before you review.")
    review = {
        "id": review_id,
        "assessment_id": assessment_id,
        "number": len(reviewers) + 1,
        "clinician_id": clinician.id,
    }
    connection.execute(sa.insert(reviews), review | said)
    change(context, connection, state, "review", verdict=body.verdict, reviewed=True, escalated=False)
    _clear_inboxes(connection, assessment_id)
    if "retake" in (body.verdict, state["verdict"]):
        follow_trend(context, connection, state["patient_id"])
    audit.record(connection, clinician, "review", state["patient_id"], subject_id=assessment_id)
    context.queues.enqueue(connection, TELL_PATIENT, review_id)
    return _review(connection, review_id)
