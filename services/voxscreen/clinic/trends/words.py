"""What a trend's codes are called, on the dashboard and in the progress report alike."""

from collections.abc import Iterable
from typing import Literal

from voxscreen.clinic.trends.points import Difference, LeftOut
from voxscreen.clinic.trends.rule import Against, Change

MilestoneKind = Literal["surgery", "injection", "therapy_start", "therapy_end", "other"]

MILESTONES: dict[MilestoneKind, str] = {
    "surgery": "Surgery",
    "injection": "Injection",
    "therapy_start": "Start of therapy",
    "therapy_end": "End of therapy",
    "other": "Other",
}
BASELINES = {
    "before": "The visits up to it are the baseline",
    "after": "The visits after it are the baseline",
}
CHANGES: dict[Change, str] = {
    "worsened": "This voice has worsened",
    "improved": "This voice has improved",
    "stable": "This voice has not changed beyond ordinary variation",
}
LEVELS: dict[Against, str] = {
    "baseline": "the baseline",
    "recent": "the recent level",
    "best": "the best level",
}
DIFFERENCES: dict[Difference, str] = {
    "device": "another device",
    "recorder": "another browser, microphone or sound setting",
    "bandwidth": "another bandwidth",
    "compression": "another compression",
    "doubt": "other conditions (possible talk or clipping)",
    "channels": "another set of recordings",
    "model": "another model",
}
LEFT_OUT: dict[LeftOut, str] = {
    "date_uncertain": "its date is uncertain",
    "not_scored": "it has no score",
    "sent_back": "it was sent back for a retake",
    "egg_only": "it is an EGG alone",
}
CHARTED = ("probability", "cpps_db", "f0_hz", "avqi")
"""Until a clinician chooses."""
NEAR_DAYS = 90
"""A milestone further than this from any recording is listed, and does not stretch the charts."""


def recorded_with(differences: Iterable[Difference]) -> str:
    return " and ".join(DIFFERENCES[difference] for difference in differences)
