"""Signed webhook calls, as Standard Webhooks specifies."""

import asyncio
import json
import ssl
from contextlib import suppress
from datetime import timedelta

import httpx
import sqlalchemy as sa
from anyio import to_thread
from standardwebhooks.webhooks import Webhook
from urllib3.exceptions import InvalidHeader
from urllib3.util import Retry

from voxscreen.clinic.integration.webhook_events import TEST_EVENT, EventData, type_of
from voxscreen.clinic.notices.deliveries import start_again
from voxscreen.clinic.tables import deliveries, events, webhooks
from voxscreen.notifier import wording
from voxscreen.notifier.delivering import NotDelivered, is_stale
from voxscreen.runtime.context import Context
from voxscreen.runtime.fields import now
from voxscreen.runtime.http.webhook_addresses import ForbiddenAddress, is_allowed, permitted_addresses
from voxscreen.runtime.jobs.queues import Task
from voxscreen.runtime.keys import unseal
from voxscreen.runtime.settings import Settings
from voxscreen.runtime.storage.database import Row

# For the whole call, from looking up the name to the final status. The standard recommends 15 to 30 s.
DEADLINE_S = 20
_CONNECT_S = 5
# The standard asks for fewer calls after these.
_OVERLOADED, _BREATHER_S = (429, 502, 504), 5
# Urgent news waits out a pause too.
_LONGEST_PAUSE_S = 3600
_GONE = "the webhook answered 410, which switches it off"


def _trial_payload(delivery: Row) -> dict[str, object]:
    return {"type": TEST_EVENT, "timestamp": delivery.created_at.isoformat(), "data": {}}


def _payload(settings: Settings, webhook: Row, event: Row) -> dict[str, object]:
    data = EventData(**event._asdict(), url=wording.link(settings.site, event))
    # An admin can point a webhook at themselves. With the id, they would have each patient's scores in a row.
    if not is_allowed(webhook.url, settings.webhook_allowed_hosts):
        data.patient_id = None
    return {"type": type_of(event), "timestamp": event.created_at.isoformat(), "data": data.model_dump()}


def _pause_s(reply: httpx.Response) -> float:
    with suppress(KeyError, InvalidHeader, ValueError):
        return min(Retry().parse_retry_after(reply.headers["retry-after"]), _LONGEST_PAUSE_S)
    return _BREATHER_S if reply.status_code in _OVERLOADED else 0


def _obstacle(error: Exception) -> str:
    if isinstance(error, ForbiddenAddress):
        return str(error)
    if isinstance(error, TimeoutError):
        return f"the webhook did not answer within {DEADLINE_S} s"
    return f"the webhook could not be reached, or hung up ({type(error).__name__})"


class WebhookCaller:
    patience = timedelta(days=3)

    def __init__(self, context: Context) -> None:
        self._context = context
        self._tls = ssl.create_default_context()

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
        pause_s = (webhook.paused_until - now()).total_seconds() if webhook.paused_until else 0
        # A longer one means that the clock has been set back.
        if 0 < pause_s <= _LONGEST_PAUSE_S:
            raise NotDelivered("the webhook has asked for a pause", wait_s=pause_s)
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
            reply = asyncio.run(asyncio.wait_for(self._post(webhook.url, headers, body), DEADLINE_S))
        except (ForbiddenAddress, httpx.HTTPError, OSError, UnicodeError) as error:
            raise NotDelivered(_obstacle(error)) from None
        if reply.status_code == 410:
            raise NotDelivered(_GONE, final=True, affects_all=True)
        if not reply.is_success:
            pause_s = _pause_s(reply)
            raise NotDelivered(
                f"the webhook answered {reply.status_code}", affects_all=pause_s > 0, wait_s=pause_s
            )

    async def _post(self, url: str, headers: dict[str, str], body: str) -> httpx.Response:
        target, allowed = httpx.URL(url), self._context.settings.webhook_allowed_hosts
        # A look-up cannot be interrupted, so at the deadline it is left to end by itself.
        addresses = await to_thread.run_sync(permitted_addresses, url, allowed, abandon_on_cancel=True)
        failure = httpx.ConnectError("no address")
        timeout = httpx.Timeout(None, connect=_CONNECT_S)
        async with httpx.AsyncClient(timeout=timeout, verify=self._tls, trust_env=False) as client:
            for address in addresses:
                try:
                    # Streamed and never read, so that the reply's size does not matter.
                    async with client.stream(
                        "POST",
                        target.copy_with(host=address),
                        content=body,
                        headers=headers | {"host": target.netloc.decode()},
                        extensions={"sni_hostname": target.raw_host.decode()},
                        follow_redirects=False,
                    ) as reply:
                        return reply
                except (httpx.ConnectError, httpx.ConnectTimeout) as error:
                    failure = httpx.ConnectError(type(error).__name__)
        raise failure

    def note(self, connection: sa.Connection, delivery: Row, failure: NotDelivered | None) -> None:
        theirs = sa.update(webhooks).filter_by(id=delivery.webhook_id)
        if failure is None:
            connection.execute(theirs.where(is_stale(webhooks.c.accepted_at)), {"accepted_at": now()})
        elif failure.final:
            connection.execute(theirs, {"gone_at": now()})
        else:
            # Replies to calls that were already on their way must not cut a longer pause short.
            until = now() + timedelta(seconds=failure.wait_s)
            longer = webhooks.c.paused_until.between(until, now() + timedelta(seconds=_LONGEST_PAUSE_S))
            connection.execute(theirs.where(longer.is_not(sa.true())), {"paused_until": until})


def adopt_call(context: Context, task: Task) -> None:
    """Moves a call that release 0.1.0 left queued into its receiver's share."""
    with context.database.write() as connection:
        start_again(context, connection, deliveries.c.id == task.key, deliveries.c.attempt == 0)
