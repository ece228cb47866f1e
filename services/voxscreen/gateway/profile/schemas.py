"""A user's own account, as it is sent and shown."""

from typing import Annotated, Literal

from pydantic import BaseModel, Field

from voxscreen.gateway.accounts.schemas import Account
from voxscreen.runtime.fields import Line, Password, Sent


class Preferences(Sent):
    healthy_results: Literal["at_once", "daily_digest"] = Field(
        description="When to be mailed of healthy results"
    )


class Profile(Account, Preferences):
    second_factor_required: bool
    mail_enabled: bool


class Proof(Sent):
    password: Annotated[str, Field(max_length=1024)] = Field(description="The present password")


class PasswordChange(Proof):
    new_password: Password


class Code(Sent):
    otp: Line


class Enrolment(BaseModel):
    secret: str
    uri: str
    qr: str = Field(description="The URI as a QR code: an SVG data URI")
