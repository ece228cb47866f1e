"""Devices and pairings, as they are sent and shown."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import BaseModel, Field, StrictBool

from voxscreen.clinic.pairings import Ending
from voxscreen.gateway.auth.schemas import AccessToken
from voxscreen.runtime.fields import Line, Name, Sent

DeviceKind = Literal["phone", "egg"]


class NewDevice(Sent):
    kind: DeviceKind = Field(description="A phone reads messages too. An EGG machine only uploads")
    name: Name = Field(description="For the care team to know it by")


class PairingOffer(BaseModel):
    """A device that is yet to be paired."""

    id: str = Field(description="The device's id")
    pairing_code: str = Field(
        description="For `POST /v1/devices/pair`. It works once, and is shown only here"
    )
    pairing_url: str = Field(description="The patient's page, with the code in it")
    pairing_qr: str = Field(description="The pairing URL as a QR code: an SVG data URI")
    expires_at: datetime = Field(description="When the code stops working")


class Pairing(Sent):
    pairing_code: Line = Field(description="As the care team passed it on")
    consent: StrictBool = Field(
        description="The patient agrees that their care team stores and uses recordings"
    )
    kind: DeviceKind | None = Field(
        None, description="What this device is. A code for the other kind is then refused, and stays unspent"
    )
    client_secret: Annotated[str, Field(pattern=r"^[!-~]{32,200}$")] | None = Field(
        None,
        description="A random secret that the device chooses. With it, a retry gets the same credentials",
    )
    browser: StrictBool = Field(
        False,
        description="For the patient's page: sets the cookie, and lets the pairing move to another browser",
    )
    move: StrictBool = Field(False, description="Takes the pairing over, after the code `paired_elsewhere`")


class Remembered(Sent):
    client_id: Line = Field(description="From pairing")
    client_secret: Line = Field(description="From pairing")
    pairing_code: Line = Field("", description="The spent code, by which the page knows a link to be its own")


class Recall(Sent):
    """It has no fields: that it is JSON shows that no other site sent it."""


class Recalled(BaseModel):
    """The pairing that this browser's cookie holds."""

    pairing: Remembered | None = Field(description="Null with no cookie, or if its device has been revoked")


class Credentials(AccessToken):
    """The device's credentials, with a first token."""

    client_id: str = Field(
        description="The device's id. With the secret, it gets new tokens from `POST /v1/auth/token`"
    )
    client_secret: str = Field(description="It works until the device is revoked, and is shown only here")
    kind: DeviceKind = Field(description="What the care team said that it is")


class DeviceSummary(BaseModel):
    """A patient's phone or EGG machine."""

    id: str = Field(description="The device's id")
    kind: DeviceKind = Field(description="A phone or an EGG machine")
    name: str = Field(description="As the care team gave it")
    created_at: datetime = Field(description="When its code was made")
    pairing_expires_at: datetime = Field(description="When that code stops working")
    consented_at: datetime | None = Field(description="When it was paired")
    revoked_at: datetime | None = Field(description="When its access ended; null until then")
    ending: Ending | None = Field(
        description="`revoked` by the care team; by the patient, `disconnected` or `consent_withdrawn`; "
        "or `moved` to another browser, which is then listed too"
    )
    last_seen_at: datetime | None = Field(description="When it last made contact, to within half an hour")
