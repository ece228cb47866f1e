"""How a model is doing. It is clinical, so it is not for admins."""

from typing import Annotated

from fastapi import APIRouter, Query

from voxscreen.clinic.http.admission import Clinician
from voxscreen.data_manager.performance.queries import performance
from voxscreen.data_manager.performance.schemas import Performance
from voxscreen.runtime.fields import Line
from voxscreen.runtime.http.app import InContext

router = APIRouter(prefix="/v1", tags=["assessments"])


@router.get("/performance")
def get_performance(
    context: InContext,
    clinician: Clinician,
    model_version: Annotated[Line, Query(description="Default: the one that is running")] = "",
) -> Performance:
    """One model's agreement with clinicians, its outcomes and its drift, on the caller's patients."""
    with context.database.read() as connection:
        return performance(connection, context.settings, clinician, model_version)
