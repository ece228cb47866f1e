"""Keeping each phone's one subscription, and the key that it was made for."""

from contextlib import suppress

import httpx
import sqlalchemy as sa

from voxscreen.clinic.errors import Invalid, NotFound
from voxscreen.clinic.notices.push import add_signing_key, signing_key
from voxscreen.clinic.tables import devices, push_keys, subscriptions
from voxscreen.gateway.push.schemas import Subscription
from voxscreen.runtime.context import Context
from voxscreen.runtime.http.webhook_addresses import (
    ForbiddenAddress,
    address_digest,
    literal_only,
    permitted_addresses,
)
from voxscreen.runtime.keys import LostKey, seal
from voxscreen.runtime.settings import Settings
from voxscreen.runtime.time_zones import known_zones


def public_key(context: Context) -> str:
    """Made when it is first asked for. One that can no longer be opened is replaced."""
    while True:
        with context.database.read() as connection, suppress(LostKey):
            if key := signing_key(connection, context.settings):
                return key[1]
        with suppress(sa.exc.IntegrityError), context.database.write() as connection:
            try:
                signing_key(connection, context.settings)
            except LostKey:
                # A push service takes no other key for these. Each page offers its alerts again.
                connection.execute(sa.delete(subscriptions))
                connection.execute(sa.delete(push_keys))
            add_signing_key(connection, context.settings)


def subscribe(
    connection: sa.Connection, settings: Settings, device_id: str, subscription: Subscription, language: str
) -> None:
    try:
        # A name is looked up, and checked again, at each push.
        permitted_addresses(subscription.endpoint, settings.push_allowed_hosts, literal_only)
    except ForbiddenAddress:
        raise Invalid("forbidden_address", "endpoint: must be a public HTTPS address") from None
    # The lock keeps a revocation from passing this by.
    paired = sa.select(devices.c.id).filter_by(id=device_id, revoked_at=None).with_for_update(key_share=True)
    if connection.scalar(paired) is None:
        raise NotFound("device")
    same = {"device_id": device_id, "address_digest": address_digest(subscription.endpoint)}
    fields = {
        "secret": seal(settings, subscription.model_dump_json(include={"endpoint", "keys"})),
        "service": httpx.URL(subscription.endpoint).host,
        "language": language,
        "time_zone": subscription.time_zone if subscription.time_zone in known_zones() else None,
    }
    if not connection.execute(sa.update(subscriptions).filter_by(**same), fields).rowcount:
        # A phone that has been paired again gives the same address, and the earlier pairing must lose it.
        replaced = sa.or_(*(subscriptions.c[name] == value for name, value in same.items()))
        connection.execute(sa.delete(subscriptions).where(replaced))
        connection.execute(sa.insert(subscriptions), same | fields)


def unsubscribe(connection: sa.Connection, device_id: str) -> None:
    """The alerts that are still owed go with it."""
    connection.execute(sa.delete(subscriptions).filter_by(device_id=device_id))
