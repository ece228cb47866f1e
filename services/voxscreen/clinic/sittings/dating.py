"""When a recording was made. A date is never guessed: one that cannot be relied on is marked as uncertain."""

from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta

from voxscreen.clinic.callers import Caller
from voxscreen.clinic.errors import Invalid
from voxscreen.runtime.fields import now
from voxscreen.runtime.storage.database import Row

_CLOCK_ERROR = timedelta(minutes=15)
# How long before enrolment a recording can plausibly be from. A clinic may have an archive.
_DEVICE_HISTORY, _CLINIC_HISTORY = timedelta(days=365), timedelta(days=3652)


@dataclass(frozen=True)
class Dating:
    recorded_at: datetime
    """For an uncertain date, the time of receipt: all that is known is that it was no later."""
    date_uncertain: bool = False
    claimed_at: datetime | None = None
    """What the sender said, when it is not relied on."""


def is_before_birth(moment: datetime, born: date) -> bool:
    """In every time zone."""
    return moment.astimezone(UTC).date() < born - timedelta(days=1)


def impossibility(claimed: datetime, patient: Row) -> str | None:
    if claimed > now() + _CLOCK_ERROR:
        return "is in the future"
    if claimed < datetime(1971, 1, 1, tzinfo=UTC):
        return "is the time of a clock that has been reset"
    if is_before_birth(claimed, patient.birth_date):
        return "is before the patient's birth"
    return None


def date_upload(
    claimed: datetime | None, *, doubted: bool, cannot_wait: bool, sender: Caller, patient: Row
) -> Dating:
    """Raises Invalid for a date that cannot be, for the sender to mend. A warning sign cannot wait."""
    if claimed is None:
        return Dating(now(), doubted)
    if fault := impossibility(claimed, patient):
        if doubted or cannot_wait:
            return Dating(now(), True)
        detail = f"recorded_at: {fault}; check the clock, or send date_uncertain=true"
        raise Invalid("invalid", detail, errors=[{"field": "recorded_at", "message": f"This {fault}."}])
    claimed = claimed.astimezone(UTC)
    if doubted or claimed < patient.created_at - (_DEVICE_HISTORY if sender.patient_id else _CLINIC_HISTORY):
        return Dating(now(), True, claimed)
    return Dating(claimed)
