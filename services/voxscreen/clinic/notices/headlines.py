"""What each kind of event is called, in mail and in the inbox alike."""

from voxscreen.clinic.assessments import EventKind

HEADLINES: dict[EventKind, str] = {
    "decision": "New screening result: {outcome}",
    "changed_outcome": "A screening result has changed to {outcome}",
    "changed_after_review": "A reviewed assessment has changed, and needs another review",
    "failure": "A recording could not be analysed",
    "repeated_retakes": "A patient keeps being asked to record again",
    "warning_sign": "A patient has reported a warning sign",
    "worsening": "A patient's voice may have worsened",
    "consent_withdrawn": "A patient has withdrawn their consent",
    "escalation": "A worrying assessment is still unreviewed",
}
