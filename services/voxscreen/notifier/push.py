"""Web Push (RFC 8030), encrypted for the one phone. An alert says that there is news, and never what."""

import json
from datetime import timedelta

import httpx
import sqlalchemy as sa
from jose import jwt

from voxscreen.clinic.notices.push import signing_key
from voxscreen.clinic.tables import subscriptions
from voxscreen.languages.words import ENGLISH, languages, say
from voxscreen.notifier.alerting import SUBSCRIBED, still_holds, until_morning_s
from voxscreen.notifier.calling import Receivers, pause_s
from voxscreen.notifier.delivering import NotDelivered
from voxscreen.runtime.context import Context
from voxscreen.runtime.fields import now
from voxscreen.runtime.http.webhook_addresses import ForbiddenAddress
from voxscreen.runtime.keys import LostKey, unseal
from voxscreen.runtime.storage.database import Row

# How long the push service keeps an alert for a phone that is off.
_KEPT = timedelta(days=3)
# The standard allows a day, which leaves half of one for a wrong clock either way.
_TOKEN_LIFETIME = timedelta(hours=12)
_GONE = (404, 410)
_PASSING = (408, 429)


def _encrypted(target: dict[str, object], kind: str, language: str) -> bytes:
    # It loads two HTTP clients that are not used here, so it waits for the first push.
    from pywebpush import WebPusher

    language = language if language in languages() else ENGLISH
    tag = kind.removesuffix("_push")
    alert = {"title": say(f"push.{tag}", language), "tag": tag, "lang": language}
    # Padded, so that the push service cannot tell the kind or the language from the size.
    return bytes(WebPusher(target).encode(json.dumps(alert).ljust(512).encode())["body"])


class Pusher:
    patience = timedelta(days=2)

    def __init__(self, context: Context) -> None:
        self._context = context
        self._services = Receivers("the push service", context.settings.push_allowed_hosts)

    def send(self, delivery: Row) -> bool:
        settings = self._context.settings
        with self._context.database.read() as connection:
            phone = connection.execute(
                SUBSCRIBED.where(subscriptions.c.id == delivery.subscription_id)
            ).first()
            if phone is None or not still_holds(connection, delivery, phone.patient_id):
                return False
            try:
                key, target = signing_key(connection, settings), json.loads(unseal(settings, phone.secret))
            except LostKey as error:
                raise NotDelivered(str(error), final=True) from None
        if key is None:
            return False
        if wait_s := until_morning_s(phone.time_zone, now()):
            raise NotDelivered("it is night where the phone is", wait_s=wait_s)
        headers = {
            "authorization": self._authorization(httpx.URL(target["endpoint"]), *key),
            "content-encoding": "aes128gcm",
            "content-type": "application/octet-stream",
            "ttl": str(int(_KEPT.total_seconds())),
        }
        body = _encrypted(target, delivery.kind, phone.language)
        try:
            reply = self._services.post(target["endpoint"], headers, body)
        except ForbiddenAddress:
            raise NotDelivered("the push service is not at a public HTTPS address", final=True) from None
        if not reply.is_success:
            status = reply.status_code
            raise NotDelivered(
                f"the push service answered {status}",
                final=status < 500 and status not in _PASSING,
                affects_all=status in _GONE,
                wait_s=pause_s(reply),
            )
        return True

    def _authorization(self, endpoint: httpx.URL, private_key: str, public_key: str) -> str:
        settings = self._context.settings
        by_mail = settings.mail_from and not settings.site.startswith("https:")
        claims = {
            "aud": f"{endpoint.scheme}://{endpoint.netloc.decode()}",
            "exp": now() + _TOKEN_LIFETIME,
            "sub": f"mailto:{settings.mail_from}" if by_mail else settings.site,
        }
        return f"vapid t={jwt.encode(claims, private_key, 'ES256')}, k={public_key}"

    def note(self, connection: sa.Connection, delivery: Row, failure: NotDelivered | None) -> None:
        """A subscription that is gone is nobody's fault, and takes its other alerts with it."""
        if failure:
            connection.execute(sa.delete(subscriptions).filter_by(id=delivery.subscription_id))
