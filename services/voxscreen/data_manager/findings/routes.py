"""Saving a clinician's findings. They are read with their assessment."""

from fastapi import APIRouter

from voxscreen.clinic.care_teams import lock_own_assessment
from voxscreen.clinic.http.admission import Clinician
from voxscreen.data_manager.findings.queries import save_findings
from voxscreen.data_manager.findings.schemas import Findings, NewFindings
from voxscreen.runtime.fields import Id
from voxscreen.runtime.http.app import InContext

router = APIRouter(prefix="/v1", tags=["assessments"])


@router.put("/assessments/{assessment_id}/findings")
def record_findings(
    context: InContext, clinician: Clinician, assessment_id: Id, body: NewFindings
) -> Findings:
    """At any time, before a review or after it. Nothing goes to the patient."""
    with context.database.write() as connection:
        state = lock_own_assessment(connection, clinician, assessment_id)
        return save_findings(context, connection, clinician, state, body)
