"""Patients, as they are sent and shown."""

from datetime import date, datetime, timedelta
from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, Field

from voxscreen.clinic.sittings.tasks import PHONE_TASKS, PhoneTask, Tasks
from voxscreen.runtime.fields import Day, Name, Sent, now

Sex = Literal["female", "male", "other", "unknown"]


def _plausible(born: date) -> date:
    if not date(1900, 1, 1) <= born <= (now() + timedelta(days=1)).date():
        raise ValueError("must be between 1900 and today")
    return born


class PatientDetails(Sent):
    name: Name
    birth_date: Annotated[Day, AfterValidator(_plausible)]
    sex: Sex = Field(description="Chooses the reference ranges. Like age, it is never an input to the model")


class TaskChoice(Sent):
    tasks: list[PhoneTask] = Field(min_length=1, max_length=len(PHONE_TASKS))


class Patient(BaseModel):
    id: str
    name: str
    birth_date: date
    sex: Sex
    created_at: datetime


class Member(BaseModel):
    id: str
    name: str
    email: str


class PatientWithTeam(Patient):
    tasks: Tasks = Field(description="What their page asks them to record")
    care_team: list[Member]
