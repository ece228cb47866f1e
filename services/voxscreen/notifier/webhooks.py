"""Signed webhook calls, as Standard Webhooks specifies."""

import json
from datetime import timedelta

import sqlalchemy as sa
from standardwebhooks.webhooks import Webhook

from voxscreen.clinic.integration.webhook_events import TEST_EVENT, EventData, type_of
from voxscreen.clinic.notices.deliveries import start_again
from voxscreen.clinic.tables import deliveries, events, webhooks
from voxscreen.notifier import wording
from voxscreen.notifier.calling import LONGEST_PAUSE_S, Receivers, pause_s
from voxscreen.notifier.delivering import NotDelivered, is_stale
from voxscreen.runtime.context import Context
from voxscreen.runtime.fields import now
from voxscreen.runtime.http.webhook_addresses import ForbiddenAddress, is_allowed
from voxscreen.runtime.jobs.queues import Task
from voxscreen.runtime.keys import unseal
from voxscreen.runtime.settings import Settings
from voxscreen.runtime.storage.database import Row

_GONE = "the webhook answered 410, which switches it off"


def _trial_payload(delivery: Row) -> dict[str, object]:
    return {"type": TEST_EVENT, "timestamp": delivery.created_at.isoformat(), "data": {}}


def _payload(settings: Settings, webhook: Row, event: Row) -> dict[str, object]:
    data = EventData(**event._asdict(), url=wording.link(settings.site, event))
    # An admin can point a webhook at themselves. With the id, they would have each patient's scores in a row.
    if not is_allowed(webhook.url, settings.webhook_allowed_hosts):
        data.patient_id = None
    return {"type": type_of(event), "timestamp": event.created_at.isoformat(), "data": data.model_dump()}


class WebhookCaller:
    patience = timedelta(days=3)

    def __init__(self, context: Context) -> None:
        self._context = context
        self._receivers = Receivers("the webhook", context.settings.webhook_allowed_hosts)

    def send(self, delivery: Row) -> bool:
        with self._context.database.read() as connection:
            webhook = connection.execute(sa.select(webhooks).filter_by(id=delivery.webhook_id)).first()
            event = connection.execute(sa.select(events).filter_by(id=delivery.event_id)).first()
        if webhook and delivery.kind == "test":
            self._call(webhook, delivery.id, _trial_payload(delivery))
            return True
        if webhook is None or event is None:
            return False
        if webhook.gone_at:
            raise NotDelivered(_GONE, final=True)
        left_s = (webhook.paused_until - now()).total_seconds() if webhook.paused_until else 0
        # A longer one means that the clock has been set back.
        if 0 < left_s <= LONGEST_PAUSE_S:
            raise NotDelivered("the webhook has asked for a pause", wait_s=left_s)
        self._call(webhook, event.id, _payload(self._context.settings, webhook, event))
        return True

    def _call(self, webhook: Row, call_id: str, payload: dict[str, object]) -> None:
        body, sent_at = json.dumps(payload), now()
        # An address that release 0.1.0 held twice has both secrets, and its receiver may know either.
        secrets = unseal(self._context.settings, webhook.secret).split()
        signatures = (Webhook(secret).sign(call_id, sent_at, body) for secret in secrets)
        headers = {
            "content-type": "application/json",
            "webhook-id": call_id,
            "webhook-timestamp": str(int(sent_at.timestamp())),
            "webhook-signature": " ".join(signatures),
        }
        try:
            reply = self._receivers.post(webhook.url, headers, body)
        except ForbiddenAddress as error:
            raise NotDelivered(str(error)) from None
        if reply.status_code == 410:
            raise NotDelivered(_GONE, final=True, affects_all=True)
        if not reply.is_success:
            wait_s = pause_s(reply)
            raise NotDelivered(
                f"the webhook answered {reply.status_code}", affects_all=wait_s > 0, wait_s=wait_s
            )

    def note(self, connection: sa.Connection, delivery: Row, failure: NotDelivered | None) -> None:
        theirs = sa.update(webhooks).filter_by(id=delivery.webhook_id)
        if failure is None:
            connection.execute(theirs.where(is_stale(webhooks.c.accepted_at)), {"accepted_at": now()})
        elif failure.final:
            connection.execute(theirs, {"gone_at": now()})
        else:
            # Replies to calls that were already on their way must not cut a longer pause short.
            until = now() + timedelta(seconds=failure.wait_s)
            longer = webhooks.c.paused_until.between(until, now() + timedelta(seconds=LONGEST_PAUSE_S))
            connection.execute(theirs.where(longer.is_not(sa.true())), {"paused_until": until})


def adopt_call(context: Context, task: Task) -> None:
    """Moves a call that release 0.1.0 left queued into its receiver's share."""
    with context.database.write() as connection:
        start_again(context, connection, deliveries.c.id == task.key, deliveries.c.attempt == 0)
