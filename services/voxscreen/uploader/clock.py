"""When a file was recorded, although this computer's clock may be wrong or may have been changed.

The patient's page follows the same rule for a moment of its own, in gateway/web/record/clock.js.
"""

import itertools
import secrets
import time
from typing import Self

from voxscreen.results.measures import Value

# The Date header has whole seconds and the network adds delay, so a small difference is no error.
TOLERANCE_S = 120
# A file this young, by the clock that stamped it, has only just been made.
FRESH_S = 600
# An older date is as likely that of a clock that was reset.
_OLDEST_S = 365 * 24 * 3600
_THIS_RUN = secrets.token_hex(8)


class Reading(Value):
    """One moment. `monotonic` cannot be set, but stops in sleep and compares only within one `run`."""

    wall: float
    monotonic: float = 0
    run: str = ""

    @classmethod
    def now(cls) -> Self:
        return cls(wall=time.time(), monotonic=time.monotonic(), run=_THIS_RUN)


class Contact(Value):
    """A moment at which the server told the time."""

    at: Reading
    server: float
    steady_since: float = 0
    """By the wall clock: from when it is known to have been as right, or as wrong, as it is here."""

    @property
    def behind_s(self) -> float:
        behind_s = self.server - self.at.wall
        return behind_s if abs(behind_s) > TOLERANCE_S else 0

    def after(self, earlier: "Contact | None") -> "Contact":
        """Until the server says otherwise, a clock is taken to have been right."""
        behind_s, since = (earlier.behind_s, earlier.steady_since) if earlier else (0, 0)
        unchanged = abs(self.behind_s - behind_s) <= TOLERANCE_S
        return self.model_copy(update={"steady_since": since if unchanged else self.at.wall})


class Evidence(Value):
    """What was known of the time when a file was read."""

    read: Reading
    before: Contact | None = None
    settled: bool = False
    recorded_at: float | None = None
    """Once settled, by the clocks or by a person. None if they did not know."""


def _true_time(moment: Reading, before: Contact | None, after: Contact) -> float | None:
    """Each clock gives an estimate from the contact on either side. Two must agree, between the contacts."""
    by_wall = [moment.wall + (before.behind_s if before else 0), moment.wall + after.behind_s]
    earliest, latest, by_monotonic = before.server if before else 0, after.server, []
    if before and before.at.run == moment.run:
        by_monotonic.append(earliest := before.server + moment.monotonic - before.at.monotonic)
    if after.at.run == moment.run:
        by_monotonic.append(latest := after.server + moment.monotonic - after.at.monotonic)
    for one, other in itertools.combinations(by_wall + by_monotonic, 2):
        if abs(one - other) <= TOLERANCE_S and earliest - TOLERANCE_S <= one <= latest + TOLERANCE_S:
            return one
    return None


def recorded_at(modified_at: float, evidence: Evidence, now: Contact) -> float | None:
    """By the server's clock, or None if it cannot be known."""
    read, before = evidence.read, evidence.before
    if evidence.settled:
        return evidence.recorded_at
    if (read_at := _true_time(read, before, now)) is None:
        return None
    age_s = read.wall - modified_at
    # An older file may have been stamped before the clock was changed.
    stamped_by_this_clock = modified_at >= Contact(at=read, server=read_at).after(before).steady_since
    if age_s < -TOLERANCE_S or (age_s > FRESH_S and not stamped_by_this_clock):
        return None
    return read_at - age_s if now.server - (read_at - age_s) <= _OLDEST_S else None
