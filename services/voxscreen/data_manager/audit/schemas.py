"""The audit trail's entries and filters."""

from dataclasses import dataclass
from datetime import datetime
from typing import Annotated

from fastapi import Query
from pydantic import BaseModel, Field

from voxscreen.clinic.audit import REFERENCE_LENGTH
from voxscreen.clinic.callers import Kind
from voxscreen.runtime.fields import Id, Instant, Line
from voxscreen.runtime.http.paging import Page


class AuditEntry(BaseModel):
    """One read or change, and who made it."""

    id: int = Field(description="Rises in the order of writing, whatever the clock said")
    created_at: datetime = Field(description="When it happened")
    actor_id: str = Field(description="Who did it. For a failed login, whose account was tried")
    actor_kind: Kind = Field(description="What they were at the time; `nobody` for an unknown address")
    actor_name: str | None = Field(description="As it is today. Null for a device or the operator")
    actor_email: str | None = Field(description="A user's, which tells apart two with one name")
    action: str = Field(description="What was done, such as `read_assessment`. Releases add more")
    patient_id: str | None = Field(description="Whose data it was")
    subject_id: str | None = Field(description="The assessment, device, user or webhook that was acted on")
    subject_name: str | None = Field(description="When the subject is a user or a service client")
    subject_email: str | None = Field(description="When the subject is a user")
    request_id: str = Field(description="Finds the request in the logs")


class AuditPage(Page[AuditEntry]):
    actions: list[str] = Field(description="Every action in this trail, at any time, to filter by")


@dataclass(frozen=True)
class Filters:
    since: Annotated[Instant | None, Query(description="From this time on, with its UTC offset")] = None
    until: Annotated[Instant | None, Query(description="Before this time, with its UTC offset")] = None
    action: Annotated[Line | None, Query(description="Only this action")] = None
    lists: Annotated[bool, Query(description="False leaves out `see_in_list`, unless that is `action`")] = (
        True
    )
    actor_id: Annotated[Id | None, Query(description="Only what this user, device or client did")] = None


@dataclass(frozen=True)
class Whose:
    patient_id: Annotated[Id | None, Query(description="Only this patient's trail")] = None
    reference: Annotated[
        Line | None,
        Query(description=f"The same, by the first {REFERENCE_LENGTH} or more characters of their id"),
    ] = None
