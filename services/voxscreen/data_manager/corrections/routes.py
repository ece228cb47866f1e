"""Mending mistakes. Each route is safe to repeat after a lost reply."""

from fastapi import APIRouter

from voxscreen.clinic import audit
from voxscreen.clinic.care_teams import lock_own_assessment, own_assessment, own_patient
from voxscreen.clinic.corrections.withdrawal import withdraw
from voxscreen.clinic.http.admission import Clinician
from voxscreen.data_manager.assessments.queries import read_assessment
from voxscreen.data_manager.assessments.schemas import Assessment
from voxscreen.data_manager.corrections.queries import withdrawn_page
from voxscreen.data_manager.corrections.schemas import Withdrawal
from voxscreen.data_manager.worklist.schemas import Standing
from voxscreen.runtime.fields import Id
from voxscreen.runtime.http.app import InContext
from voxscreen.runtime.http.paging import Cursor, Limit, Page

router = APIRouter(prefix="/v1", tags=["corrections"])


@router.post("/assessments/{assessment_id}/withdraw")
def withdraw_assessment(
    context: InContext, clinician: Clinician, assessment_id: Id, body: Withdrawal
) -> Assessment:
    """Marks it as entered in error. It then counts nowhere, and its advice is taken back from the patient."""
    with context.database.write() as connection:
        state = lock_own_assessment(connection, clinician, assessment_id)
        withdraw(context, connection, clinician, state, body.reason)
        return read_assessment(connection, own_assessment(connection, clinician, assessment_id))


@router.get("/patients/{patient_id}/withdrawn")
def list_withdrawn(
    context: InContext, clinician: Clinician, patient_id: Id, limit: Limit = 50, cursor: Cursor = None
) -> Page[Standing]:
    """The patient's withdrawn assessments, which no other list has. The last to be withdrawn comes first."""
    with context.database.read() as connection:
        own_patient(connection, clinician, patient_id)
        page = withdrawn_page(connection, patient_id, limit, cursor)
    audit.record_read(context.database, clinician, "see_in_list", [patient_id])
    return page
