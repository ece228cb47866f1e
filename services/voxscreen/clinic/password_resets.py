"""Single-use links with which a user chooses a new password."""

from datetime import timedelta

import sqlalchemy as sa

from voxscreen.clinic.tables import users
from voxscreen.runtime.fields import now
from voxscreen.runtime.keys import digest, new_secret
from voxscreen.runtime.settings import Settings

LIFETIME = timedelta(hours=24)


def new_reset_link(connection: sa.Connection, settings: Settings, user_id: str) -> str:
    """Replaces any earlier link. The token is in the fragment, which browsers send to no server."""
    token = new_secret()
    reset = {"reset_digest": digest(token), "reset_expires_at": now() + LIFETIME}
    connection.execute(sa.update(users).filter_by(id=user_id), reset)
    return f"{settings.site}/#/reset/{token}"
