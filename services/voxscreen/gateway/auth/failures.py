"""Failed logins in the audit trail, which anybody can cause and nobody can delete."""

from voxscreen.clinic import audit
from voxscreen.clinic.callers import NOBODY, Caller
from voxscreen.gateway.auth.throttles import Limit
from voxscreen.gateway.state import Gateway
from voxscreen.runtime.storage.database import Row

_EACH = Limit(10, minutes=24 * 60)
_THEREAFTER = Limit(1, minutes=60)


def note_failure(gateway: Gateway, user: Row | Caller | None, action: str) -> None:
    """What was typed is never kept, as it may be a password. All unknown addresses count as one account."""
    caller = user if isinstance(user, Caller) else Caller(user.id, user.role) if user else NOBODY
    for limit, entry in ((_EACH, action), (_THEREAFTER, "more_failed_logins")):
        if gateway.throttle.allows(limit, "audit", caller.id):
            with gateway.context.database.write() as connection:
                audit.record(connection, caller, entry)
            return
