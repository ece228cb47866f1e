"""Adding, pairing and revoking devices."""

import secrets
from datetime import timedelta

import sqlalchemy as sa

from voxscreen.clinic.callers import Caller
from voxscreen.clinic.care_teams import cares_for
from voxscreen.clinic.errors import Conflict, NotFound
from voxscreen.clinic.http.repeats import made_earlier
from voxscreen.clinic.tables import devices
from voxscreen.gateway.devices.schemas import (
    DeviceSummary,
    NewDevice,
    PairingOffer,
)
from voxscreen.gateway.qr_codes import qr_data_uri
from voxscreen.runtime.fields import now
from voxscreen.runtime.keys import digest
from voxscreen.runtime.settings import Settings
from voxscreen.runtime.storage.database import Row

# Crockford's base 32, which has no two symbols that look alike. Twelve of them make 60 bits.
_SYMBOLS = "0123456789ABCDEFGHJKMNPQRSTVWXYZ"
_LOOKALIKES = str.maketrans("OIL", "011")


def _code_digest(code: str) -> str:
    """The same for a code typed in either case, with or without its dashes."""
    return digest("".join(filter(str.isalnum, code.upper())).translate(_LOOKALIKES))


def offer_pairing(
    connection: sa.Connection, settings: Settings, patient_id: str, device: NewDevice, device_id: str
) -> PairingOffer:
    """A repeat gives the same device a new code, as the first one was never seen."""
    code = "-".join("".join(secrets.choice(_SYMBOLS) for _ in range(4)) for _ in range(3))
    expires_at = now() + timedelta(seconds=settings.pairing_code_lifetime_s)
    pairing = {"pairing_digest": _code_digest(code), "pairing_expires_at": expires_at}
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


def devices_of(connection: sa.Connection, patient_id: str) -> list[DeviceSummary]:
    theirs = sa.select(devices).filter_by(patient_id=patient_id).order_by(devices.c.created_at)
    return [DeviceSummary(**row._asdict()) for row in connection.execute(theirs)]


def spend_code(connection: sa.Connection, code: str, secret: str) -> Row | None:
    """The device that the code was for, which now has this secret."""
    pair = (
        sa.update(devices)
        .filter_by(pairing_digest=_code_digest(code), revoked_at=None)
        .where(devices.c.pairing_expires_at > now())
        .values(pairing_digest=None, secret_digest=digest(secret), consented_at=now())
    )
    return connection.execute(pair.returning(*devices.c["id", "kind", "patient_id"])).first()


def revoke(connection: sa.Connection, clinician: Caller, device_id: str) -> str:
    """Returns its patient's id."""
    own = sa.update(devices).where(devices.c.id == device_id, cares_for(clinician.id, devices.c.patient_id))
    first_revoked = sa.func.coalesce(devices.c.revoked_at, sa.literal(now(), devices.c.revoked_at.type))
    patient_id: str | None = connection.scalar(
        own.values(revoked_at=first_revoked).returning(devices.c.patient_id)
    )
    if patient_id is None:
        raise NotFound("device")
    return patient_id
