"""A patient's results over time, their milestones, and two of their assessments side by side."""

from typing import Annotated

from fastapi import APIRouter, Header, Path, Query, Response

from voxscreen.clinic import audit
from voxscreen.clinic.care_teams import own_patient
from voxscreen.clinic.http.admission import Clinician
from voxscreen.clinic.trends.watching import follow_trend
from voxscreen.data_manager.trends.milestones import (
    milestones_of,
    remove_milestone,
    replace_milestone,
    save_milestone,
)
from voxscreen.data_manager.trends.queries import MOST_POINTS, side_by_side, trend_of, version_of
from voxscreen.data_manager.trends.schemas import (
    CorrectedMilestone,
    First,
    Milestone,
    NewMilestone,
    Second,
    SideBySide,
    Trend,
)
from voxscreen.runtime.fields import Id
from voxscreen.runtime.http.app import InContext
from voxscreen.runtime.http.paging import Cursor, Items

router = APIRouter(prefix="/v1/patients/{patient_id}", tags=["patients"])
MilestoneId = Annotated[Id, Path(description="One of this patient's milestones")]


@router.get("/trend", response_model=Trend, responses={304: {"description": "Unchanged"}})
def get_trend(
    context: InContext,
    clinician: Clinician,
    patient_id: Id,
    limit: Annotated[int, Query(ge=1, le=MOST_POINTS, description="The most points in a page")] = 1000,
    cursor: Cursor = None,
    if_none_match: Annotated[str, Header(description="The ETag of the last reply")] = "",
) -> Response:
    """Pages go back in time, and each has the same judgement of the latest visit."""
    with context.database.read() as connection:
        own_patient(connection, clinician, patient_id)
        # Read first: a change in between then costs a second reply, and is never missed.
        headers = {"ETag": f'"{version_of(connection, patient_id)}"'}
        if headers["ETag"] in if_none_match:
            return Response(status_code=304, headers=headers)
        trend = trend_of(connection, patient_id, limit, cursor)
    audit.record_read(context.database, clinician, "read_patient", [patient_id])
    return Response(trend.model_dump_json(), media_type="application/json", headers=headers)


@router.get("/comparison")
def compare_assessments(
    context: InContext, clinician: Clinician, patient_id: Id, first: First = None, second: Second = None
) -> SideBySide:
    """Every measure of two assessments, with the difference where they were recorded alike."""
    with context.database.read() as connection:
        own_patient(connection, clinician, patient_id)
        pair = side_by_side(connection, patient_id, first, second)
    audit.record_read(context.database, clinician, "read_patient", [patient_id])
    return pair


@router.get("/milestones")
def list_milestones(context: InContext, clinician: Clinician, patient_id: Id) -> Items[Milestone]:
    """Oldest first."""
    with context.database.read() as connection:
        own_patient(connection, clinician, patient_id)
        items = milestones_of(connection, patient_id)
    audit.record_read(context.database, clinician, "read_patient", [patient_id])
    return Items(items=items)


@router.post("/milestones", status_code=201)
def add_milestone(context: InContext, clinician: Clinician, patient_id: Id, body: NewMilestone) -> Milestone:
    """Sending the same one again adds no second."""
    with context.database.write() as connection:
        milestone = save_milestone(
            connection, own_patient(connection, clinician, patient_id, lock=True), body
        )
        audit.record(connection, clinician, "add_milestone", patient_id, subject_id=milestone.id)
        follow_trend(context, connection, patient_id)
    return milestone


@router.put("/milestones/{milestone_id}")
def correct_milestone(
    context: InContext,
    clinician: Clinician,
    patient_id: Id,
    milestone_id: MilestoneId,
    body: CorrectedMilestone,
) -> Milestone:
    """Replaces it whole."""
    with context.database.write() as connection:
        patient = own_patient(connection, clinician, patient_id, lock=True)
        milestone = replace_milestone(connection, patient, milestone_id, body)
        audit.record(connection, clinician, "correct_milestone", patient_id, subject_id=milestone_id)
        follow_trend(context, connection, patient_id)
    return milestone


@router.delete("/milestones/{milestone_id}", status_code=204)
def delete_milestone(
    context: InContext, clinician: Clinician, patient_id: Id, milestone_id: MilestoneId
) -> None:
    """The baseline goes back to what it was without it."""
    with context.database.write() as connection:
        own_patient(connection, clinician, patient_id, lock=True)
        remove_milestone(connection, patient_id, milestone_id)
        audit.record(connection, clinician, "remove_milestone", patient_id, subject_id=milestone_id)
        follow_trend(context, connection, patient_id)
