"""Grants and tokens, as they are sent."""

from typing import Annotated, Literal

from pydantic import BaseModel, Field

from voxscreen.runtime.fields import ONE_LINE, Line, Password, Sent

ACCESS_LIFETIME_S = 15 * 60


class Tokens(BaseModel):
    access_token: str
    token_type: Literal["bearer"] = "bearer"
    expires_in: int = ACCESS_LIFETIME_S
    refresh_token: str | None = Field(
        None, description="For users. It works once, and the reply has the next"
    )
    scope: str | None = Field(
        None, description="For a service client: the token's scopes, with spaces between"
    )


class Grant(BaseModel):
    grant_type: Literal["password", "refresh_token", "client_credentials"] = "password"
    username: Annotated[str, Field(max_length=254), ONE_LINE] = ""
    password: Annotated[str, Field(max_length=1024)] = ""
    otp: Line = Field(
        "", description="Once the user has enrolled an authenticator: its code, or a recovery code"
    )
    refresh_token: Line = ""
    client_id: Line = ""
    client_secret: Line = ""
    scope: Line = Field(
        "", description="Some of a service client's scopes, with spaces between. Default: all"
    )


class ResetLink(Sent):
    token: Line = Field(description="The last part of the link")


class NewPassword(ResetLink):
    password: Password = Field(description="The password that the user has chosen")


class LinkOwner(BaseModel):
    email: str = Field(description="Of the account whose password the link sets")


class LoginMethods(BaseModel):
    password: bool = Field(description="Whether users can log in with a password")
    sign_on: str | None = Field(description="What the clinic calls its sign-on provider; null if it has none")
