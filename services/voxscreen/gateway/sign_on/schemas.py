"""The steps of a sign-on, as they are sent."""

from typing import Annotated

from pydantic import BaseModel, Field, StringConstraints

from voxscreen.gateway.auth.schemas import Tokens
from voxscreen.runtime.fields import Line, Sent

Opaque = Annotated[str, StringConstraints(min_length=1, max_length=8192, pattern=r"^[ -~]*$")]


class SignOnWish(Sent):
    afresh: bool = Field(False, description="Have the provider ask who this is, even if it knows the browser")


class SignOnAttempt(BaseModel):
    """Where to send the browser, and what its tab must keep meanwhile."""

    url: str = Field(description="Send the browser here. The provider sends it back to `/sign-on`")
    attempt: str = Field(description="A secret that this browser keeps until then, and puts in no address")


class SignOnReturn(Sent):
    attempt: Opaque = Field(description="From the start of this sign-on")
    code: Opaque = Field(description="From the address that the provider sent the browser back to")
    state: Opaque = Field(description="From the same address")


class SignOnCode(Sent):
    ticket: Opaque = Field(description="From the step before")
    otp: Line = Field(description="The code from the user's authenticator, or a recovery code")


class SignOnResult(BaseModel):
    """The user's tokens, or the means to give a second factor first."""

    tokens: Tokens | None = Field(None, description="Null while a second factor is wanted")
    ticket: str | None = Field(None, description="If one is: send this with the code, within five minutes")
    password_ended: bool = Field(False, description="This was their first sign-on, and they had a password")
