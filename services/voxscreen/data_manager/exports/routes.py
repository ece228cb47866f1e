"""The routes that hand out files. Every download has its own entry in the audit trail."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Annotated

from fastapi import APIRouter, Depends, Query, Response
from fastapi.responses import JSONResponse
from starlette.concurrency import run_in_threadpool

from voxscreen.clinic import audit
from voxscreen.clinic.callers import Caller
from voxscreen.clinic.care_teams import own_assessment, own_patient
from voxscreen.clinic.http.admission import Clinician, ReportReader
from voxscreen.data_manager.assessments.queries import as_shown_to, read_assessment
from voxscreen.data_manager.assessments.schemas import Assessment
from voxscreen.data_manager.exports.archive import zipped
from voxscreen.data_manager.exports.fhir import bundle
from voxscreen.data_manager.exports.patient_record import patient_record
from voxscreen.data_manager.exports.printed_report import printed_report
from voxscreen.data_manager.exports.spreadsheet import assessments_csv
from voxscreen.data_manager.exports.training_set import training_set
from voxscreen.data_manager.patients.queries import with_team
from voxscreen.data_manager.trends.progress_report import progress_report
from voxscreen.data_manager.trends.queries import MOST_POINTS, side_by_side, trend_of
from voxscreen.data_manager.trends.schemas import CHARTED_BY_DEFAULT, Charted, First, Second
from voxscreen.data_manager.worklist.schemas import Filters
from voxscreen.runtime.context import Context
from voxscreen.runtime.fields import Id, now
from voxscreen.runtime.http.app import InContext
from voxscreen.runtime.http.downloads import Download, Pieces, gives, saved_as

router = APIRouter(prefix="/v1", tags=["exports"])
_PDF, _FHIR, _CSV, _ZIP = "application/pdf", "application/fhir+json", "text/csv", "application/zip"
# One page at a time bounds the memory, and those that wait hold no thread that an upload needs.
_PRINTER = ThreadPoolExecutor(1, thread_name_prefix="printer")
Subtype = Annotated[
    bool, Query(description="For a lesion known to be edema or nodules: say which it is closer to")
]
Confidential = Annotated[
    bool,
    Query(
        description="Add what is not for the patient: clinicians' notes, and withdrawn assessments in full"
    ),
]


def _streamed(chunks: Pieces, media_type: str, name: str) -> Response:
    return Download(chunks, media_type, saved_as(name))


def _exported(context: Context, caller: Caller, assessment_id: str, action: str) -> Assessment:
    with context.database.read() as connection:
        assessment = read_assessment(connection, own_assessment(connection, caller, assessment_id))
    with context.database.write() as connection:
        audit.record(connection, caller, action, assessment.patient_id, subject_id=assessment_id)
    return as_shown_to(caller, assessment)


@router.get("/assessments/{assessment_id}/report.pdf", **gives(_PDF, "One A4 page"))
async def export_report(
    context: InContext, caller: ReportReader, assessment_id: Id, subtype: Subtype = False
) -> Response:
    """The printable report, whatever the assessment's status."""
    exported = await run_in_threadpool(_exported, context, caller, assessment_id, "export_pdf")
    page = await asyncio.wrap_future(_PRINTER.submit(printed_report, exported, subtype=subtype))
    return Response(page, media_type=_PDF, headers=saved_as(f"report-{assessment_id}.pdf"))


@router.get("/patients/{patient_id}/progress.pdf", **gives(_PDF, "A4 pages"))
async def export_progress(
    context: InContext,
    clinician: Clinician,
    patient_id: Id,
    first: First = None,
    second: Second = None,
    measures: Charted = CHARTED_BY_DEFAULT,
) -> Response:
    """The trend's judgement and charts, the milestones, and two assessments side by side."""

    def read() -> Callable[[], bytes]:
        with context.database.read() as connection:
            patient = with_team(connection, own_patient(connection, clinician, patient_id))
            trend = trend_of(connection, patient_id, MOST_POINTS)
            comparing = first or second or sum(not point.left_out for point in trend.points) > 1
            pair = side_by_side(connection, patient_id, first, second) if comparing else None
        with context.database.write() as connection:
            audit.record(connection, clinician, "export_progress", patient_id)
        return partial(progress_report, patient, trend, pair, measures.split(","))

    pages = await asyncio.wrap_future(_PRINTER.submit(await run_in_threadpool(read)))
    return Response(pages, media_type=_PDF, headers=saved_as(f"progress-{patient_id}.pdf"))


@router.get("/assessments/{assessment_id}/fhir", **gives(_FHIR, "A FHIR R4 Bundle"))
def export_fhir(
    context: InContext, caller: ReportReader, assessment_id: Id, subtype: Subtype = False
) -> Response:
    """A Patient, a DiagnosticReport and its Observations, preliminary until the revision is reviewed."""
    return JSONResponse(
        bundle(_exported(context, caller, assessment_id, "export_fhir"), subtype=subtype),
        media_type=_FHIR,
    )


@router.get("/exports/assessments.csv", **gives(_CSV, "One row for each assessment"))
def export_assessments(
    context: InContext, clinician: Clinician, filters: Annotated[Filters, Depends()]
) -> Response:
    """The caller's assessments that pass the worklist's filters, by patient and then by time."""
    rows = assessments_csv(context.database, clinician, filters)
    return _streamed(rows, _CSV, f"assessments-{now().date()}.csv")


@router.get("/exports/training.zip", **gives(_ZIP, "manifest.csv and the original audio"))
def export_training_set(context: InContext, clinician: Clinician) -> Response:
    """The caller's recordings that have a verdict or a confirmed finding, labelled for `voxscreen train`."""
    return _streamed(zipped(training_set(context, clinician)), _ZIP, f"training-{now().date()}.zip")


@router.get("/patients/{patient_id}/export.zip", **gives(_ZIP, "JSON files and the original audio"))
def export_patient(
    context: InContext, clinician: Clinician, patient_id: Id, confidential: Confidential = False
) -> Response:
    """What is held about the patient, fit to hand to them. It never has their devices' secrets."""
    with context.database.write() as connection:
        own_patient(connection, clinician, patient_id)
        audit.record(connection, clinician, "export_patient", patient_id)
    record = zipped(patient_record(context, clinician, patient_id, confidential=confidential))
    return _streamed(record, _ZIP, f"patient-{patient_id}.zip")
