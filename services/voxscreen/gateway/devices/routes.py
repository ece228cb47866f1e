"""Devices, and the single-use codes that pair them with a patient."""

import secrets
from datetime import datetime, timedelta
from typing import Literal

import sqlalchemy as sa
from fastapi import APIRouter, Request
from pydantic import BaseModel, Field, StrictBool

from voxscreen.clinic import audit
from voxscreen.clinic.callers import Caller, Clinician
from voxscreen.clinic.care_teams import own_patient
from voxscreen.clinic.tables import care_teams, devices
from voxscreen.gateway.auth import throttles
from voxscreen.gateway.auth.tokens import ACCESS_LIFETIME_S, device_token
from voxscreen.gateway.qr_codes import qr_data_uri
from voxscreen.gateway.state import InGateway
from voxscreen.runtime.fields import Id, Line, Name, new_id, now
from voxscreen.runtime.http.app import InContext, Refusal, not_found
from voxscreen.runtime.http.paging import Items
from voxscreen.runtime.keys import digest, new_secret

router = APIRouter(prefix="/v1", tags=["devices"])

# Crockford's base 32, which has no two symbols that look alike. Twelve of them make 60 bits.
_SYMBOLS = "0123456789ABCDEFGHJKMNPQRSTVWXYZ"
_LOOKALIKES = str.maketrans("OIL", "011")
DeviceKind = Literal["phone", "egg"]


class NewDevice(BaseModel):
    kind: DeviceKind
    name: Name


class PairingOffer(BaseModel):
    id: str
    pairing_code: str
    pairing_url: str
    pairing_qr: str = Field(description="The pairing URL as a QR code: an SVG data URI")
    expires_at: datetime


class Pairing(BaseModel):
    pairing_code: Line
    consent: StrictBool = Field(
        description="The patient agrees that their care team stores and uses recordings"
    )


class Credentials(BaseModel):
    client_id: str
    client_secret: str
    access_token: str
    token_type: Literal["bearer"] = "bearer"
    expires_in: int = ACCESS_LIFETIME_S
    kind: DeviceKind


class DeviceSummary(BaseModel):
    id: str
    kind: DeviceKind
    name: str
    created_at: datetime
    pairing_expires_at: datetime
    consented_at: datetime | None = Field(description="When it was paired")
    revoked_at: datetime | None


def _code_digest(code: str) -> str:
    """The same for a code typed in either case, with or without its dashes."""
    return digest("".join(filter(str.isalnum, code.upper())).translate(_LOOKALIKES))


@router.post("/patients/{patient_id}/devices", status_code=201)
def add_device(context: InContext, clinician: Clinician, patient_id: Id, body: NewDevice) -> PairingOffer:
    code = "-".join("".join(secrets.choice(_SYMBOLS) for _ in range(4)) for _ in range(3))
    device_id, expires_at = new_id(), now() + timedelta(seconds=context.settings.pairing_code_lifetime_s)
    device = {"id": device_id, "patient_id": patient_id, "pairing_digest": _code_digest(code)}
    with context.database.write() as connection:
        own_patient(connection, clinician, patient_id, lock=True)
        connection.execute(
            sa.insert(devices), body.model_dump() | device | {"pairing_expires_at": expires_at}
        )
        audit.record(connection, clinician, "add_device", patient_id, subject_id=device_id)
    url = f"{context.settings.site}/record#code={code}"
    return PairingOffer(
        id=device_id, pairing_code=code, pairing_url=url, pairing_qr=qr_data_uri(url), expires_at=expires_at
    )


@router.get("/patients/{patient_id}/devices")
def list_devices(context: InContext, clinician: Clinician, patient_id: Id) -> Items[DeviceSummary]:
    with context.database.read() as connection:
        own_patient(connection, clinician, patient_id)
        rows = connection.execute(
            sa.select(devices).filter_by(patient_id=patient_id).order_by("created_at")
        ).all()
    audit.record_read(context.database, clinician, "read_patient", [patient_id])
    return Items(items=[DeviceSummary(**row._asdict()) for row in rows])


@router.post("/devices/pair")
def pair_device(gateway: InGateway, request: Request, body: Pairing) -> Credentials:
    """Works once for a code. The secret is shown only here."""
    if not body.consent:
        raise Refusal(422, "consent_required", "A device can be paired only with the patient's consent.")
    secret = new_secret()
    pair = (
        sa.update(devices)
        .filter_by(pairing_digest=_code_digest(body.pairing_code), revoked_at=None)
        .where(devices.c.pairing_expires_at > now())
        .values(pairing_digest=None, secret_digest=digest(secret), consented_at=now())
        .returning(devices.c.id, devices.c.kind, devices.c.patient_id)
    )
    with (
        gateway.throttle.counting_failures(throttles.WRONG_CODES_FROM_ADDRESS, throttles.address_of(request)),
        gateway.context.database.write() as connection,
    ):
        device = connection.execute(pair).first()
        if device is None:
            detail = "This pairing code is wrong, has expired or has been used. Ask the clinic for a new one."
            raise Refusal(400, "bad_pairing_code", detail)
        audit.record(connection, Caller(device.id, device.kind), "pair_with_consent", device.patient_id)
    return Credentials(
        client_id=device.id,
        client_secret=secret,
        access_token=device_token(gateway, device.id),
        kind=device.kind,
    )


@router.delete("/devices/{device_id}", status_code=204)
def revoke_device(context: InContext, clinician: Clinician, device_id: Id) -> None:
    """Its tokens stop working at once. What it has sent is kept."""
    own = sa.exists().where(
        care_teams.c.patient_id == devices.c.patient_id, care_teams.c.user_id == clinician.id
    )
    revoke = sa.update(devices).where(devices.c.id == device_id, own).returning(devices.c.patient_id)
    with context.database.write() as connection:
        first_revoked = sa.func.coalesce(devices.c.revoked_at, sa.literal(now(), devices.c.revoked_at.type))
        patient_id = connection.scalar(revoke.values(revoked_at=first_revoked))
        if patient_id is None:
            raise not_found("device")
        audit.record(connection, clinician, "revoke_device", patient_id, subject_id=device_id)
