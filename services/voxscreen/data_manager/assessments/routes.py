"""Reading and reviewing an assessment."""

from typing import Annotated

from fastapi import APIRouter, Path

from voxscreen.clinic import audit
from voxscreen.clinic.care_teams import own_assessment
from voxscreen.clinic.errors import NotFound
from voxscreen.clinic.http.admission import Clinician, ReportReader
from voxscreen.clinic.http.repeats import NewId
from voxscreen.data_manager.assessments.listing import newest_first
from voxscreen.data_manager.assessments.queries import as_shown_to, model_facts, read_assessment
from voxscreen.data_manager.assessments.reviewing import add_review
from voxscreen.data_manager.assessments.schemas import Assessment, ModelDescription, NewReview, Review
from voxscreen.data_manager.assessments.waiting import Wait, once_settled
from voxscreen.data_manager.worklist.schemas import Standing
from voxscreen.results.measures import MEASURES
from voxscreen.runtime.fields import Id, Line
from voxscreen.runtime.http.app import InContext
from voxscreen.runtime.http.paging import Cursor, Limit, Page

router = APIRouter(prefix="/v1", tags=["assessments"])
Version = Annotated[Line, Path(description="A report's `model_version`")]


@router.get("/assessments/{assessment_id}")
async def get_assessment(
    context: InContext, caller: ReportReader, assessment_id: Id, wait: Wait = 0
) -> Assessment:
    """With `wait`, the request is held while the assessment is pending."""

    def poll(last_chance: bool) -> Assessment | None:
        with context.database.read() as connection:
            row = own_assessment(connection, caller, assessment_id)
            if row.status == "pending" and not last_chance:
                return None
            assessment = as_shown_to(caller, read_assessment(connection, row))
        audit.record_read(context.database, caller, "read_assessment", [row.patient_id], assessment_id)
        return assessment

    return await once_settled(context, assessment_id, wait, poll)


@router.get("/patients/{patient_id}/assessments")
def list_patient_assessments(
    context: InContext, caller: ReportReader, patient_id: Id, limit: Limit = 50, cursor: Cursor = None
) -> Page[Standing]:
    """The patient's assessments that are not withdrawn. The last to be recorded comes first."""
    return newest_first(context.database, caller, patient_id, limit, cursor, withdrawn=False)


@router.post("/assessments/{assessment_id}/review", status_code=201)
def review_assessment(
    context: InContext, clinician: Clinician, assessment_id: Id, body: NewReview, new_id: NewId
) -> Review:
    """It goes to the patient. Sent again with the same `Idempotency-Key`, it is answered with the first."""
    with context.database.write() as connection:
        return add_review(context, connection, clinician, assessment_id, body, new_id)


@router.get("/models/{version}")
def get_model(context: InContext, caller: ReportReader, version: Version) -> ModelDescription:
    """The error rates, reference ranges and class means of the model that a report names."""
    with context.database.read() as connection:
        facts = model_facts(connection, version)
    if facts is None:
        raise NotFound("model")
    return ModelDescription(**dict(facts), measures=MEASURES)
