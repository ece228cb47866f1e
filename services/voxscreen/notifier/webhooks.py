"""Signed webhook calls, as Standard Webhooks specifies."""

import json
import ssl

import httpx
import sqlalchemy as sa
from standardwebhooks.webhooks import Webhook

from voxscreen.clinic.tables import events, webhooks
from voxscreen.notifier import wording
from voxscreen.notifier.delivering import NotDelivered
from voxscreen.runtime.context import Context
from voxscreen.runtime.fields import now
from voxscreen.runtime.http.webhook_addresses import ForbiddenAddress, permitted_addresses
from voxscreen.runtime.storage.database import Row


class WebhookCaller:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._client = httpx.Client(
            timeout=httpx.Timeout(10, connect=3),
            verify=ssl.create_default_context(),
            follow_redirects=False,
            trust_env=False,
            # Connections are by IP address, so a kept one could be reused for a name it was not checked for.
            limits=httpx.Limits(max_keepalive_connections=0),
        )

    def send(self, delivery: Row) -> None:
        with self._context.database.read() as connection:
            webhook = connection.execute(sa.select(webhooks).filter_by(id=delivery.webhook_id)).first()
            event = connection.execute(sa.select(events).filter_by(id=delivery.event_id)).first()
        if webhook is None or event is None:
            return
        body, sent_at = json.dumps(wording.webhook_payload(self._context.settings.site, event)), now()
        headers = {
            "content-type": "application/json",
            "webhook-id": event.id,
            "webhook-timestamp": str(int(sent_at.timestamp())),
            "webhook-signature": Webhook(webhook.secret).sign(event.id, sent_at, body),
        }
        try:
            status = self._post(webhook.url, headers, body)
        except ForbiddenAddress as error:
            raise NotDelivered(str(error)) from None
        except (httpx.HTTPError, OSError, UnicodeError) as error:
            raise NotDelivered(f"the webhook: {type(error).__name__}") from None
        if not 200 <= status < 300:
            raise NotDelivered(f"the webhook answered {status}")

    def _post(self, url: str, headers: dict[str, str], body: str) -> int:
        target = httpx.URL(url)
        failure = httpx.ConnectError("no address")
        for address in permitted_addresses(url, self._context.settings.webhook_allowed_hosts):
            try:
                # Streamed and never read, so that the reply's size does not matter.
                with self._client.stream(
                    "POST",
                    target.copy_with(host=address),
                    content=body,
                    headers=headers | {"host": target.netloc.decode()},
                    extensions={"sni_hostname": target.raw_host.decode()},
                ) as reply:
                    return reply.status_code
            except (httpx.ConnectError, httpx.ConnectTimeout) as error:
                failure = httpx.ConnectError(type(error).__name__)
        raise failure
