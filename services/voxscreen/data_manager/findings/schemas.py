"""A clinician's findings, as they are sent and shown."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, Field

from voxscreen.clinic.findings import MOST_VHI_10, CapeVRatings, GrbasRatings
from voxscreen.runtime.fields import Name, Paragraphs, Sent


def _one_diagnosis(text: str) -> str:
    # A manifest separates them so.
    if ";" in text:
        raise ValueError("must be one diagnosis, with no semicolon")
    return text


class _Found(BaseModel):
    diagnoses: list[Annotated[Name, AfterValidator(_one_diagnosis)]] = Field(
        [], max_length=10, description="In the clinic's own words or codes"
    )
    laryngoscopy: Paragraphs = Field("", description="What was seen")
    confirmed: Literal["healthy", "pathological"] | None = Field(
        None,
        description="What an examination showed the voice to be. Null if there was none, or it was unclear",
    )
    grbas: GrbasRatings = Field(default_factory=GrbasRatings, description="The clinician's GRBAS ratings")
    cape_v: CapeVRatings = Field(
        default_factory=CapeVRatings, description="The clinician's CAPE-V ratings. The report has the model's"
    )
    vhi_10: Annotated[int, Field(ge=0, le=MOST_VHI_10, strict=True)] | None = Field(
        None, description="The total of the patient's Voice Handicap Index-10"
    )
    note: Paragraphs = Field(
        "", description="For the care team. The patient never sees it, and a service client finds it empty"
    )


class NewFindings(_Found, Sent):
    """These replace the assessment's findings. Earlier versions are kept."""

    after_score: bool | None = Field(
        None,
        description="Whether the clinician had seen the score. Left out, it is true once there is a score, "
        "unless only the note has changed",
    )
    version: int | None = Field(
        None, description="The version that the clinician saw, or 0 for none; 409 if there is a later one"
    )


class Findings(_Found):
    """What a clinician found for themselves."""

    after_score: bool = Field(description="Whether the score may have swayed them")
    version: int = Field(description="1 for the assessment's first findings")
    clinician_id: str = Field(description="Who saved this version")
    clinician_name: str = Field(description="Their name")
    created_at: datetime = Field(description="When they saved it")
