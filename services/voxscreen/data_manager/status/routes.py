"""The admin's status page, and what can be done from it. Webhooks have their own routes, in the gateway."""

from contextlib import suppress

from fastapi import APIRouter

from voxscreen.clinic import audit, failed_jobs
from voxscreen.clinic.errors import NotFound
from voxscreen.clinic.http.admission import Admin
from voxscreen.clinic.monitoring.running import running_models
from voxscreen.clinic.notices import deliveries
from voxscreen.data_manager.status import queries
from voxscreen.data_manager.status.schemas import Retried, RunningModel, Status
from voxscreen.runtime.fields import Id
from voxscreen.runtime.http.app import InContext

router = APIRouter(prefix="/v1/status", tags=["status"])


@router.get("")
def get_status(context: InContext, admin: Admin) -> Status:
    """The running model, mail, failed jobs, the disk and the last backup."""
    disk = queries.disk(context)
    with context.database.read() as connection:
        return Status(
            models=[RunningModel(**row._asdict()) for row in running_models(connection, context.settings)],
            mail=queries.mail(connection, admin),
            failed_jobs=queries.failures(connection),
            disk=disk,
            backup=queries.backup(connection),
        )


@router.post("/mail/test", status_code=204)
def send_test_mail(context: InContext, admin: Admin) -> None:
    """Queues one mail to the caller. The status then has its result."""
    with context.database.write() as connection:
        deliveries.queue_test(context, connection, user_id=admin.id)
        audit.record(connection, admin, "test_mail")


@router.post("/mail/retry")
def retry_mail(context: InContext, admin: Admin) -> Retried:
    """Tries at once the mail that is waiting for its next attempt."""
    with context.database.write() as connection:
        audit.record(connection, admin, "retry_mail")
        return Retried(queued=deliveries.hurry(context, connection, deliveries.IS_MAIL))


@router.post("/failed-jobs/retry")
def retry_failed_jobs(context: InContext, admin: Admin) -> Retried:
    """Queues all of them again."""
    queued = 0
    for failure in failed_jobs.list_failed(context):
        with suppress(NotFound):
            queued += failed_jobs.retry(context, admin, failure.id)
    return Retried(queued=queued)


@router.post("/failed-jobs/{job_id}/retry")
def retry_failed_job(context: InContext, admin: Admin, job_id: Id) -> Retried:
    """A job with nothing left to do is dropped, and none is queued."""
    return Retried(queued=int(failed_jobs.retry(context, admin, job_id)))


@router.delete("/failed-jobs/{job_id}", status_code=204)
def dismiss_failed_job(context: InContext, admin: Admin, job_id: Id) -> None:
    """A failed assessment stays on its care team's worklist. A mail or a call is never sent."""
    failed_jobs.dismiss(context, admin, job_id)
