"""What a patient's device is shown."""

from datetime import datetime

from pydantic import BaseModel, Field

from voxscreen.clinic.assessments import Status, Verdict


class Owner(BaseModel):
    patient_name: str


class Progress(BaseModel):
    id: str
    status: Status
    retake: bool = Field(description="Whether this device should record again")
    advice: list[str] = Field(description="What to do differently")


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
