"""Notifications, as they are shown."""

from datetime import datetime

from pydantic import Field

from voxscreen.clinic.assessments import EventKind, Priority
from voxscreen.clinic.notices.mail_server import MailState
from voxscreen.results.report import Outcome
from voxscreen.results.summary import ShowsProbability
from voxscreen.runtime.fields import Sent
from voxscreen.runtime.http.paging import Number, Page

MOST_COUNTED = 100


class Notification(ShowsProbability):
    id: int
    kind: EventKind
    assessment_id: str
    revision: int = Field(description="The revision it speaks of; a later one may exist")
    outcome: Outcome | None
    priority: Priority
    patient_id: str
    patient_name: str
    read: bool = Field(description="Marked so by the caller, or dealt with")
    dealt_with: bool = Field(description="Whether anybody's review of the assessment has followed it")
    created_at: datetime


class Inbox(Page[Notification]):
    unread: int = Field(description=f"Counted up to {MOST_COUNTED}")
    urgent: list[str] = Field(
        description=f"The ids of up to {MOST_COUNTED} urgent and unreviewed assessments, in worklist order"
    )
    mail: MailState = Field(description="Whether these also reach the caller by mail")


class ReadMark(Sent):
    up_to: Number = Field(description="The id of the newest notification that the clinician has seen")
