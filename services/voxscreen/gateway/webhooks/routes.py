"""The clinic's webhooks."""

import base64
import secrets
from datetime import datetime
from typing import Annotated

import sqlalchemy as sa
from fastapi import APIRouter
from pydantic import BaseModel, Field, StringConstraints

from voxscreen.clinic import audit
from voxscreen.clinic.callers import Admin
from voxscreen.clinic.tables import deliveries, webhooks
from voxscreen.runtime.fields import Id
from voxscreen.runtime.http.app import InContext, Refusal, not_found
from voxscreen.runtime.http.paging import Items
from voxscreen.runtime.http.webhook_addresses import ForbiddenAddress, literal_only, permitted_addresses

router = APIRouter(prefix="/v1/webhooks", tags=["webhooks"])


class NewWebhook(BaseModel):
    url: Annotated[str, StringConstraints(strip_whitespace=True, max_length=2000)]


class Webhook(BaseModel):
    id: str
    url: str
    created_at: datetime
    last_error: str | None = Field(None, description="Why a call that is still owed last failed")


class CreatedWebhook(Webhook):
    secret: str = Field(description="The Standard Webhooks signing secret. It is shown only here")


@router.post("", status_code=201)
def add_webhook(context: InContext, admin: Admin, body: NewWebhook) -> CreatedWebhook:
    try:
        # A name is resolved, and judged again, each time it is called.
        permitted_addresses(body.url, context.settings.webhook_allowed_hosts, literal_only)
    except ForbiddenAddress as error:
        raise Refusal(422, "forbidden_address", str(error)) from None
    secret = "whsec_" + base64.b64encode(secrets.token_bytes(32)).decode()
    with context.database.write() as connection:
        row = connection.execute(
            sa.insert(webhooks).returning(webhooks), {"url": body.url, "secret": secret}
        ).one()
        audit.record(connection, admin, "add_webhook", subject_id=row.id)
    return CreatedWebhook(**row._asdict())


@router.get("")
def list_webhooks(context: InContext, admin: Admin) -> Items[Webhook]:
    last_error = sa.select(sa.func.max(deliveries.c.last_error)).where(
        deliveries.c.webhook_id == webhooks.c.id
    )
    listing = sa.select(webhooks, last_error.label("last_error")).order_by(webhooks.c.created_at)
    with context.database.read() as connection:
        return Items(items=[Webhook(**row._asdict()) for row in connection.execute(listing)])


@router.delete("/{webhook_id}", status_code=204)
def remove_webhook(context: InContext, admin: Admin, webhook_id: Id) -> None:
    """Calls that are still owed to it are dropped."""
    with context.database.write() as connection:
        if not connection.execute(sa.delete(webhooks).filter_by(id=webhook_id)).rowcount:
            raise not_found("webhook")
        audit.record(connection, admin, "remove_webhook", subject_id=webhook_id)
