"""Schedules, as they are sent and shown."""

from datetime import date, datetime, timedelta
from typing import Annotated

from pydantic import AfterValidator, BaseModel, Field, ValidationInfo, field_validator

from voxscreen.runtime.fields import Day, Sent, now
from voxscreen.runtime.time_zones import TimeZone

MOST_COUNTED = 99
_HORIZON = timedelta(days=3660)
EveryDays = Annotated[
    int, Field(ge=1, le=366, strict=True, description="Days from one recording until the next is due")
]
_ENDS = "No recording falls due after this day. Null for no end"
_ZONE = "Where the days begin and end, as an IANA name"
_LAST = "When the latest recording that counts was made"


def _plausible(day: date) -> date:
    if abs(day - now().date()) > _HORIZON:
        raise ValueError("must be within ten years of today")
    return day


NearDay = Annotated[Day, AfterValidator(_plausible)]


class SchedulePlan(Sent):
    every_days: EveryDays
    next_due_on: NearDay = Field(description="The first day on which a recording is due")
    ends_on: NearDay | None = Field(default=None, description=_ENDS)
    time_zone: TimeZone = Field(default="UTC", description=_ZONE)

    @field_validator("ends_on")
    @classmethod
    def _in_order(cls, ends_on: date | None, info: ValidationInfo) -> date | None:
        if ends_on and ends_on < info.data.get("next_due_on", ends_on):
            raise ValueError("is before the next recording is due")
        return ends_on


class Schedule(BaseModel):
    every_days: EveryDays
    ends_on: date | None = Field(description=_ENDS)
    time_zone: str = Field(description=_ZONE)
    due_on: date | None = Field(description="The day of the next recording. Null once the last has been made")
    days_overdue: int = Field(description="0 until that day has passed")
    last_recorded_at: datetime | None = Field(description=_LAST)


class PatientSchedule(BaseModel):
    """The patient's schedule, if they have one."""

    schedule: Schedule | None = Field(description="Null if the patient has none")


class OverduePatient(Schedule):
    """A patient whose recording is overdue."""

    patient_id: str = Field(description="The patient who has not recorded")
    patient_name: str = Field(description="Their name")
    has_device: bool = Field(description="Whether any phone or EGG machine is paired with them")
    consent_withdrawn: bool = Field(description="Whether they have withdrawn their consent, on their phone")


class OverdueCount(BaseModel):
    """How many patients are overdue."""

    count: int = Field(description=f"How many of the caller's patients are overdue, up to {MOST_COUNTED}")
    more: bool = Field(description="Whether there are more than that")


class NextRecording(BaseModel):
    """When the next recording is due."""

    due_on: date | None = Field(description="The day of the next recording. Null if none is planned")
    is_due: bool = Field(description="Whether that day has come, by the server's clock")
