"""Webhooks, as they are sent and shown."""

from datetime import datetime
from typing import Annotated

from pydantic import BaseModel, Field, StringConstraints

from voxscreen.runtime.fields import Sent


class NewWebhook(Sent):
    url: Annotated[str, StringConstraints(strip_whitespace=True, max_length=2000)]


class Webhook(BaseModel):
    id: str
    url: str
    created_at: datetime
    last_error: str | None = Field(None, description="Why a call that is still owed last failed")


class CreatedWebhook(Webhook):
    secret: str = Field(description="The Standard Webhooks signing secret. It is shown only here")
