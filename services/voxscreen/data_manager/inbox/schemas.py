"""Notifications, as they are shown."""

from datetime import datetime

from pydantic import Field

from voxscreen.clinic.assessments import EventKind, Priority
from voxscreen.clinic.notices.mail_server import MAIL_STATES, MailState
from voxscreen.results.report import Outcome
from voxscreen.results.summary import ShowsProbability
from voxscreen.runtime.fields import Sent
from voxscreen.runtime.http.paging import Number, Page

MOST_COUNTED = 100


class Notification(ShowsProbability):
    """One piece of news about an assessment."""

    id: int = Field(description="Higher for a later one")
    kind: EventKind = Field(description="The webhook `assessment.<kind>` says when each is sent")
    assessment_id: str = Field(description="What it is about")
    revision: int = Field(description="The revision it speaks of; a later one may exist")
    outcome: Outcome | None = Field(description="As it stood then; null before the first revision")
    priority: Priority = Field(description="As it stood then")
    patient_id: str = Field(description="Whose assessment it is")
    patient_name: str = Field(description="As it is today")
    read: bool = Field(description="Marked so by the caller, or dealt with")
    dealt_with: bool = Field(description="Whether anybody's review of the assessment has followed it")
    created_at: datetime = Field(description="When it happened")


class Inbox(Page[Notification]):
    unread: int = Field(description=f"Counted up to {MOST_COUNTED}")
    urgent: list[str] = Field(
        description=f"The ids of up to {MOST_COUNTED} urgent and unreviewed assessments, in worklist order"
    )
    mail: MailState = Field(description=f"Whether these also reach the caller by mail:\n\n{MAIL_STATES}")


class ReadMark(Sent):
    up_to: Number = Field(description="The id of the newest notification that the clinician has seen")
