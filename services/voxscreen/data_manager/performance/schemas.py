"""A model's record, as it is shown."""

from datetime import datetime

from pydantic import BaseModel, Field

from voxscreen.clinic.monitoring.drift import Drift
from voxscreen.clinic.monitoring.estimates import Estimate
from voxscreen.results.report import Outcome


class Tally(BaseModel):
    outcome: Outcome = Field(description="The model's")
    healthy: int = Field(description="How many of these the clinicians found healthy")
    pathological: int = Field(description="How many they found pathological")


class Agreement(BaseModel):
    tallies: list[Tally] = Field(description="For the outcomes healthy, borderline and pathological")
    agreed: Estimate = Field(description="Of the outcomes healthy and pathological, the share found to be so")
    missed: Estimate = Field(description="Of those found pathological, the share with the outcome healthy")
    false_alarms: Estimate = Field(description="Of those found healthy, the share called pathological")


class UsedModel(BaseModel):
    version: str = Field(description="As a report's `model_version` gives it")
    running: bool = Field(description="Whether it decides new recordings")
    last_used_at: datetime | None = Field(description="When the caller's last assessment by it arrived")


class Performance(BaseModel):
    """All of it is about one model, and about adults among the caller's patients."""

    model_version: str | None = Field(description="The model that it is about; null if none has ever run")
    models: list[UsedModel] = Field(description="Those that run or have decided for the caller, newest first")
    assessments: int = Field(description="How many of the latest were counted")
    since: datetime | None = Field(description="When the oldest of those arrived")
    most_counted: int = Field(description="The most assessments that any figure rests on")
    fewest_patients: int = Field(description="With fewer patients than this, a figure has only its counts")
    verdicts: Agreement = Field(description="With the reviews of the present revisions")
    confirmed: Agreement = Field(description="With the latest findings that an examination confirmed")
    borderline: Estimate = Field(description="The share with this outcome")
    retake: Estimate = Field(description="The share that ended with no usable recording")
    retried: Estimate = Field(description="The share in which any recording needed a retake")
    flagged_wait_s: Estimate = Field(
        description="The median time from arrival to first review, for pathological and borderline outcomes. "
        "`count` have been reviewed, and the rest count as still waiting"
    )
    healthy_wait_s: Estimate = Field(description="The same for healthy outcomes")
    drift: Drift = Field(description="Whether the scores have moved")
