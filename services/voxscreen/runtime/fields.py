"""The kinds of value that users type, checked once for every route and command."""

from datetime import UTC, date, datetime
from typing import Annotated
from uuid import UUID, uuid4

from pydantic import (
    AfterValidator,
    AwareDatetime,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    StringConstraints,
)

_ONE_LINE = r"^[^\x00-\x1f\x7f]*$"
_LINES = r"^[^\x00-\x08\x0b\x0c\x0e-\x1f\x7f]*$"
_MAILBOX = r"^[^\x00-\x20\x7f@<>(),;:\\\"\[\]]+@[\w.-]+$"

Id = Annotated[str, AfterValidator(lambda text: str(UUID(text))), Field(json_schema_extra={"format": "uuid"})]
Line = Annotated[str, StringConstraints(strip_whitespace=True, max_length=200, pattern=_ONE_LINE)]
Name = Annotated[Line, Field(min_length=1)]
Paragraphs = Annotated[str, StringConstraints(strip_whitespace=True, max_length=10_000, pattern=_LINES)]
Email = Annotated[
    str, StringConstraints(strip_whitespace=True, to_lower=True, max_length=254, pattern=_MAILBOX)
]
# Parsed as ISO 8601 first: pydantic alone would read 20261231 as seconds since 1970.
Day = Annotated[date, BeforeValidator(lambda value: date.fromisoformat(str(value).strip()))]
Instant = Annotated[AwareDatetime, BeforeValidator(lambda value: datetime.fromisoformat(str(value).strip()))]
SHORTEST_PASSWORD = 12
Password = Annotated[str, StringConstraints(min_length=SHORTEST_PASSWORD, max_length=1024)]


def new_id() -> str:
    return str(uuid4())


def now() -> datetime:
    return datetime.now(UTC)


class Sent(BaseModel):
    """A request's body. A field that is dropped in silence would seem to have been stored."""

    model_config = ConfigDict(extra="forbid")
