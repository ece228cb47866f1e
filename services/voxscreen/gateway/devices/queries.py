"""Listing, recognising and revoking devices."""

import hmac
from datetime import timedelta

import sqlalchemy as sa

from voxscreen.clinic.callers import Caller
from voxscreen.clinic.care_teams import cares_for
from voxscreen.clinic.errors import NotFound
from voxscreen.clinic.pairings import end_pairings
from voxscreen.clinic.tables import devices
from voxscreen.gateway.devices.schemas import DeviceSummary
from voxscreen.runtime.fields import now
from voxscreen.runtime.http.problems import Refusal
from voxscreen.runtime.keys import digest
from voxscreen.runtime.storage.database import Database, Row

_SEEN_AGAIN = timedelta(minutes=10)


def devices_of(connection: sa.Connection, patient_id: str) -> list[DeviceSummary]:
    theirs = sa.select(devices).filter_by(patient_id=patient_id).order_by(devices.c.created_at)
    return [DeviceSummary(**row._asdict()) for row in connection.execute(theirs)]


def recognise(database: Database, client_id: str, client_secret: str) -> Row:
    """The paired device with these credentials.

    It is noted as seen here, since a device in use needs a token every quarter of an hour.
    """
    device = None
    if client_id.isprintable():
        with database.read() as connection:
            device = connection.execute(sa.select(devices).filter_by(id=client_id)).first()
    if device and not hmac.compare_digest(device.secret_digest or "", digest(client_secret)):
        device = None
    if device is None or device.revoked_at:
        detail = "This device is not paired, or has been revoked. Ask the clinic for a new pairing code."
        members = {"error": "invalid_client", "ending": device and device.ending}
        raise Refusal(401, "unknown_device", detail, {"WWW-Authenticate": "Bearer"}, **members)
    if device.last_seen_at is None or abs(now() - device.last_seen_at) > _SEEN_AGAIN:
        with database.write() as connection:
            connection.execute(sa.update(devices).filter_by(id=device.id), {"last_seen_at": now()})
    return device


def revoke(connection: sa.Connection, clinician: Caller, device_id: str) -> str:
    """Returns its patient's id."""
    own = devices.c.id == device_id, cares_for(clinician.id, devices.c.patient_id)
    patient_id: str | None = connection.scalar(sa.select(devices.c.patient_id).where(*own))
    if patient_id is None:
        raise NotFound("device")
    end_pairings(connection, "revoked", id=device_id)
    return patient_id
