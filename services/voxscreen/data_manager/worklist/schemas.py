"""The worklist's entries and filters."""

from dataclasses import dataclass
from datetime import date, datetime
from typing import Annotated, Any, Literal

from fastapi import Query
from pydantic import Field, model_validator

from voxscreen.clinic.assessments import Priority, Status, Verdict, Worsening, priority_of
from voxscreen.data_manager.patients.name_search import Search
from voxscreen.results.measures import Channel
from voxscreen.results.report import Outcome
from voxscreen.results.summary import ShowsProbability
from voxscreen.runtime.fields import Id

Order = Annotated[
    Literal["priority", "newest"],
    Query(description="`newest` goes by `recorded_at`, and needs `patient_id`"),
]


class Standing(ShowsProbability):
    """Where an assessment stands."""

    id: str = Field(description="The assessment's id")
    patient_id: str = Field(description="Whose it is")
    recorded_at: datetime = Field(description="When its first upload was recorded")
    date_uncertain: bool = Field(description="If so, `recorded_at` is the time of receipt")
    status: Status = Field(description="`pending` while any recording is undecided")
    revision: int = Field(description="0 until the first decision. Each later upload that joins adds one")
    channels: list[Channel] = Field(description="Those that have been received")
    outcome: Outcome | None = Field(
        description="Of the automatic screening, at the present revision; null before the first"
    )
    priority: Priority = Field(
        description="Raised by a warning sign or a worsening; urgent for trouble breathing"
    )
    warning_sign: bool = Field(description="Whether the patient's answers hold one")
    worsening: Worsening | None = Field(
        None, description="The voice was worse at this visit; `possible` if it was also recorded differently"
    )
    repeated_retakes: bool = Field(
        description="Whether two recordings in a row on one channel have needed a retake"
    )
    has_failure: bool = Field(description="Whether a recording failed, and no later one has replaced it")
    escalated: bool = Field(description="Whether the care team has been reminded of it")
    reviewed: bool = Field(
        description="Whether a review stands. A new revision, warning sign or worsening ends one"
    )
    verdict: Verdict | None = Field(description="Of the latest review, which may be of an earlier revision")
    withdrawn_at: datetime | None = Field(description="If set, it was entered in error and counts nowhere")

    @model_validator(mode="before")
    @classmethod
    def _from_row(cls, row: Any) -> Any:
        if isinstance(row, dict) and "warning_sign" not in row:
            return row | {"warning_sign": row["priority"] != "routine", "priority": priority_of(row)}
        return row


class WorklistEntry(Standing):
    """Where an assessment stands, and whose it is."""

    patient_name: str = Field(description="As it is today")
    patient_birth_date: date = Field(description="To tell apart two with one name")


@dataclass(frozen=True)
class Filters:
    q: Search = ""
    patient_id: Annotated[Id | None, Query(description="Only this patient's")] = None
    status: Annotated[Status | None, Query(description="Only those with this status")] = None
    outcome: Annotated[Outcome | None, Query(description="Only those with this outcome")] = None
    reviewed: Annotated[bool | None, Query(description="Whether a review stands")] = None
    worrying: Annotated[bool, Query(description="Only what is unreviewed and would be escalated")] = False
