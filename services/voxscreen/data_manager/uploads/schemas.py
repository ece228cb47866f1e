"""An upload's fields, and its receipt."""

from typing import Any

from pydantic import BaseModel, ConfigDict, Field, Json

from voxscreen.clinic.sittings.answers import Answers
from voxscreen.clinic.trends.recorders import Recorder
from voxscreen.results.measures import CHANNELS, MAX_BYTES, Channel
from voxscreen.runtime.fields import Instant, Name


class UploadFields(BaseModel):
    # A misnamed field must be refused: ignoring it would drop a warning sign, or misdate the recording.
    model_config = ConfigDict(extra="forbid")

    recorded_at: Instant | None = Field(
        default=None,
        description="The time of capture, with a UTC offset. Default: now. Send it, or a backlog is fused "
        "across days",
    )
    date_uncertain: bool = Field(default=False, description="The sender cannot tell when it was recorded")
    sitting: Name | None = Field(
        default=None,
        description="Any id. A patient's uploads that name the same one join, however far apart they come",
    )
    answers: Json[Answers] | None = Field(
        default=None, description="The patient's answers. A warning sign among them raises the priority"
    )
    recorder: Json[Recorder] | None = Field(
        default=None, description="What made the recording, so that a trend compares like with like"
    )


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


_FILES: dict[Channel, str] = {
    "voice": 'A held "ah". An EGG machine\'s stereo file, here or as `egg`, gives both',
    "speech": "Sentences read aloud",
    "phonation": 'Up to three tries at the longest "ah"',
    "egg": 'The electroglottogram of a held "ah"',
}


def _form() -> dict[str, Any]:
    """The routes read it as it streams, so FastAPI knows nothing of it."""
    parts = {name: {"type": "string", "format": "binary", "description": _FILES[name]} for name in CHANNELS}
    # As they are written out, the parts that hold JSON have their own schemas. No part can be null.
    fields = UploadFields.model_json_schema(mode="serialization", ref_template="#/components/schemas/{model}")
    for name, field in fields["properties"].items():
        parts[name] = field.get("anyOf", [field])[0] | {"description": field["description"]}
    return {
        "schema": {"type": "object", "properties": parts, "additionalProperties": False},
        "encoding": {name: {"contentType": "application/json"} for name in parts if "$ref" in parts[name]},
    }


OPENAPI: dict[str, Any] = {
    "requestBody": {
        "description": f"One file or more, each of up to {MAX_BYTES // 2**20} MB, and twice that in all",
        "required": True,
        "content": {"multipart/form-data": _form()},
    }
}


class Receipt(BaseModel):
    """It is stored, and will be decided."""

    assessment_id: str = Field(
        description="The assessment that it opened or joined. A retry names the same one"
    )
    urgent_advice: str | None = Field(description="To show the patient at once, if their answers call for it")
