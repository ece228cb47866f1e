"""Pairing codes: making one, and trading it for a device's credentials."""

import hmac
from datetime import timedelta

import sqlalchemy as sa

from voxscreen.clinic import audit
from voxscreen.clinic.callers import Caller
from voxscreen.clinic.errors import Conflict
from voxscreen.clinic.http.repeats import made_earlier
from voxscreen.clinic.pairings import end_pairings
from voxscreen.clinic.tables import devices
from voxscreen.gateway.devices.schemas import NewDevice, Pairing, PairingOffer
from voxscreen.gateway.qr_codes import qr_data_uri
from voxscreen.gateway.typed_codes import code_digest, new_code
from voxscreen.runtime.fields import now
from voxscreen.runtime.http.problems import Refusal
from voxscreen.runtime.keys import digest
from voxscreen.runtime.settings import Settings
from voxscreen.runtime.storage.database import Row

# A QR scanner may open the link in a browser of its own, which keeps nothing. This is the time to leave it.
MOVING_WINDOW = timedelta(minutes=15)

_KINDS = {"phone": "a phone", "egg": "an EGG machine"}


def offer_pairing(
    connection: sa.Connection, settings: Settings, patient_id: str, device: NewDevice, device_id: str
) -> PairingOffer:
    """A repeat gives the same device a new code, as the first one was never seen."""
    code = new_code(groups=3)
    expires_at = now() + timedelta(seconds=settings.pairing_code_lifetime_s)
    pairing = {"pairing_digest": code_digest(code), "pairing_expires_at": expires_at}
    if made_earlier(connection, devices, device_id, kind=device.kind) is None:
        owners = {"id": device_id, "patient_id": patient_id}
        connection.execute(sa.insert(devices), device.model_dump() | pairing | owners)
    else:
        waiting = sa.update(devices).filter_by(id=device_id, consented_at=None, revoked_at=None)
        if not connection.execute(waiting, pairing).rowcount:
            raise Conflict("code_spent", "That device has been paired or revoked since. Add another.")
    url = f"{settings.site}/record#code={code}"
    return PairingOffer(
        id=device_id, pairing_code=code, pairing_url=url, pairing_qr=qr_data_uri(url), expires_at=expires_at
    )


def _bad_code() -> Refusal:
    detail = "This pairing code is wrong, has expired or has been used. Ask the clinic for a new one."
    return Refusal(400, "bad_pairing_code", detail)


def _paired(secret: str) -> dict[str, object]:
    return {"secret_digest": digest(secret), "consented_at": now(), "last_seen_at": now()}


def _spend(connection: sa.Connection, device: Row, asked: Pairing, secret: str) -> Row:
    if device.pairing_expires_at <= now():
        raise _bad_code()
    if asked.kind not in (None, device.kind):
        detail = f"This code is for {_KINDS[device.kind]}. Ask the clinic for one for {_KINDS[asked.kind]}."
        raise Refusal(400, "wrong_kind", detail)
    movable = {"movable_until": now() + MOVING_WINDOW if asked.browser else None}
    connection.execute(sa.update(devices).filter_by(id=device.id), _paired(secret) | movable)
    audit.record(connection, Caller(device.id, device.kind), "pair_with_consent", device.patient_id)
    return device


def _move(connection: sa.Connection, device: Row, asked: Pairing, secret: str) -> Row:
    """To a device of its own, so that the first browser is shut out at once and the clinic sees both."""
    if not (asked.browser and device.movable_until and device.movable_until > now()):
        raise _bad_code()
    if not asked.move:
        raise Refusal(
            409, "paired_elsewhere", "Another browser has just used this code. It can be moved once."
        )
    end_pairings(connection, "moved", id=device.id)
    connection.execute(sa.update(devices).filter_by(id=device.id), {"pairing_digest": None})
    kept = {
        name: getattr(device, name)
        for name in ("patient_id", "kind", "name", "pairing_digest", "pairing_expires_at")
    }
    moved = connection.execute(sa.insert(devices).returning(devices), kept | _paired(secret)).one()
    audit.record(
        connection, Caller(moved.id, moved.kind), "move_pairing", moved.patient_id, subject_id=device.id
    )
    return moved


def pair(connection: sa.Connection, asked: Pairing, secret: str) -> Row:
    """The device that the code was for, which now has this secret."""
    named = sa.select(devices).filter_by(pairing_digest=code_digest(asked.pairing_code), revoked_at=None)
    device = connection.execute(named.with_for_update()).first()
    if device is None:
        raise _bad_code()
    if device.secret_digest is None:
        return _spend(connection, device, asked, secret)
    # Only the device itself knows its secret, so this is its retry after a lost reply.
    if hmac.compare_digest(device.secret_digest, digest(secret)):
        return device
    return _move(connection, device, asked, secret)
