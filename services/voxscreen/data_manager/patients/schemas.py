"""Patients, as they are sent and shown."""

from datetime import date, datetime, timedelta
from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, Field

from voxscreen.clinic.sittings.tasks import PHONE_TASKS, PhoneTask, Tasks
from voxscreen.runtime.fields import Day, Id, Name, Sent, now

Sex = Literal["female", "male", "other", "unknown"]


def _plausible(born: date) -> date:
    if not date(1900, 1, 1) <= born <= (now() + timedelta(days=1)).date():
        raise ValueError("must be between 1900 and today")
    return born


def _without_bar(system: str) -> str:
    if "|" in system:
        raise ValueError("must have no | in it")
    return system


class Identifier(Sent):
    """A number by which another system knows the patient. No two patients share one."""

    system: Annotated[Name, AfterValidator(_without_bar)] = Field(
        description="Who issues it: a URI, as FHIR has it, or a label such as MRN"
    )
    value: Name = Field(description="The number itself. Case and spaces do not tell two apart")

    @property
    def token(self) -> str:
        return f"{self.system}|{self.value}"


class PatientDetails(Sent):
    name: Name = Field(description="In full, in any script")
    birth_date: Annotated[Day, AfterValidator(_plausible)] = Field(
        description="From 1900 to today. A minor gets no definite outcome"
    )
    sex: Sex = Field(description="Chooses the reference ranges. Like age, it is never an input to the model")
    identifiers: list[Identifier] | None = Field(
        None,
        max_length=20,
        description="Such as a record number. A correction that leaves this out keeps them",
    )


class NewPatient(PatientDetails):
    clinician_id: Id | None = Field(
        None, description="For a service client, which must give it: the first member of the care team"
    )


class CorrectedDetails(PatientDetails):
    version: int | None = Field(
        None, description="The version that the clinician saw; 409 if there is a later one"
    )


class TaskChoice(Sent):
    tasks: list[PhoneTask] = Field(
        min_length=1,
        max_length=len(PHONE_TASKS),
        description="What their page is to ask for. A new patient has `voice` and `speech`",
    )


class Patient(BaseModel):
    """A patient's details."""

    id: str = Field(description="The patient's id")
    name: str = Field(description="In full")
    birth_date: date = Field(description="Their date of birth")
    sex: Sex = Field(description="Chooses the reference ranges")
    identifiers: list[Identifier] = Field(description="Such as a record number")
    former_ids: list[str] = Field(description="The ids of patients who were merged into this one")
    version: int = Field(description="Goes up with each change of the details")
    created_at: datetime = Field(description="When they were enrolled")


class Member(BaseModel):
    """A clinician in a care team."""

    id: str = Field(description="The user's id")
    name: str = Field(description="As the patient sees it")
    email: str = Field(description="Tells apart two with one name")
    active: bool = Field(description="False while an admin has suspended them, and they see nothing")


class PatientWithTeam(Patient):
    """A patient's details, and who cares for them."""

    tasks: Tasks = Field(description="What their page asks them to record")
    care_team: list[Member] = Field(description="The clinicians who may see them; at least one")


class EnrolledPatient(PatientWithTeam):
    """The new patient."""

    namesakes: list[Patient] = Field(description="The caller's other patients with this name and birth date")
