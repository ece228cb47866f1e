"""Mail to users, and the notifier's report of how it is going."""

import asyncio
import ssl
from contextlib import suppress
from datetime import timedelta
from email.message import EmailMessage
from email.utils import format_datetime

import sqlalchemy as sa
from sqlalchemy.exc import IntegrityError

from voxscreen.clinic.care_teams import cares_for
from voxscreen.clinic.notices.mail_server import configured_route
from voxscreen.clinic.notices.password_resets import new_reset_link
from voxscreen.clinic.tables import deliveries, events, mail_server, notifications, users
from voxscreen.errors import SettingsError
from voxscreen.notifier import smtp, wording
from voxscreen.notifier.delivering import NotDelivered, is_stale
from voxscreen.runtime.context import Context
from voxscreen.runtime.fields import now
from voxscreen.runtime.storage.database import Row

_ADDRESS = sa.select(users.c.email).filter_by(id=sa.bindparam("user"), active=True)
# Someone who has left the care team since is not told.
_EVENTS = sa.select(events).where(cares_for(sa.bindparam("user"), events.c.patient_id))
_EVENT = _EVENTS.where(events.c.id == sa.bindparam("event"))
_DIGEST = (
    _EVENTS.join(notifications, notifications.c.event_id == events.c.id)
    .where(notifications.c.digest_id == sa.bindparam("digest"))
    .order_by(events.c.created_at)
)
_GRACE_S = 60


class Mailer:
    patience = timedelta(days=1)

    def __init__(self, context: Context) -> None:
        self._context, self._settings = context, context.settings
        self._route = configured_route(context.settings)
        if self._route == "server" and context.settings.mail_from is None:
            raise SettingsError(
                "VOXSCREEN_SMTP_HOST is set, so VOXSCREEN_MAIL_FROM must be too: "
                "give an address that the mail server may send from"
            )
        self._sender = context.settings.mail_from or "voxscreen@localhost"
        self._tls = ssl.create_default_context()

    def send(self, delivery: Row) -> bool:
        with self._context.database.read() as connection:
            address = connection.scalar(_ADDRESS, {"user": delivery.user_id})
        if address is None or (content := self._content(delivery)) is None:
            return False
        if self._route == "none":
            raise NotDelivered("VOXSCREEN_SMTP_HOST is not set for the notifier")
        message = EmailMessage(smtp.POLICY)
        message["From"], message["To"], message["Subject"] = self._sender, address, content[0]
        message["Date"] = format_datetime(delivery.created_at)
        # The same on every attempt, so that a mailbox can drop a repeat.
        message["Message-ID"] = f"<{delivery.id}@{self._sender.partition('@')[2]}>"
        message["Auto-Submitted"] = "auto-generated"
        message.set_content(content[1])
        asyncio.run(smtp.submit(self._settings, self._tls, message))
        return True

    def _content(self, delivery: Row) -> tuple[str, str] | None:
        database, site = self._context.database, self._settings.site
        if delivery.kind == "test":
            return wording.trial_mail(site)
        if delivery.kind == "password_reset":
            # Made here, so that the link is never stored, and under a lock, so that none outlives its reset.
            with database.write() as connection:
                if not connection.scalar(
                    sa.select(deliveries.c.id).filter_by(id=delivery.id).with_for_update()
                ):
                    return None
                return wording.reset_mail(new_reset_link(connection, self._settings, delivery.user_id))
        with database.read() as connection:
            if delivery.kind == "digest":
                held = connection.execute(_DIGEST, {"user": delivery.user_id, "digest": delivery.id}).all()
                return wording.digest_mail(site, held) if held else None
            event = connection.execute(_EVENT, {"user": delivery.user_id, "event": delivery.event_id}).first()
            return wording.event_mail(site, event) if event else None

    def note(self, connection: sa.Connection, delivery: Row, failure: NotDelivered | None) -> None:
        if failure:
            connection.execute(sa.update(mail_server), {"last_error": str(failure)})
        else:
            news = mail_server.c.last_error.is_not(None) | is_stale(mail_server.c.accepted_at)
            connection.execute(sa.update(mail_server).where(news), {"last_error": None, "accepted_at": now()})

    def report(self) -> None:
        """A chore. It tells the other services where mail goes, and that a notifier is running."""
        alive_until = now() + timedelta(seconds=2 * self._settings.chore_interval_s + _GRACE_S)
        with self._context.database.write() as connection:
            # What a trap accepted says nothing of the server that replaces it.
            connection.execute(sa.delete(mail_server).where(mail_server.c.route != self._route))
            if not connection.execute(sa.update(mail_server), {"alive_until": alive_until}).rowcount:
                # A replica may have got there first.
                with suppress(IntegrityError), connection.begin_nested():
                    connection.execute(
                        sa.insert(mail_server), {"route": self._route, "alive_until": alive_until}
                    )
