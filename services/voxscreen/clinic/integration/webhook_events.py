"""The events that a webhook can choose from, and what a call says of one."""

from typing import Annotated

from pydantic import BaseModel, Field

from voxscreen.clinic.assessments import Priority
from voxscreen.clinic.integration.changes import ACTS, CHANGES
from voxscreen.results.report import Outcome
from voxscreen.runtime.fields import one_of
from voxscreen.runtime.storage.database import Row

EVENTS = {
    "assessment.decision": "It got its first outcome other than a retake",
    "assessment.changed_outcome": "A later revision has another outcome",
    "assessment.changed_after_review": "It has a new revision with no other news, so its review is not final",
    "assessment.warning_sign": "The patient's answers hold a warning sign that is new to it",
    "assessment.repeated_retakes": "Two recordings in a row on one channel need a retake",
    "assessment.failure": "A recording could not be processed",
    "assessment.worsening": "The patient's voice has become worse than at their earlier visits",
    "assessment.consent_withdrawn": "The patient has withdrawn consent. It names their latest assessment",
    "assessment.escalation": (
        "It is worrying, and still unreviewed after the set time or when a clinician leaves the care team"
    ),
    **{f"assessment.{kind}": CHANGES[f"assessment.{kind}"] for kind in ACTS},
}
TEST_EVENT = "webhook.test"
EventType = Annotated[str, *one_of(EVENTS)]


class EventData(BaseModel):
    """The assessment as it stood. An admin chooses who gets this, so it holds no verdict, finding or name."""

    assessment_id: str = Field(description="For `GET /v1/assessments/{assessment_id}`")
    patient_id: str | None = Field(
        description="Null unless the operator lists your host in `VOXSCREEN_WEBHOOK_ALLOWED_HOSTS`"
    )
    revision: int = Field(description="Calls can arrive out of order, and a higher revision is the later")
    outcome: Outcome | None = Field(
        description="Of the automatic screening, even after a review; null before the first revision"
    )
    probability: float | None = Field(description="Of pathology, at equal priors; null with no score")
    priority: Priority = Field(description="More pressing calls are sent first")
    url: str = Field(description="The assessment's page in the dashboard, which needs a login")


def type_of(event: Row) -> str:
    return f"assessment.{event.kind}"
