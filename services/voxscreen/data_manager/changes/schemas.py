"""Changes, as they are asked for and shown."""

from datetime import datetime, timedelta
from typing import Annotated

from fastapi import Query
from pydantic import AfterValidator, BaseModel, Field

from voxscreen.clinic.integration.changes import CHANGES
from voxscreen.runtime.fields import Instant, now, one_of


def _past(moment: datetime) -> datetime:
    # One of the two clocks is then wrong, and an empty list would hide it.
    if moment > now() + timedelta(minutes=1):
        raise ValueError(f"is in the future: the server's time is {now().isoformat(timespec='seconds')}")
    return moment


Since = Annotated[
    Annotated[Instant, AfterValidator(_past)] | None,
    Query(
        description="Where to begin with no `cursor`: a past time, with a UTC offset. A few earlier changes "
        "may come too. Default: the beginning, which names every patient and assessment"
    ),
]
Bookmark = Annotated[
    str | None, Query(max_length=200, description="`cursor` from the last reply that you have dealt with")
]


class Change(BaseModel):
    """It says what to read again, and holds nothing clinical."""

    type: Annotated[str, *one_of(CHANGES)]
    changed_at: datetime = Field(description="By the clock of the service that made it. It gives no order")
    patient_id: str = Field(description="The patient's present id")
    assessment_id: str | None = Field(description="Null for a change to the patient")
    former_patient_id: str | None = Field(description="The id that a merge has retired; otherwise null")


class Changes(BaseModel):
    items: list[Change] = Field(description="Oldest first. There may be fewer than `limit`, even with `more`")
    cursor: str = Field(description="Keep it, and send it next time. It does not expire")
    more: bool = Field(description="Whether to ask again at once")
