"""Webhooks, as they are sent and shown."""

from datetime import datetime
from typing import Annotated

from pydantic import AfterValidator, Field, StringConstraints

from voxscreen.clinic.integration.webhook_events import EVENTS, EventType
from voxscreen.clinic.notices.deliveries import Backlog, Trial
from voxscreen.runtime.fields import ONE_LINE, Sent

_Events = Annotated[
    list[EventType],
    Field(min_length=1, max_length=100),
    AfterValidator(lambda chosen: [event for event in EVENTS if event in chosen]),
]


class NewWebhook(Sent):
    url: Annotated[str, StringConstraints(max_length=2000), ONE_LINE] = Field(
        description="Public HTTPS, or a host that the operator allows. An address has one webhook"
    )
    events: _Events = Field(
        default_factory=lambda: list(EVENTS),
        description="Those to send. Default: all that there are now, and none that a later release adds",
    )


class EventChoice(Sent):
    events: _Events = Field(description="Those to send from now on. Calls that are owed are still made")


class Webhook(Backlog):
    """A webhook, and how its calls are faring."""

    id: str = Field(description="The webhook's id")
    url: str = Field(description="Where its calls go")
    events: list[EventType] = Field(description="Those that it is sent")
    gets_patient_id: bool = Field(description="Whether the operator has allowed its host, which that takes")
    created_at: datetime = Field(description="When it was added")
    accepted_at: datetime | None = Field(description="When it last accepted a call, to the minute")
    paused_until: datetime | None = Field(description="The end of a pause that it has asked for")
    gone_at: datetime | None = Field(description="When it answered 410. It gets no calls until it is retried")
    test: Trial | None = Field(None, description="The latest test call, if there was one")


class CreatedWebhook(Webhook):
    """The new webhook, with its secret."""

    secret: str = Field(description="The Standard Webhooks signing secret. It is shown only here")
