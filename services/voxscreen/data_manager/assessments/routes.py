"""Reading and reviewing an assessment."""

import sqlalchemy as sa
from fastapi import APIRouter
from pydantic import BaseModel, Field

from voxscreen.clinic import audit
from voxscreen.clinic.assessments import Verdict, change, lock_assessment
from voxscreen.clinic.callers import Clinician
from voxscreen.clinic.care_teams import own_assessment
from voxscreen.clinic.tables import reviews
from voxscreen.data_manager.assessments.queries import (
    REVIEWS,
    Assessment,
    Review,
    model_facts,
    read_assessment,
)
from voxscreen.data_manager.assessments.waiting import Wait, once_settled
from voxscreen.results.measures import MEASURES, MeasureName
from voxscreen.results.report import ModelFacts
from voxscreen.runtime.fields import Id, Line, Paragraphs, new_id
from voxscreen.runtime.http.app import InContext, Refusal, not_found
from voxscreen.runtime.jobs.queues import TELL_PATIENT

router = APIRouter(prefix="/v1", tags=["assessments"])


class NewReview(BaseModel):
    revision: int = Field(description="The revision that the clinician saw; 0 for an assessment that failed")
    reviews_seen: int | None = Field(None, description="How many reviews they saw; 409 if there are others")
    verdict: Verdict
    message: Paragraphs | None = ""
    therapy: Paragraphs | None = ""


class ModelDescription(ModelFacts):
    measures: tuple[MeasureName, ...] = Field(description="The label and unit of each measure in a report")


@router.get("/assessments/{assessment_id}")
async def get_assessment(
    context: InContext, clinician: Clinician, assessment_id: Id, wait: Wait = 0
) -> Assessment:
    def poll(last_chance: bool) -> Assessment | None:
        with context.database.read() as connection:
            row = own_assessment(connection, clinician, assessment_id)
            if row.status == "pending" and not last_chance:
                return None
            assessment = read_assessment(connection, row)
        audit.record_read(context.database, clinician, "read_assessment", [row.patient_id], assessment_id)
        return assessment

    return await once_settled(context, assessment_id, wait, poll)


@router.post("/assessments/{assessment_id}/review", status_code=201)
def review_assessment(context: InContext, clinician: Clinician, assessment_id: Id, body: NewReview) -> Review:
    """409 if the revision is stale or a recording is pending. A later review supersedes; both are kept."""
    with context.database.write() as connection:
        lock_assessment(connection, assessment_id)
        state = own_assessment(connection, clinician, assessment_id)._mapping
        if state["status"] == "pending":
            raise Refusal(
                409, "pending", "A recording is still being analysed. Review it once it is decided."
            )
        if body.revision != state["revision"]:
            detail = (
                f"The assessment is now at revision {state['revision']}. Look at it again before reviewing."
            )
            raise Refusal(409, "stale_revision", detail)
        earlier = connection.scalar(
            sa.select(sa.func.count()).where(reviews.c.assessment_id == assessment_id)
        )
        if body.reviews_seen not in (None, earlier):
            detail = "A colleague has just reviewed this assessment. Read their review before you send yours."
            raise Refusal(409, "unseen_review", detail)
        review_id = new_id()
        review = {
            "id": review_id,
            "assessment_id": assessment_id,
            "number": (earlier or 0) + 1,
            "revision": body.revision,
            "clinician_id": clinician.id,
            "verdict": body.verdict,
            "message": body.message or "",
            "therapy": body.therapy or "",
        }
        connection.execute(sa.insert(reviews), review)
        change(context, connection, state, verdict=body.verdict, reviewed=True, escalated=False)
        audit.record(connection, clinician, "review", state["patient_id"], subject_id=assessment_id)
        context.queues.enqueue(connection, TELL_PATIENT, review_id)
        return Review(**connection.execute(REVIEWS.where(reviews.c.id == review_id)).one()._asdict())


@router.get("/models/{version}")
def get_model(context: InContext, clinician: Clinician, version: Line) -> ModelDescription:
    """The error rates, reference ranges and class means of the model that a report names."""
    with context.database.read() as connection:
        facts = model_facts(connection, version)
    if facts is None:
        raise not_found("model")
    return ModelDescription(**dict(facts), measures=MEASURES)
