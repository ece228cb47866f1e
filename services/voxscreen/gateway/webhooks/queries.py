"""Adding, listing and removing webhooks."""

import base64
import secrets

import sqlalchemy as sa

from voxscreen.clinic.errors import Invalid, NotFound
from voxscreen.clinic.tables import deliveries, webhooks
from voxscreen.gateway.webhooks.schemas import CreatedWebhook, Webhook
from voxscreen.runtime.http.webhook_addresses import ForbiddenAddress, literal_only, permitted_addresses
from voxscreen.runtime.settings import Settings


def add(connection: sa.Connection, settings: Settings, url: str) -> CreatedWebhook:
    try:
        # A name is resolved, and judged again, each time it is called.
        permitted_addresses(url, settings.webhook_allowed_hosts, literal_only)
    except ForbiddenAddress as error:
        raise Invalid("forbidden_address", str(error)) from None
    secret = "whsec_" + base64.b64encode(secrets.token_bytes(32)).decode()
    row = connection.execute(sa.insert(webhooks).returning(webhooks), {"url": url, "secret": secret}).one()
    return CreatedWebhook(**row._asdict())


def all_webhooks(connection: sa.Connection) -> list[Webhook]:
    last_error = sa.select(sa.func.max(deliveries.c.last_error)).where(
        deliveries.c.webhook_id == webhooks.c.id
    )
    listing = sa.select(webhooks, last_error.label("last_error")).order_by(webhooks.c.created_at)
    return [Webhook(**row._asdict()) for row in connection.execute(listing)]


def remove(connection: sa.Connection, webhook_id: str) -> None:
    if not connection.execute(sa.delete(webhooks).filter_by(id=webhook_id)).rowcount:
        raise NotFound("webhook")
