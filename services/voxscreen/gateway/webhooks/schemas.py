"""Webhooks, as they are sent and shown."""

from datetime import datetime
from typing import Annotated

from pydantic import Field, StringConstraints

from voxscreen.clinic.notices.deliveries import Backlog, Trial
from voxscreen.runtime.fields import Sent


class NewWebhook(Sent):
    url: Annotated[str, StringConstraints(strip_whitespace=True, max_length=2000)]


class Webhook(Backlog):
    id: str
    url: str
    created_at: datetime
    accepted_at: datetime | None = Field(description="When it last accepted a call, to the minute")
    paused_until: datetime | None = Field(description="The end of a pause that it has asked for")
    gone_at: datetime | None = Field(description="When it answered 410. It gets no calls until it is retried")
    test: Trial | None = None


class CreatedWebhook(Webhook):
    secret: str = Field(description="The Standard Webhooks signing secret. It is shown only here")
