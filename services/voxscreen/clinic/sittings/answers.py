"""The optional questions that go with a recording, and the priority that the answers give."""

from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field

from voxscreen.clinic.assessments import Priority

PRIORITIES: tuple[Priority, ...] = ("routine", "raised", "urgent")
URGENT_SIGNS = ("trouble_breathing",)
# True at every sitting, so they would bury the signs that are news. The clinician sees them all the same.
RISK_FACTORS = ("smoking",)
URGENT_HEADLINE = "Trouble breathing needs urgent care now."
URGENT_ACTION = "Call your emergency number or go to an emergency department."
URGENT_ADVICE = f"{URGENT_HEADLINE} {URGENT_ACTION}"
MOST_EFFORT = 10


def _asked(label: str, question: str) -> Any:
    """As the clinician reads it, and as the patient is asked it."""
    return Field(default=None, title=label, description=question)


class Answers(BaseModel):
    """Null is a question left unanswered. A yes is a warning sign, except to a standing risk factor."""

    # A misspelt warning sign must be refused, not dropped.
    model_config = ConfigDict(extra="forbid")

    hoarse_over_four_weeks: bool | None = _asked(
        "Hoarse for over four weeks", "Have you been hoarse for over four weeks?"
    )
    trouble_breathing: bool | None = _asked("Trouble breathing", "Do you have trouble breathing?")
    trouble_swallowing: bool | None = _asked("Trouble swallowing", "Do you have trouble swallowing?")
    coughing_blood: bool | None = _asked("Coughing blood", "Have you coughed up blood?")
    neck_lump: bool | None = _asked("A lump in the neck", "Do you have a lump in your neck?")
    recent_surgery_or_intubation: bool | None = _asked(
        "Recent neck surgery or intubation", "Have you recently had neck surgery or a breathing tube?"
    )
    smoking: bool | None = _asked("Smoking", "Do you smoke?")
    vocal_effort: Annotated[int, Field(ge=0, le=MOST_EFFORT)] | None = _asked(
        f"Vocal effort, 0 to {MOST_EFFORT}", f"How much effort does talking take, from 0 to {MOST_EFFORT}?"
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
