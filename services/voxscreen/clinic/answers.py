"""The optional questions that go with a recording, and the priority that the answers give."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

from voxscreen.clinic.assessments import Priority

PRIORITIES: tuple[Priority, ...] = ("routine", "raised", "urgent")
URGENT_ADVICE = (
    "Trouble breathing needs urgent care now. Call your emergency number or go to an emergency department."
)


class Answers(BaseModel):
    """Null is a question left unanswered. A yes to any of them is a warning sign."""

    # A misspelt warning sign must be refused, not dropped.
    model_config = ConfigDict(extra="forbid")

    hoarse_over_four_weeks: bool | None = Field(None, title="Hoarse for over four weeks")
    trouble_breathing: bool | None = Field(None, title="Trouble breathing")
    trouble_swallowing: bool | None = Field(None, title="Trouble swallowing")
    coughing_blood: bool | None = Field(None, title="Coughing blood")
    neck_lump: bool | None = Field(None, title="A lump in the neck")
    recent_surgery_or_intubation: bool | None = Field(None, title="Recent neck surgery or intubation")
    smoking: bool | None = Field(None, title="Smoking")
    vocal_effort: Annotated[int, Field(ge=0, le=10)] | None = Field(None, title="Vocal effort, 0 to 10")

    @property
    def priority(self) -> Priority:
        if self.trouble_breathing:
            return "urgent"
        return "raised" if self.warning_signs else "routine"

    @property
    def warning_signs(self) -> set[str]:
        return {name for name, answer in self if answer is True}

    def then(self, later: "Answers") -> "Answers":
        """Both sets as one. A warning sign stands even if a later upload leaves it out or says no."""
        kept = {name: answer for name, answer in self if answer is True or getattr(later, name) is None}
        return later.model_copy(update=kept)
