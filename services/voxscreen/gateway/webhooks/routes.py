"""The clinic's webhooks."""

from fastapi import APIRouter

from voxscreen.clinic import audit
from voxscreen.clinic.http.admission import Admin
from voxscreen.clinic.http.repeats import NewId
from voxscreen.gateway.webhooks import queries
from voxscreen.gateway.webhooks.schemas import CreatedWebhook, EventChoice, NewWebhook, Webhook
from voxscreen.runtime.fields import Id
from voxscreen.runtime.http.app import InContext
from voxscreen.runtime.http.paging import Items

router = APIRouter(prefix="/v1/webhooks", tags=["webhooks"])


@router.post("", status_code=201)
def add_webhook(context: InContext, admin: Admin, body: NewWebhook, new_id: NewId) -> CreatedWebhook:
    """To change its secret, remove it and add it again."""
    with context.database.write() as connection:
        webhook = queries.add(connection, context.settings, body, new_id)
        audit.record(connection, admin, "add_webhook", subject_id=webhook.id)
    return webhook


@router.get("")
def list_webhooks(context: InContext, admin: Admin) -> Items[Webhook]:
    """Each webhook, with how its calls are faring."""
    with context.database.read() as connection:
        return Items(items=queries.all_webhooks(connection, context.settings))


@router.patch("/{webhook_id}")
def choose_events(context: InContext, admin: Admin, webhook_id: Id, body: EventChoice) -> Webhook:
    """Its address and its secret stay as they are."""
    with context.database.write() as connection:
        webhook = queries.choose_events(connection, context.settings, webhook_id, body.events)
        audit.record(connection, admin, "choose_webhook_events", subject_id=webhook_id)
    return webhook


@router.post("/{webhook_id}/test", status_code=204)
def send_test_call(context: InContext, admin: Admin, webhook_id: Id) -> None:
    """Queues one call of the type `webhook.test`. The list then has its result."""
    with context.database.write() as connection:
        queries.send_test(context, connection, webhook_id)
        audit.record(connection, admin, "test_webhook", subject_id=webhook_id)


@router.post("/{webhook_id}/retry", status_code=204)
def retry_webhook(context: InContext, admin: Admin, webhook_id: Id) -> None:
    """Switches it on again after a 410, ends any pause, and tries at once the calls that are waiting."""
    with context.database.write() as connection:
        queries.revive(context, connection, webhook_id)
        audit.record(connection, admin, "retry_webhook", subject_id=webhook_id)


@router.delete("/{webhook_id}", status_code=204)
def remove_webhook(context: InContext, admin: Admin, webhook_id: Id) -> None:
    """Calls that are still owed to it are dropped."""
    with context.database.write() as connection:
        queries.remove(connection, webhook_id)
        audit.record(connection, admin, "remove_webhook", subject_id=webhook_id)
