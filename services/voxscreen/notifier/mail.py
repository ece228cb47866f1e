"""Mail to clinicians, over SMTP."""

import smtplib
import ssl
from email.message import EmailMessage
from email.policy import SMTP
from email.utils import format_datetime

import sqlalchemy as sa

from voxscreen.clinic.care_teams import cares_for
from voxscreen.clinic.password_resets import new_reset_link
from voxscreen.clinic.tables import events, notifications, users
from voxscreen.notifier import wording
from voxscreen.notifier.delivering import NotDelivered
from voxscreen.runtime.context import Context
from voxscreen.runtime.storage.database import Row

_TIMEOUT_S = 10
_ADDRESS = sa.select(users.c.email).filter_by(id=sa.bindparam("user"), active=True)
# Someone who has left the care team since is not told.
_EVENTS = sa.select(events).where(cares_for(sa.bindparam("user"), events.c.patient_id))
_EVENT = _EVENTS.where(events.c.id == sa.bindparam("event"))
_DIGEST = (
    _EVENTS.join(notifications, notifications.c.event_id == events.c.id)
    .where(notifications.c.digest_id == sa.bindparam("digest"))
    .order_by(events.c.created_at)
)
# Long lines stay whole, so that a link is not broken by quoted-printable wrapping.
_POLICY = SMTP.clone(max_line_length=998)


class Mailer:
    def __init__(self, context: Context) -> None:
        self._context, self._settings = context, context.settings
        self._tls = ssl.create_default_context()

    def send(self, delivery: Row) -> None:
        with self._context.database.read() as connection:
            address = connection.scalar(_ADDRESS, {"user": delivery.user_id})
        if address is None or (content := self._content(delivery)) is None:
            return
        message = EmailMessage(_POLICY)
        message["From"], message["To"], message["Subject"] = self._settings.mail_from, address, content[0]
        message["Date"] = format_datetime(delivery.created_at)
        # The same on every attempt, so that a mailbox can drop a repeat. A reset's link differs each time.
        if delivery.kind != "password_reset":
            message["Message-ID"] = f"<{delivery.id}@{self._settings.mail_from.partition('@')[2]}>"
        message["Auto-Submitted"] = "auto-generated"
        message.set_content(content[1])
        try:
            self._submit(message)
        except OSError as error:
            code = getattr(error, "smtp_code", "")
            raise NotDelivered(f"the mail server: {type(error).__name__} {code}".strip()) from None

    def _content(self, delivery: Row) -> tuple[str, str] | None:
        database, site = self._context.database, self._settings.site
        if delivery.kind == "password_reset":
            # Made here, so that the link is never stored.
            with database.write() as connection:
                return wording.reset_mail(new_reset_link(connection, self._settings, delivery.user_id))
        with database.read() as connection:
            if delivery.kind == "digest":
                held = connection.execute(_DIGEST, {"user": delivery.user_id, "digest": delivery.id}).all()
                return wording.digest_mail(site, held) if held else None
            event = connection.execute(_EVENT, {"user": delivery.user_id, "event": delivery.event_id}).first()
            return wording.event_mail(site, event) if event else None

    def _submit(self, message: EmailMessage) -> None:
        settings = self._settings
        if settings.smtp_host is None:
            raise NotDelivered("VOXSCREEN_SMTP_HOST is not set for the notifier")
        # Naming ourselves spares smtplib a DNS look-up on every connection.
        place = settings.smtp_host, settings.smtp_port, settings.mail_from.partition("@")[2]
        if settings.smtp_security == "tls":
            server: smtplib.SMTP = smtplib.SMTP_SSL(*place, timeout=_TIMEOUT_S, context=self._tls)
        else:
            server = smtplib.SMTP(*place, timeout=_TIMEOUT_S)
        with server:
            if settings.smtp_security == "starttls":
                server.starttls(context=self._tls)
            if settings.smtp_user and settings.smtp_password:
                server.login(settings.smtp_user, settings.smtp_password.get_secret_value())
            server.send_message(message)
