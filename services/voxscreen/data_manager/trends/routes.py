"""A patient's results over time."""

from typing import Annotated

from fastapi import APIRouter, Query

from voxscreen.clinic import audit
from voxscreen.clinic.care_teams import own_patient
from voxscreen.clinic.http.admission import Clinician
from voxscreen.data_manager.trends.queries import trend_of
from voxscreen.data_manager.trends.schemas import Trend
from voxscreen.runtime.fields import Id
from voxscreen.runtime.http.app import InContext

router = APIRouter(prefix="/v1/patients/{patient_id}", tags=["patients"])


@router.get("/trend")
def get_trend(
    context: InContext,
    clinician: Clinician,
    patient_id: Id,
    limit: Annotated[int, Query(ge=1, le=5000)] = 200,
) -> Trend:
    with context.database.read() as connection:
        own_patient(connection, clinician, patient_id)
        trend = trend_of(connection, patient_id, limit)
    audit.record_read(context.database, clinician, "read_patient", [patient_id])
    return trend
