"""Reading and reviewing an assessment."""

from fastapi import APIRouter

from voxscreen.clinic import audit
from voxscreen.clinic.care_teams import own_assessment
from voxscreen.clinic.errors import NotFound
from voxscreen.clinic.http.admission import Clinician
from voxscreen.data_manager.assessments.queries import model_facts, read_assessment
from voxscreen.data_manager.assessments.reviewing import add_review
from voxscreen.data_manager.assessments.schemas import Assessment, ModelDescription, NewReview, Review
from voxscreen.data_manager.assessments.waiting import Wait, once_settled
from voxscreen.results.measures import MEASURES
from voxscreen.runtime.fields import Id, Line
from voxscreen.runtime.http.app import InContext

router = APIRouter(prefix="/v1", tags=["assessments"])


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
        return add_review(context, connection, clinician, assessment_id, body)


@router.get("/models/{version}")
def get_model(context: InContext, clinician: Clinician, version: Line) -> ModelDescription:
    """The error rates, reference ranges and class means of the model that a report names."""
    with context.database.read() as connection:
        facts = model_facts(connection, version)
    if facts is None:
        raise NotFound("model")
    return ModelDescription(**dict(facts), measures=MEASURES)
