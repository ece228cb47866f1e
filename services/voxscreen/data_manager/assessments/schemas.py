"""Assessments and reviews, as they are sent and shown."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel, Field

from voxscreen.clinic.assessments import Verdict
from voxscreen.clinic.sittings.answers import Answers
from voxscreen.clinic.trends.recorders import Recorder
from voxscreen.data_manager.corrections.schemas import Correction
from voxscreen.data_manager.findings.schemas import Findings
from voxscreen.data_manager.patients.schemas import Patient
from voxscreen.data_manager.worklist.schemas import Standing
from voxscreen.results.measures import Channel, MeasureName
from voxscreen.results.profile import Axis
from voxscreen.results.readings import Reading
from voxscreen.results.report import ModelFacts, Report, Thresholds
from voxscreen.results.summary import Summary
from voxscreen.runtime.fields import Paragraphs, Sent


class Review(BaseModel):
    """A clinician's conclusion on one revision. A later review supersedes it, and both are kept."""

    id: str = Field(description="The review's id")
    revision: int = Field(description="The one that the clinician saw")
    verdict: Verdict = Field(description="The clinician's own, whatever the automatic outcome")
    message: str = Field(description="To the patient; may be empty")
    therapy: str = Field(description="What the patient is advised to do; may be empty")
    clinician_id: str = Field(description="Who wrote it")
    clinician_name: str = Field(description="Their name")
    created_at: datetime = Field(description="When they wrote it")


class Revision(BaseModel):
    """A report from all recordings up to then. It is never overwritten."""

    revision: int = Field(description="From 1")
    created_at: datetime = Field(description="When it was made")
    report: Report = Field(description="The result")
    summary: Summary = Field(description="Its scores, rounded and explained")


class Recording(BaseModel):
    """One channel of an upload."""

    id: str = Field(description="Leads to `/v1/recordings/{id}/original`, `/playback.wav` and `/plots`")
    channel: Channel = Field(description="The task and the sensor, named as its part of an upload is")
    state: Literal["pending", "scored", "retake", "failed"] = Field(
        description="`scored` once it has passed the quality check, even if it is only measured"
    )
    recorded_at: datetime = Field(description="When it was made")
    date_uncertain: bool = Field(description="If so, `recorded_at` is the time of receipt")
    claimed_at: datetime | None = Field(description="The sender's date, when it is not relied on")
    recorder: Recorder | None = Field(None, description="What made it, if the sender said")
    duration_s: float = Field(description="Of the whole file")
    media_type: str = Field(description="Of the file, going by its content")
    extension: str = Field(description="The usual one for such a file")
    size_bytes: int = Field(description="Of the file as it was uploaded")
    sha256: str = Field(description="Of the same bytes, in hexadecimal")
    has_audio: bool = Field(description="False once the retention time has passed")
    csd: list[float] = Field(description="To plot against the model's `csd_means`; empty unless scored")


class AnswerSet(BaseModel):
    answers: Answers = Field(description="As they were sent")
    answered_at: datetime | None = Field(
        description="Null if that is uncertain, as it is for answers that came with a recording"
    )
    received_at: datetime = Field(description="When they arrived")


class Delivery(BaseModel):
    has_phone: bool = Field(
        description="Whether a phone is paired. Without one, no advice reaches the patient"
    )
    phone_seen_at: datetime | None = Field(description="When a paired phone last made contact")
    consent_withdrawn: bool = Field(description="Whether the patient has withdrawn their consent")
    delivered_at: datetime | None = Field(description="When a phone fetched the latest review")
    read_at: datetime | None = Field(description="When a phone showed it to the patient")


class Assessment(Standing):
    """One sitting: its recordings, the reports made from them, and what clinicians said."""

    report: Report | None = Field(
        description="The present revision's. Null at revision 0, even if `decided`, as for answers alone"
    )
    thresholds: Thresholds | None = Field(description="Those that decided the report; null with no score")
    summary: Summary | None = Field(description="The report's scores, rounded and explained")
    profile: list[Axis] = Field(description="The indices and main measures against their ranges, to plot")
    review: Review | None = Field(description="The latest")
    patient: Patient = Field(description="Whose it is")
    age_years: int = Field(description="On the day of the recording")
    cautions: list[str] = Field(description="To show beside the result")
    answers: Answers = Field(description="Those of all its uploads. A yes stands even if a later one says no")
    answer_sets: list[AnswerSet] = Field(description="Each time that answers were sent, oldest first")
    delivery: Delivery = Field(description="Whether advice can reach the patient, and whether it has")
    readings: list[Reading] = Field(description="The report's measures, each beside its reference range")
    recordings: list[Recording] = Field(description="All of them, oldest first")
    revisions: list[Revision] = Field(description="All of them, oldest first")
    reviews: list[Review] = Field(description="All of them, oldest first")
    findings: Findings | None = Field(description="The clinician's own, in their latest version")
    earlier_findings: list[Findings] = Field(description="The versions that those replaced, oldest first")
    corrections: list[Correction] = Field(description="How it has been mended, by whom and why, oldest first")


class NewReview(Sent):
    revision: int = Field(description="The revision that the clinician saw; 0 for an assessment that failed")
    reviews_seen: int | None = Field(None, description="How many reviews they saw; 409 if there are others")
    answers_seen: int | None = Field(
        None, description="How many `answer_sets` they saw; 409 if there are more"
    )
    verdict: Verdict = Field(description="`retake` asks the patient to record again")
    message: Paragraphs | None = Field(default="", description="To the patient")
    therapy: Paragraphs | None = Field(default="", description="What the patient is advised to do")


class ModelDescription(ModelFacts):
    """A model's error rates, thresholds, reference ranges and class means."""

    measures: tuple[MeasureName, ...] = Field(description="The label and unit of each measure in a report")
