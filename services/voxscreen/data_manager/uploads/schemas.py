"""An upload's fields, and its receipt."""

from datetime import UTC, datetime, timedelta
from typing import Annotated, Any

from fastapi import Header
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, Json

from voxscreen.clinic.answers import Answers
from voxscreen.runtime.fields import Instant, now

_CLOCK_ERROR = timedelta(minutes=15)


def _plausible(moment: datetime) -> datetime:
    if moment > now() + _CLOCK_ERROR:
        raise ValueError("is in the future; check the device's clock")
    if moment < datetime(1971, 1, 1, tzinfo=UTC):
        raise ValueError("is the time of a clock that has been reset; check the device's clock")
    return moment.astimezone(UTC)


class UploadFields(BaseModel):
    # A misnamed field must be refused: ignoring it would drop a warning sign, or misdate the recording.
    model_config = ConfigDict(extra="forbid")

    recorded_at: Annotated[Instant, AfterValidator(_plausible)] = Field(default_factory=now)
    answers: Json[Answers] | None = None


_FILE = {"type": "string", "format": "binary"}
_PARTS = {
    "voice": _FILE,
    "egg": _FILE,
    "recorded_at": {
        "type": "string",
        "format": "date-time",
        "description": "With a UTC offset. Default: now",
    },
    "answers": {"type": "string", "contentMediaType": "application/json", "description": "Answers, as JSON"},
}
OPENAPI: dict[str, Any] = {
    "requestBody": {
        "required": True,
        "content": {"multipart/form-data": {"schema": {"type": "object", "properties": _PARTS}}},
    }
}

IdempotencyKey = Annotated[
    str | None,
    Header(max_length=255, pattern=r"^[ -~]*$", description="Repeat it on a retry, which is then harmless"),
]


class Receipt(BaseModel):
    assessment_id: str
    urgent_advice: str | None = Field(description="To show the patient at once, if their answers call for it")
