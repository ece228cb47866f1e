"""Grants and tokens, as they are sent."""

from typing import Annotated, Literal

from pydantic import BaseModel, Field

from voxscreen.runtime.fields import ONE_LINE, Line, Password, Sent

ACCESS_LIFETIME_S = 15 * 60


class AccessToken(BaseModel):
    access_token: str = Field(description="Send it in the header `Authorization: Bearer ...`")
    token_type: Literal["bearer"] = Field(default="bearer", description="As OAuth2 has it")
    expires_in: int = Field(default=ACCESS_LIFETIME_S, description="Its lifetime, in seconds")


class Tokens(AccessToken):
    """An access token, and for a user the means to get the next."""

    refresh_token: str | None = Field(
        None, description="For users. It works once, and the reply has the next"
    )
    scope: str | None = Field(
        None, description="For a service client: the token's scopes, with spaces between"
    )


class Grant(BaseModel):
    grant_type: Literal["password", "refresh_token", "client_credentials"] = Field(
        default="password",
        description="`password` and `refresh_token` are for users, and `client_credentials` for the others",
    )
    username: Annotated[str, Field(max_length=254), ONE_LINE] = Field(
        default="", description="The user's email address"
    )
    password: Annotated[str, Field(max_length=1024)] = Field(default="", description="The user's password")
    otp: Line = Field(
        "", description="Once the user has enrolled an authenticator: its code, or a recovery code"
    )
    refresh_token: Line = Field(default="", description="From the last reply. Using one twice ends the login")
    client_id: Line = Field(
        default="", description="A device's or a service client's. Both it and the secret may come as Basic"
    )
    client_secret: Line = Field(default="", description="From pairing, or from `voxscreen clients add`")
    scope: Line = Field(
        "", description="Some of a service client's scopes, with spaces between. Default: all"
    )


class ResetLink(Sent):
    token: Line = Field(description="The last part of the link")


class NewPassword(ResetLink):
    password: Password = Field(description="The password that the user has chosen")


class LinkOwner(BaseModel):
    """The link still works."""

    email: str = Field(description="Of the account whose password the link sets")


class LoginMethods(BaseModel):
    """How users can log in here."""

    password: bool = Field(description="Whether users can log in with a password")
    sign_on: str | None = Field(description="What the clinic calls its sign-on provider; null if it has none")
