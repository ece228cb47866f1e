"""Accounts, as they are sent and shown."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel, Field

from voxscreen.runtime.fields import Email, Id, Name, Password, Sent

Role = Literal["admin", "clinician"]


class NewUser(Sent):
    email: Email
    name: Name
    password: Password | None = Field(None, description="Leave it out to invite them by a link")
    role: Role


class Account(BaseModel):
    id: str
    email: str
    name: str
    role: Role
    active: bool
    second_factor: bool
    invited: bool = Field(description="They have yet to choose a password through their link")
    must_change_password: bool = Field(
        description="An admin set it. The dashboard shows nothing until it is changed"
    )
    created_at: datetime


class Colleague(BaseModel):
    id: str
    name: str
    email: str


class Deactivation(Sent):
    handover_to: Id | None = Field(None, description="The clinician who takes patients that have no other")


class PasswordReset(BaseModel):
    mailed: bool
    url: str | None = Field(description="Only where no mail server is set up: pass it to the user yourself")


class NewAccount(Account):
    invitation: PasswordReset | None = Field(description="Null when a password was given")
