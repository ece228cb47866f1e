"""What happens to each of the demo's patients. Only the sounds are set here: the model decides."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

Sender = Literal["phone", "phone and EGG machine", "clinic"]


@dataclass(frozen=True)
class Review:
    verdict: str
    message: str
    therapy: str = ""


@dataclass(frozen=True)
class Visit:
    days_ago: float
    hoarseness: float
    """From 0, a clear voice, to 1, a very hoarse one."""
    sender: Sender = "phone"
    form: str = "wav"
    tasks: tuple[Literal["speech", "phonation"], ...] = ()
    """What the phone sends beside the vowel."""
    fault: Literal["silence", "clipping", "too_short"] | None = None
    answers: Mapping[str, bool | int] = field(default_factory=dict)
    reviews: tuple[Review, ...] = ()
    findings: Mapping[str, object] | None = None


@dataclass(frozen=True)
class Milestone:
    days_ago: int
    kind: str


@dataclass(frozen=True)
class Story:
    shows: str
    age_years: int
    sex: Literal["female", "male"]
    f0_hz: float
    visits: tuple[Visit, ...]
    shared_with_colleague: bool = False
    milestones: tuple[Milestone, ...] = ()
    weekly_since_days_ago: int | None = None
    """When the first of their weekly recordings was due."""


_FINE = (Review("healthy", "Your voice sounds fine. Please record again next week."),)
_COME_IN = Review(
    "pathological",
    "Your voice sounds hoarse. Please book a visit, so that we can look at your vocal folds.",
    "Rest your voice, avoid whispering, and sip water through the day.",
)
_GO_ON = (Review("pathological", "Your voice is improving.", "Go on with your exercises twice a day."),)
_AGAIN = (Review("retake", "The recording was too loud. Please hold the phone further away."),)
_POLYP = {
    "diagnoses": ["Vocal fold polyp"],
    "laryngoscopy": "Synthetic example: a polyp on the left vocal fold.",
    "confirmed": "pathological",
    "grbas": {"grade": 3, "roughness": 3, "breathiness": 2, "asthenia": 0, "strain": 1},
    "vhi_10": 28,
}
_HEALED = {"laryngoscopy": "Synthetic example: both folds have healed.", "confirmed": "healthy", "vhi_10": 4}
_NO_SIGNS = {"trouble_breathing": False, "trouble_swallowing": False, "coughing_blood": False}

STORIES = (
    Story(
        "a voice that worsens",
        58,
        "female",
        190,
        (
            Visit(42.2, 0.02, reviews=_FINE),
            Visit(35.1, 0.0, "phone and EGG machine", reviews=_FINE),
            Visit(28.3, 0.03, reviews=_FINE),
            Visit(21.2, 0.2, reviews=_FINE),
            Visit(14.1, 0.45),
            Visit(7.2, 0.7, reviews=(_COME_IN,)),
            Visit(
                0.1,
                0.9,
                "phone and EGG machine",
                answers=_NO_SIGNS | {"hoarse_over_four_weeks": True, "smoking": False, "vocal_effort": 7},
            ),
        ),
        shared_with_colleague=True,
        weekly_since_days_ago=42,
    ),
    Story(
        "a voice that recovers after surgery, with findings and milestones",
        27,
        "female",
        255,
        (
            Visit(30.2, 1.0, "clinic", "nsp", reviews=(_COME_IN,), findings=_POLYP),
            Visit(20.3, 0.7, form="m4a", reviews=_GO_ON),
            Visit(10.1, 0.4, form="m4a", reviews=_GO_ON),
            Visit(0.9, 0.0, form="m4a", answers=_NO_SIGNS | {"vocal_effort": 2}, findings=_HEALED),
        ),
        milestones=(Milestone(26, "surgery"), Milestone(18, "therapy_start")),
    ),
    Story(
        "trouble breathing",
        71,
        "male",
        125,
        (Visit(0.05, 0.8, answers={"trouble_breathing": True, "smoking": True, "vocal_effort": 9}),),
        shared_with_colleague=True,
    ),
    Story(
        "a clear voice with a warning sign",
        63,
        "female",
        190,
        (Visit(0.3, 0.0, form="ogg", answers=_NO_SIGNS | {"neck_lump": True}),),
    ),
    Story(
        "repeated retakes, and so overdue on a weekly schedule",
        82,
        "female",
        190,
        (
            Visit(3.2, 0.3, fault="clipping", reviews=_AGAIN),
            Visit(0.202, 0.3, fault="silence"),
            Visit(0.2, 0.3, fault="too_short"),
        ),
        weekly_since_days_ago=4,
    ),
    Story("a minor, recorded in the clinic", 12, "male", 250, (Visit(1.1, 0.75, "clinic"),)),
    Story(
        "a superseded review",
        36,
        "male",
        118,
        (Visit(5.2, 0.35, "phone and EGG machine", reviews=(*_FINE, _COME_IN)), Visit(0.8, 0.4, form="mp3")),
    ),
    Story(
        "sittings with read speech",
        49,
        "female",
        200,
        (
            Visit(14.2, 0.5, tasks=("speech",), reviews=(_COME_IN,)),
            Visit(0.4, 0.6, tasks=("speech", "phonation"), answers=_NO_SIGNS | {"vocal_effort": 6}),
        ),
    ),
)
