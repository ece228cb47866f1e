"""Whether mail reaches people. Only the notifier has the settings and the connection, so it reports."""

from datetime import timedelta
from typing import Literal

import sqlalchemy as sa

from voxscreen.clinic.notices.deliveries import IS_GIVEN_UP, IS_MAIL, IS_WAITING
from voxscreen.clinic.tables import deliveries, mail_server
from voxscreen.runtime.fields import now
from voxscreen.runtime.settings import Settings
from voxscreen.runtime.storage.database import Row

Route = Literal["none", "trap", "server"]
MailState = Literal[
    "notifier_stopped", "no_server", "trapped", "failing", "delayed", "undelivered", "working"
]

MAIL_STATES = """\
- `working`: Nothing is known to be wrong
- `notifier_stopped`: No notifier has reported for two chore intervals and a minute. Inboxes get nothing
- `no_server`, `trapped`: There is no mail server, or only a trap such as Mailpit
- `failing`: The server failed the last attempt, or a mail is being retried
- `delayed`: A mail has waited for over five minutes
- `undelivered`: A mail was given up, and no admin has retried or dismissed it"""
_DELAYED_AFTER = timedelta(minutes=5)
_REPORT = sa.select(mail_server)
_OF_ROUTE: dict[Route, MailState] = {"none": "no_server", "trap": "trapped"}


def configured_route(settings: Settings) -> Route:
    if settings.smtp_host is None:
        return "none"
    return "trap" if settings.mail_trap or settings.smtp_host == "mailpit" else "server"


def last_report(connection: sa.Connection) -> Row | None:
    return connection.execute(_REPORT).first()


def has_mail_server(connection: sa.Connection, settings: Settings) -> bool:
    """False too when a trap keeps the mail. Until a notifier has run, this service's own settings answer."""
    report = last_report(connection)
    return (report.route if report else configured_route(settings)) == "server"


def mail_state(connection: sa.Connection, user_id: str | None = None) -> MailState:
    """The gravest thing that is wrong with this user's mail, or with anybody's."""
    report = last_report(connection)
    if report is None or report.alive_until < now():
        return "notifier_stopped"
    if report.route in _OF_ROUTE:
        return _OF_ROUTE[report.route]
    if report.last_error:
        return "failing"
    theirs = sa.exists().where(IS_MAIL, deliveries.c.user_id == user_id if user_id else sa.true())
    troubles: dict[MailState, sa.Exists] = {
        "failing": theirs.where(IS_WAITING, deliveries.c.last_error.is_not(None)),
        "delayed": theirs.where(IS_WAITING, deliveries.c.created_at < now() - _DELAYED_AFTER),
        "undelivered": theirs.where(IS_GIVEN_UP),
    }
    found = connection.execute(sa.select(*troubles.values())).one()
    return next((state for state, holds in zip(troubles, found, strict=True) if holds), "working")
