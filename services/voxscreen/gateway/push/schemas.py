"""A subscription, as a browser's Push API gives it."""

import base64
from typing import Annotated

from cryptography.hazmat.primitives.asymmetric import ec
from pydantic import AfterValidator, BaseModel, Field

from voxscreen.runtime.fields import Sent


def _on_the_curve(key: str) -> str:
    try:
        ec.EllipticCurvePublicKey.from_encoded_point(ec.SECP256R1(), base64.urlsafe_b64decode(key + "="))
    except ValueError:
        raise ValueError("is not a P-256 public key") from None
    return key


class SubscriptionKeys(Sent):
    p256dh: Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]{87}=?$"), AfterValidator(_on_the_curve)] = Field(
        description="The browser's public key, in base64url"
    )
    auth: str = Field(pattern=r"^[A-Za-z0-9_-]{22}(==)?$", description="Its secret of 16 bytes, in base64url")


class Subscription(Sent):
    endpoint: str = Field(
        pattern=r"^[!-~]+$", max_length=4000, description="The push service's address: public, and HTTPS"
    )
    keys: SubscriptionKeys = Field(description="What each alert is encrypted with")
    time_zone: str | None = Field(
        default=None,
        max_length=100,
        description="The phone's, as an IANA name. Alerts wait out its night, unless the name is unknown",
    )


class PushKey(BaseModel):
    """The clinic's key for Web Push."""

    public_key: str = Field(description="The `applicationServerKey` to subscribe with, in base64url")
