"""The optional questions that go with a recording, and the priority that the answers give."""

from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field

from voxscreen.clinic.assessments import Priority
from voxscreen.languages.words import say

PRIORITIES: tuple[Priority, ...] = ("routine", "raised", "urgent")
URGENT_SIGNS = ("trouble_breathing",)
# True at every sitting, so they would bury the signs that are news. The clinician sees them all the same.
RISK_FACTORS = ("smoking",)
MOST_EFFORT = 10


def urgent_advice(language: str) -> str:
    return f"{say('urgent.headline', language)} {say('urgent.action', language)}"


def _asked(label: str, name: str) -> Any:
    """As the clinician reads it, and as the patient is asked it."""
    return Field(default=None, title=label, description=say(f"question.{name}", most=MOST_EFFORT))


class Answers(BaseModel):
    """Null is a question left unanswered. A yes is a warning sign, except to a standing risk factor."""

    # A misspelt warning sign must be refused, not dropped.
    model_config = ConfigDict(extra="forbid")

    hoarse_over_four_weeks: bool | None = _asked("Hoarse for over four weeks", "hoarse_over_four_weeks")
    trouble_breathing: bool | None = _asked("Trouble breathing", "trouble_breathing")
    trouble_swallowing: bool | None = _asked("Trouble swallowing", "trouble_swallowing")
    coughing_blood: bool | None = _asked("Coughing blood", "coughing_blood")
    neck_lump: bool | None = _asked("A lump in the neck", "neck_lump")
    recent_surgery_or_intubation: bool | None = _asked(
        "Recent neck surgery or intubation", "recent_surgery_or_intubation"
    )
    smoking: bool | None = _asked("Smoking", "smoking")
    vocal_effort: Annotated[int, Field(ge=0, le=MOST_EFFORT)] | None = _asked(
        f"Vocal effort, 0 to {MOST_EFFORT}", "vocal_effort"
    )

    @property
    def priority(self) -> Priority:
        if self.warning_signs.intersection(URGENT_SIGNS):
            return "urgent"
        return "raised" if self.warning_signs else "routine"

    @property
    def warning_signs(self) -> set[str]:
        return {name for name, answer in self if answer is True and name not in RISK_FACTORS}

    def then(self, later: "Answers") -> "Answers":
        """Both sets as one. A yes stands even if a later upload leaves it out or says no."""
        kept = {name: answer for name, answer in self if answer is True or getattr(later, name) is None}
        return later.model_copy(update=kept)
