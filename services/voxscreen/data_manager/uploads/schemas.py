"""An upload's fields, and its receipt."""

from typing import Any

from pydantic import BaseModel, ConfigDict, Field, Json

from voxscreen.clinic.sittings.answers import Answers
from voxscreen.clinic.trends.recorders import Recorder
from voxscreen.results.measures import CHANNELS
from voxscreen.runtime.fields import Instant, Name


class UploadFields(BaseModel):
    # A misnamed field must be refused: ignoring it would drop a warning sign, or misdate the recording.
    model_config = ConfigDict(extra="forbid")

    recorded_at: Instant | None = None
    date_uncertain: bool = False
    sitting: Name | None = None
    answers: Json[Answers] | None = None
    recorder: Json[Recorder] | None = None


class LoneAnswers(Answers):
    """The answers, beside when they were given and which sitting they belong to."""

    answered_at: Instant | None = Field(None, description="With a UTC offset. Default: now")
    date_uncertain: bool = Field(False, description="The sender cannot tell when they were given")
    sitting: Name | None = Field(None, description="Any id. Answers and uploads that name the same one join")

    def as_upload(self) -> UploadFields:
        return UploadFields(
            recorded_at=self.answered_at,
            date_uncertain=self.date_uncertain,
            sitting=self.sitting,
            answers=self.model_dump_json(include=set(Answers.model_fields)),
        )


_FILE = {"type": "string", "format": "binary"}
_PARTS = {
    **dict.fromkeys(map(str, CHANNELS), _FILE),
    "sitting": {"type": "string", "description": "Any id. Uploads that name the same one join"},
    "recorded_at": {
        "type": "string",
        "format": "date-time",
        "description": "With a UTC offset. Default: now",
    },
    "date_uncertain": {"type": "boolean", "description": "The sender cannot tell when it was recorded"},
    "answers": {"type": "string", "contentMediaType": "application/json", "description": "Answers, as JSON"},
    "recorder": {
        "type": "string",
        "contentMediaType": "application/json",
        "description": "What made it, as JSON: `browser`, `microphone` and `settings`",
    },
}
OPENAPI: dict[str, Any] = {
    "requestBody": {
        "required": True,
        "content": {"multipart/form-data": {"schema": {"type": "object", "properties": _PARTS}}},
    }
}


class Receipt(BaseModel):
    assessment_id: str
    urgent_advice: str | None = Field(description="To show the patient at once, if their answers call for it")
