"""Adding, listing, reviving and removing webhooks."""

import base64
import secrets

import sqlalchemy as sa
from sqlalchemy.exc import IntegrityError

from voxscreen.clinic.errors import Conflict, Invalid, NotFound
from voxscreen.clinic.http.repeats import made_earlier
from voxscreen.clinic.notices.deliveries import Backlog, Trial, hurry, queue_test
from voxscreen.clinic.tables import deliveries, webhooks
from voxscreen.gateway.webhooks.schemas import CreatedWebhook, NewWebhook, Webhook
from voxscreen.runtime.context import Context
from voxscreen.runtime.fields import now
from voxscreen.runtime.http.webhook_addresses import (
    ForbiddenAddress,
    address_digest,
    is_allowed,
    literal_only,
    permitted_addresses,
)
from voxscreen.runtime.keys import seal, unseal
from voxscreen.runtime.settings import Settings
from voxscreen.runtime.storage.database import Row

_SHOWN = webhooks.c["id", "url", "events", "created_at", "accepted_at", "paused_until", "gone_at"]


def _described(connection: sa.Connection, settings: Settings, row: Row) -> Webhook:
    webhook = Webhook(
        **row._asdict(),
        **Backlog.of(connection, deliveries.c.webhook_id == row.id).model_dump(),
        gets_patient_id=is_allowed(row.url, settings.webhook_allowed_hosts),
        test=Trial.latest(connection, webhook_id=row.id),
    )
    if webhook.paused_until and webhook.paused_until <= now():
        webhook.paused_until = None
    return webhook


def add(connection: sa.Connection, settings: Settings, new: NewWebhook, webhook_id: str) -> CreatedWebhook:
    if earlier := made_earlier(connection, webhooks, webhook_id, url=new.url):
        described = _described(connection, settings, earlier)
        return CreatedWebhook(**dict(described), secret=unseal(settings, earlier.secret))
    try:
        # A name is resolved, and judged again, each time it is called.
        permitted_addresses(new.url, settings.webhook_allowed_hosts, literal_only)
    except ForbiddenAddress as error:
        raise Invalid("forbidden_address", str(error), field="url") from None
    secret = "whsec_" + base64.b64encode(secrets.token_bytes(32)).decode()
    webhook = new.model_dump() | {"address_digest": address_digest(new.url), "secret": seal(settings, secret)}
    try:
        row = connection.execute(sa.insert(webhooks).values(id=webhook_id).returning(*_SHOWN), webhook).one()
    except IntegrityError:
        raise Conflict(
            "address_taken", "There is already a webhook with this address.", field="url"
        ) from None
    return CreatedWebhook(**dict(_described(connection, settings, row)), secret=secret)


def all_webhooks(connection: sa.Connection, settings: Settings) -> list[Webhook]:
    rows = connection.execute(sa.select(*_SHOWN).order_by(webhooks.c.created_at)).all()
    return [_described(connection, settings, row) for row in rows]


def choose_events(
    connection: sa.Connection, settings: Settings, webhook_id: str, events: list[str]
) -> Webhook:
    choice = sa.update(webhooks).filter_by(id=webhook_id).values(events=events).returning(*_SHOWN)
    if (row := connection.execute(choice).first()) is None:
        raise NotFound("webhook")
    return _described(connection, settings, row)


def send_test(context: Context, connection: sa.Connection, webhook_id: str) -> None:
    held = sa.select(webhooks.c.id).filter_by(id=webhook_id).with_for_update(key_share=True)
    if connection.scalar(held) is None:
        raise NotFound("webhook")
    queue_test(context, connection, webhook_id=webhook_id)


def revive(context: Context, connection: sa.Connection, webhook_id: str) -> None:
    revived = {"gone_at": None, "paused_until": None}
    if not connection.execute(sa.update(webhooks).filter_by(id=webhook_id), revived).rowcount:
        raise NotFound("webhook")
    hurry(context, connection, deliveries.c.webhook_id == webhook_id)


def remove(connection: sa.Connection, webhook_id: str) -> None:
    if not connection.execute(sa.delete(webhooks).filter_by(id=webhook_id)).rowcount:
        raise NotFound("webhook")
