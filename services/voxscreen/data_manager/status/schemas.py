"""The deployment's status, as it is shown."""

from datetime import datetime

from pydantic import BaseModel, Field

from voxscreen.clinic.notices.deliveries import Backlog, Trial
from voxscreen.clinic.notices.mail_server import MAIL_STATES, MailState

MOST_LISTED = 50


class Mail(Backlog):
    """How everybody's mail is faring."""

    state: MailState = Field(description=MAIL_STATES)
    accepted_at: datetime | None = Field(description="When the server last accepted a mail, to the minute")
    test: Trial | None = Field(description="The caller's latest test mail")


class FailedJob(BaseModel):
    """Work that was given up."""

    id: str = Field(description="To retry or dismiss it by")
    job: str = Field(description="The kind of work, such as `score` or `send_mail`")
    cause: str = Field(description="Why it was given up")
    receiver: str | None = Field(description="The address of the user or the webhook that was not reached")
    created_at: datetime = Field(description="When it was given up")


class FailedJobs(BaseModel):
    count: int = Field(description="How many there are in all")
    items: list[FailedJob] = Field(description=f"The newest {MOST_LISTED}")


class Disk(BaseModel):
    holds_everything: bool = Field(
        description="False if this is the data manager's own disk, which a database or a store may not share"
    )
    free_bytes: int = Field(description="What is left")
    total_bytes: int = Field(description="Its size")
    low: bool = Field(description="Under 10% or 2 GB is free")
    store_error: str | None = Field(description="Why recordings cannot be stored, if they cannot")


class Backup(BaseModel):
    finished_at: datetime | None = Field(description="When the last one ended; null if none has")
    unfinished_since: datetime | None = Field(description="The start of a later one, with no recorded end")
    overdue: bool = Field(description="Whether another is due")


class RunningModel(BaseModel):
    version: str = Field(description="As a report's `model_version` gives it")
    seen_at: datetime = Field(description="When an ML worker last said that it runs this one")


class Status(BaseModel):
    """How the deployment is doing. It shows nothing clinical."""

    models: list[RunningModel] = Field(description="Empty if no ML worker runs; two just after a change")
    mail: Mail = Field(description="Whether it gets out")
    failed_jobs: FailedJobs = Field(description="Work that was given up")
    disk: Disk = Field(description="Room for recordings and rows")
    backup: Backup = Field(description="When one was last made")


class Retried(BaseModel):
    """The work is queued again."""

    queued: int = Field(description="How many will be tried again")
