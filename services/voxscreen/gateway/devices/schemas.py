"""Devices and pairings, as they are sent and shown."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel, Field, StrictBool

from voxscreen.gateway.auth.schemas import ACCESS_LIFETIME_S
from voxscreen.runtime.fields import Line, Name, Sent

DeviceKind = Literal["phone", "egg"]


class NewDevice(Sent):
    kind: DeviceKind
    name: Name


class PairingOffer(BaseModel):
    id: str
    pairing_code: str
    pairing_url: str
    pairing_qr: str = Field(description="The pairing URL as a QR code: an SVG data URI")
    expires_at: datetime


class Pairing(Sent):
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
