"""A user's own account, as it is sent and shown."""

from typing import Annotated, Literal

from pydantic import BaseModel, Field

from voxscreen.gateway.accounts.schemas import Account
from voxscreen.runtime.fields import Email, Id, Line, Password, Sent


class Preferences(Sent):
    healthy_results: Literal["at_once", "daily_digest"] = Field(
        description="When to be mailed of healthy results"
    )


class Profile(Account, Preferences):
    """The caller's own account."""

    second_factor_required: bool = Field(
        description="The operator requires one, and no sign-on provider has checked one for this login"
    )
    recovery_codes_left: int = Field(description="How many of their recovery codes are unused")
    signed_on: bool = Field(description="This login was made through the sign-on provider")
    mail_enabled: bool = Field(description="The clinic has a mail server")


class Proof(Sent):
    password: Annotated[str, Field(max_length=1024)] = Field(
        "", description="The present password. It is left out within ten minutes of signing on"
    )


class PasswordChange(Proof):
    new_password: Password = Field(description="The password that replaces it")


class EmailAcceptance(Proof):
    email: Email = Field(description="The `proposed_email` that the user saw")


class Deputy(Sent):
    deputy_id: Id | None = Field(
        description="A colleague who has `claimed` their account, or null for nobody"
    )


class Code(Sent):
    otp: Line = Field(description="The code that the new authenticator shows")


class Enrolment(BaseModel):
    """An authenticator's secret, which counts once it is confirmed."""

    secret: str = Field(description="To type into an authenticator")
    uri: str = Field(description="The same, as an `otpauth` URI")
    qr: str = Field(description="The URI as a QR code: an SVG data URI")


class RecoveryCodes(BaseModel):
    """New recovery codes, in place of any earlier ones."""

    codes: list[str] = Field(description="Each works once, in place of the authenticator's. Shown only here")
