"""What a patient's device is shown."""

from datetime import datetime

from pydantic import BaseModel, Field, StrictBool

from voxscreen.clinic.assessments import Status, Verdict
from voxscreen.clinic.sittings.tasks import Tasks
from voxscreen.results.measures import Channel
from voxscreen.runtime.fields import Sent
from voxscreen.runtime.http.paging import Items


class Owner(BaseModel):
    """The patient whose phone this is."""

    patient_name: str = Field(description="To show, so that nobody records under another's name")
    tasks: Tasks = Field(description="What to record in a sitting, in order")
    phone_ids: list[str] = Field(
        description="The ids of all this patient's phones, past and present. What one recorded is theirs"
    )


class Retake(BaseModel):
    """A recording to make again. Send it under the same `sitting`."""

    channel: Channel = Field(description="The part of the upload to send it as")
    advice: list[str] = Field(description="What to do differently, in the patient's language")


class Progress(BaseModel):
    """How an assessment stands, as a device may know it: never with a score."""

    id: str = Field(description="The assessment's id")
    status: Status = Field(description="`pending` while any recording is undecided")
    retake: bool = Field(description="Whether this device should record again")
    advice: list[str] = Field(description="What to do differently")
    retakes: list[Retake] = Field(description="The same advice for each recording that is to be made again")
    received_at: datetime | None = Field(
        None, description="When its last recording arrived. A message written since then has the last word"
    )


class SentSitting(BaseModel):
    """A sitting that the clinic has received."""

    id: str = Field(description="The assessment's")
    recorded_at: datetime = Field(description="When it was recorded, or answered")
    date_uncertain: bool = Field(description="If so, `recorded_at` is when it arrived")
    channels: list[Channel] = Field(description="Its recordings. Empty for answers alone")
    has_answers: bool = Field(description="Whether any question was answered")
    unusable: bool = Field(description="Whether no recording in it could be used")
    reviewed: bool = Field(description="Whether a clinician has replied to all of it")


class Leaving(Sent):
    withdraw_consent: StrictBool = Field(
        False, description="Also disconnects the patient's other devices, and tells the care team"
    )


class Message(BaseModel):
    """A clinician's review, as the patient gets it."""

    id: str = Field(description="The review's id")
    assessment_id: str = Field(description="What was reviewed")
    recorded_at: datetime = Field(description="When that was recorded")
    date_uncertain: bool = Field(description="If so, `recorded_at` is when the recording arrived")
    created_at: datetime = Field(description="When the clinician wrote it")
    clinician_name: str = Field(description="Who wrote it")
    verdict: Verdict = Field(description="The clinician's own conclusion")
    message: str = Field(description="Their words to the patient; may be empty")
    therapy: str = Field(description="What they advise; may be empty")
    superseded: bool = Field(description="Whether a later message replaces this one")
    has_recording: bool = Field(description="False if it is about answers alone")
    awaits_retake: bool = Field(description="Whether it asks for a recording, and none has arrived since")
    asks: bool = Field(description="Whether it may still ask something of the patient. Keep it in sight")
    delivered_at: datetime | None = Field(description="When a phone first fetched it; null the first time")
    read_at: datetime | None = Field(description="When a phone first showed it to the patient")


class WithdrawnMessage(BaseModel):
    """All that is left of a message that was sent in error. Its words may have been about somebody else."""

    id: str = Field(description="The message's")
    created_at: datetime = Field(description="When it was sent")
    withdrawn_at: datetime = Field(description="When the clinic took it back")


class Messages(Items[Message]):
    withdrawn: list[WithdrawnMessage] = Field(
        description="Tell the patient not to follow these. Newest first"
    )
