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

    id: str
    patient_id: str
    recorded_at: datetime
    date_uncertain: bool = Field(description="If so, `recorded_at` is the time of receipt")
    status: Status = Field(description="`pending` while any recording is undecided")
    revision: int = Field(description="0 until the first decision")
    channels: list[Channel] = Field(description="Those that have been received")
    outcome: Outcome | None
    priority: Priority = Field(
        description="Raised by a warning sign or a worsening; urgent for trouble breathing"
    )
    warning_sign: bool = Field(description="Whether the patient's answers hold one")
    worsening: Worsening | None = Field(
        None, description="The voice was worse at this visit; `possible` if it was also recorded differently"
    )
    repeated_retakes: bool
    has_failure: bool = Field(description="Whether a recording failed, and no later one has replaced it")
    escalated: bool
    reviewed: bool = Field(description="Whether the present revision has a review")
    verdict: Verdict | None
    withdrawn_at: datetime | None = Field(description="If set, it was entered in error and counts nowhere")

    @model_validator(mode="before")
    @classmethod
    def _from_row(cls, row: Any) -> Any:
        if isinstance(row, dict) and "warning_sign" not in row:
            return row | {"warning_sign": row["priority"] != "routine", "priority": priority_of(row)}
        return row


class WorklistEntry(Standing):
    patient_name: str
    patient_birth_date: date


@dataclass(frozen=True)
class Filters:
    q: Search = ""
    patient_id: Annotated[Id | None, Query()] = None
    status: Status | None = None
    outcome: Outcome | None = None
    reviewed: bool | None = None
    worrying: Annotated[bool, Query(description="Only what is unreviewed and would be escalated")] = False
