"""The deployment's status, as it is shown."""

from datetime import datetime

from pydantic import BaseModel, Field

from voxscreen.clinic.notices.deliveries import Backlog, Trial
from voxscreen.clinic.notices.mail_server import MailState

MOST_LISTED = 50


class Mail(Backlog):
    state: MailState
    accepted_at: datetime | None = Field(description="When the server last accepted a mail, to the minute")
    test: Trial | None = Field(description="The caller's latest test mail")


class FailedJob(BaseModel):
    id: str
    job: str
    cause: str
    receiver: str | None = Field(description="The address of the user or the webhook that was not reached")
    created_at: datetime


class FailedJobs(BaseModel):
    count: int
    items: list[FailedJob] = Field(description=f"The newest {MOST_LISTED}")


class Disk(BaseModel):
    holds_everything: bool = Field(
        description="False if this is the data manager's own disk, which a database or a store may not share"
    )
    free_bytes: int
    total_bytes: int
    low: bool
    store_error: str | None = Field(description="Why recordings cannot be stored, if they cannot")


class Backup(BaseModel):
    finished_at: datetime | None
    unfinished_since: datetime | None = Field(description="The start of a later one, with no recorded end")
    overdue: bool


class RunningModel(BaseModel):
    version: str = Field(description="As a report's `model_version` gives it")
    seen_at: datetime = Field(description="When an ML worker last said that it runs this one")


class Status(BaseModel):
    models: list[RunningModel] = Field(description="Empty if no ML worker runs; two just after a change")
    mail: Mail
    failed_jobs: FailedJobs
    disk: Disk
    backup: Backup


class Retried(BaseModel):
    queued: int = Field(description="How many will be tried again")
