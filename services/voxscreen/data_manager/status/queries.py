"""Looking at mail, failed jobs, the disk and backups. No patient's id or result is read."""

import shutil
from datetime import timedelta

import sqlalchemy as sa

from voxscreen.clinic.callers import OPERATOR, Caller
from voxscreen.clinic.failed_jobs import IS_MOOT
from voxscreen.clinic.notices.deliveries import IS_MAIL, Backlog, Trial
from voxscreen.clinic.notices.mail_server import last_report, mail_state
from voxscreen.clinic.tables import audit, deliveries, users, webhooks
from voxscreen.data_manager.status.schemas import MOST_LISTED, Backup, Disk, FailedJob, FailedJobs, Mail
from voxscreen.errors import VoxscreenError
from voxscreen.runtime.context import Context
from voxscreen.runtime.fields import now
from voxscreen.runtime.jobs.tables import failed_jobs

_LOW_SHARE, _LOW_BYTES = 0.1, 2 * 10**9
# A nightly backup may miss one night.
_BACKUP_DUE = timedelta(days=2)


def mail(connection: sa.Connection, admin: Caller) -> Mail:
    report, backlog = last_report(connection), Backlog.of(connection, IS_MAIL)
    if report and report.last_error:
        backlog.last_error = report.last_error
    return Mail(
        **backlog.model_dump(),
        state=mail_state(connection),
        accepted_at=report.accepted_at if report else None,
        test=Trial.latest(connection, user_id=admin.id),
    )


def failures(connection: sa.Connection) -> FailedJobs:
    listing = (
        sa.select(
            *failed_jobs.c["id", "job", "cause", "created_at"],
            sa.func.coalesce(users.c.email, webhooks.c.url).label("receiver"),
            sa.func.count().over().label("total"),
        )
        .outerjoin_from(failed_jobs, deliveries, deliveries.c.id == failed_jobs.c.key)
        .outerjoin(users, users.c.id == deliveries.c.user_id)
        .outerjoin(webhooks, webhooks.c.id == deliveries.c.webhook_id)
        .where(~IS_MOOT)
    )
    rows = connection.execute(listing.order_by(failed_jobs.c.created_at.desc()).limit(MOST_LISTED)).all()
    return FailedJobs(count=rows[0].total if rows else 0, items=[FailedJob(**row._mapping) for row in rows])


def disk(context: Context) -> Disk:
    settings, store_error = context.settings, None
    try:
        context.store.check()
    except VoxscreenError as error:
        store_error = str(error)
    # PostgreSQL and S3 tell no client their free space, but a container's root shares its volumes' disk.
    in_folder = context.database.embedded or settings.s3_bucket is None
    usage = shutil.disk_usage(settings.data_dir if in_folder else "/")
    return Disk(
        holds_everything=context.database.embedded and settings.s3_bucket is None,
        free_bytes=usage.free,
        total_bytes=usage.total,
        low=usage.free < max(_LOW_SHARE * usage.total, _LOW_BYTES),
        store_error=store_error,
    )


def backup(connection: sa.Connection) -> Backup:
    newest = (
        sa.select(*audit.c["id", "created_at"]).filter_by(actor_id=OPERATOR.id).order_by(audit.c.id.desc())
    )
    finished = connection.execute(newest.filter_by(action="finish_backup").limit(1)).first()
    # A restored trail ends with the start of the very backup that it came from.
    ended = newest.where(audit.c.action.in_(("finish_backup", "restore")))
    later = newest.filter_by(action="back_up").where(audit.c.id > (connection.scalar(ended.limit(1)) or 0))
    started = connection.execute(later.limit(1)).first()
    return Backup(
        finished_at=finished.created_at if finished else None,
        unfinished_since=started.created_at if started else None,
        overdue=finished is None or finished.created_at < now() - _BACKUP_DUE,
    )
