"""Corrections, as they are asked for and shown."""

from datetime import datetime
from typing import Annotated

from pydantic import BaseModel, Field

from voxscreen.clinic.corrections.history import CorrectionKind
from voxscreen.runtime.fields import Id, Instant, Paragraphs, Sent

Reason = Annotated[
    Paragraphs, Field(min_length=1, description="What was wrong. The care team sees it, and no device does")
]


ShareWith = Annotated[
    list[Id],
    Field(
        max_length=500,
        description="The ids of the clinicians who may gain access; 409 lists any others who would",
    ),
]


class Withdrawal(Sent):
    reason: Reason


class NewDate(Sent):
    recorded_at: Instant = Field(description="When it was really recorded, with a UTC offset")
    reason: Reason


class Move(Sent):
    patient_id: Id = Field(description="Whose voice it is. The caller must be in their care team too")
    reason: Reason
    with_findings: bool = Field(False, description="Whether the findings are about that patient, and go too")
    share_with: ShareWith = Field([])


class Merge(Sent):
    duplicate_id: Id = Field(description="The patient who goes. The caller must be in their care team too")
    share_with: ShareWith = Field([])


class Duplicate(BaseModel):
    """Another assessment that holds the very same file."""

    assessment_id: str = Field(description="The other assessment")
    recorded_at: datetime = Field(description="The date that it has")
    patient_id: str = Field(description="Whose it is: the same patient, or another of the caller's")
    patient_name: str = Field(description="Their name")


class Correction(BaseModel):
    """One thing that was done to mend an assessment."""

    kind: CorrectionKind = Field(
        description="A move is `moved_away` on one assessment, `moved_here` on another"
    )
    reason: str = Field(
        description="The clinician's. Empty where none was asked for, and for a service client"
    )
    former_recorded_at: datetime | None = Field(description="For `redated`, the date that it had before")
    clinician_id: str = Field(description="Who did it")
    clinician_name: str = Field(description="Their name")
    created_at: datetime = Field(description="When they did it")
