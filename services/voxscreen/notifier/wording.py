"""What mail says: the decision, its score, an opaque reference and a link. Never who."""

from collections.abc import Sequence

from voxscreen.clinic.notices.headlines import HEADLINES
from voxscreen.clinic.notices.password_resets import LIFETIME
from voxscreen.results.summary import probability_text
from voxscreen.runtime.storage.database import Row

_FOOTER = "voxscreen is a screening aid, not a diagnosis. The final decision is yours."


def link(site: str, event: Row) -> str:
    return f"{site}/#/assessments/{event.assessment_id}"


def _facts(site: str, event: Row) -> str:
    lines = []
    if event.outcome:
        lines.append(f"Outcome: {event.outcome} (revision {event.revision})")
    if event.probability is not None:
        lines.append(f"Probability of pathology: {probability_text(event.probability)}")
    if event.priority != "routine":
        lines.append(f"Priority: {event.priority}")
    return "\n".join([*lines, f"Reference: {event.assessment_id}", link(site, event)])


def event_mail(site: str, event: Row) -> tuple[str, str]:
    """The subject and the body."""
    headline = HEADLINES[event.kind].format(outcome=event.outcome)
    urgency = "URGENT: " if event.priority == "urgent" else ""
    subject = f"[voxscreen] {urgency}{headline} ({event.assessment_id[:8]})"
    return subject, f"{headline}.\n\n{_facts(site, event)}\n\n{_FOOTER}\n"


def digest_mail(site: str, events: Sequence[Row]) -> tuple[str, str]:
    headline = f"Daily digest: {len(events)} healthy result{'s' if len(events) > 1 else ''}"
    listing = "\n\n".join(_facts(site, event) for event in events)
    return (
        f"[voxscreen] {headline}",
        f"{headline}. A healthy score misses some disorders.\n\n{listing}\n\n{_FOOTER}\n",
    )


def reset_mail(reset_link: str) -> tuple[str, str]:
    hours = round(LIFETIME.total_seconds() / 3600)
    reason = "An admin has made you an account, or has asked for your password to be reset."
    body = f"{reason} This link works once, for {hours} hours:"
    return "[voxscreen] Choose a new password", f"{body}\n\n{reset_link}\n"


def trial_mail(site: str) -> tuple[str, str]:
    return "[voxscreen] Test mail", f"You asked for this on the status page of {site}. Mail reaches you.\n"
