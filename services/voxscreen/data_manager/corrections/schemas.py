"""Corrections, as they are asked for and shown."""

from datetime import datetime
from typing import Annotated

from pydantic import BaseModel, Field

from voxscreen.clinic.corrections.history import CorrectionKind
from voxscreen.runtime.fields import Paragraphs, Sent

Reason = Annotated[
    Paragraphs, Field(min_length=1, description="What was wrong. The care team sees it, and no device does")
]


class Withdrawal(Sent):
    reason: Reason


class Correction(BaseModel):
    """One thing that was done to mend an assessment."""

    kind: CorrectionKind = Field(
        description="A move is `moved_away` on one assessment, `moved_here` on another"
    )
    reason: str = Field(description="The clinician's. Empty where none was asked for")
    former_recorded_at: datetime | None = Field(description="For `redated`, the date that it had before")
    clinician_id: str = Field(description="Who did it")
    clinician_name: str = Field(description="Their name")
    created_at: datetime = Field(description="When they did it")
