"""Accounts, as they are sent and shown."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel, Field

from voxscreen.runtime.fields import Email, Id, Name, Password, Sent

Role = Literal["admin", "clinician"]
_EMAIL = "What they log in with, and where their mail goes"
_NAME = "Patients see a clinician's name on their messages"
_ROLE = "An admin manages accounts and sees no clinical data; a clinician sees their own patients"


class NewUser(Sent):
    email: Email = Field(description=_EMAIL)
    name: Name = Field(description=_NAME)
    password: Password | None = Field(None, description="Leave it out to invite them by a link")
    role: Role = Field(description=_ROLE)


class UserCorrection(Sent):
    """What is left out stays as it is."""

    email: Email | None = Field(
        None,
        description="Only proposed, if they have patients, are a deputy or sign on. Null changes nothing",
    )
    name: Name | None = Field(None, description=_NAME)
    role: Role | None = Field(None, description="Not your own, nor that of a deputy or of one with patients")


class Account(BaseModel):
    """A user's account."""

    id: str = Field(description="The user's id")
    email: str = Field(description=_EMAIL)
    name: str = Field(description=_NAME)
    role: Role = Field(description=_ROLE)
    active: bool = Field(description="False once they are suspended or deactivated")
    second_factor: bool = Field(description="They have enrolled an authenticator")
    invited: bool = Field(description="They have yet to choose a password through their link, or to sign on")
    must_change_password: bool = Field(
        description="An admin set it. The dashboard shows nothing until it is changed"
    )
    signs_on: bool = Field(description="The account is bound to an identity at the sign-on provider")
    has_patients: bool = Field(
        description="They are in a care team. If they are not active, it is a suspension"
    )
    deputy_id: str | None = Field(description="The clinician to whom an admin may hand their patients")
    proposed_email: str | None = Field(description="An admin's correction, which they have yet to accept")
    created_at: datetime = Field(description="When the account was made")


class Colleague(BaseModel):
    """An active clinician."""

    id: str = Field(description="The clinician's id")
    name: str = Field(description="Two clinicians may have the same")
    email: str = Field(description="No other user has the same")
    claimed: bool = Field(
        description="They have a password or a sign-on of their own. The dashboard offers no others"
    )


class Deactivation(Sent):
    handover_to: Id | None = Field(
        None, description="The clinician who takes patients that have no other: the user's `deputy_id`"
    )


class PasswordReset(BaseModel):
    """A link with which the user chooses a password."""

    mailed: bool = Field(description="The link is on its way to the user")
    url: str | None = Field(description="Only where no mail server is set up: pass it to the user yourself")


class NewAccount(Account):
    """The new account."""

    invitation: PasswordReset | None = Field(
        description="Null when a password was given, or where everybody signs on"
    )
