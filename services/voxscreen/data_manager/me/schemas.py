"""What a patient's device is shown."""

from datetime import datetime

from pydantic import BaseModel, Field

from voxscreen.clinic.assessments import Status, Verdict
from voxscreen.clinic.sittings.tasks import Tasks
from voxscreen.results.measures import Channel
from voxscreen.runtime.http.paging import Items


class Owner(BaseModel):
    patient_name: str
    tasks: Tasks = Field(description="What to record in a sitting, in order")


class Retake(BaseModel):
    channel: Channel
    advice: list[str]


class Progress(BaseModel):
    id: str
    status: Status
    retake: bool = Field(description="Whether this device should record again")
    advice: list[str] = Field(description="What to do differently")
    retakes: list[Retake] = Field(description="The same advice for each recording that is to be made again")


class Message(BaseModel):
    id: str
    assessment_id: str
    recorded_at: datetime
    date_uncertain: bool = Field(description="If so, `recorded_at` is when the recording arrived")
    created_at: datetime
    clinician_name: str
    verdict: Verdict
    message: str
    therapy: str
    superseded: bool = Field(description="Whether a later message replaces this one")


class WithdrawnMessage(BaseModel):
    """All that is left of a message that was sent in error. Its words may have been about somebody else."""

    id: str = Field(description="The message's")
    created_at: datetime = Field(description="When it was sent")
    withdrawn_at: datetime = Field(description="When the clinic took it back")


class Messages(Items[Message]):
    withdrawn: list[WithdrawnMessage] = Field(
        description="Tell the patient not to follow these. Newest first"
    )
