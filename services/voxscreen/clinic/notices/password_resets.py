"""Single-use links with which a user chooses a new password."""

from datetime import timedelta

import sqlalchemy as sa

from voxscreen.clinic.tables import deliveries, reset_links
from voxscreen.runtime.fields import now
from voxscreen.runtime.keys import digest, new_secret
from voxscreen.runtime.settings import Settings
from voxscreen.runtime.storage.database import Row

LIFETIME = timedelta(hours=24)


def new_reset_link(
    connection: sa.Connection, settings: Settings, user_id: str, *, shown_to_admin: bool = False
) -> str:
    """Earlier links keep working: each attempt at one mail has its own, and any may be the one that arrived.

    The token is in the fragment, which browsers send to no server.
    """
    token = new_secret()
    link = {"digest": digest(token), "user_id": user_id, "expires_at": now() + LIFETIME}
    connection.execute(sa.insert(reset_links), link | {"shown_to_admin": shown_to_admin})
    return f"{settings.site}/#/reset/{token}"


def live_link(connection: sa.Connection, token: str) -> Row | None:
    this = sa.select(reset_links).filter_by(digest=digest(token))
    return connection.execute(this.where(reset_links.c.expires_at > now())).first()


def cancel_resets(connection: sa.Connection, user_id: str) -> None:
    """Ends the user's links, and any mail that would bring another. The caller holds the lock on the user."""
    # The mail goes first: this waits for a notifier that is making a link, which then goes with the rest.
    connection.execute(sa.delete(deliveries).filter_by(kind="password_reset", user_id=user_id))
    connection.execute(sa.delete(reset_links).filter_by(user_id=user_id))
