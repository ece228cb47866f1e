"""The kinds of value that users type, checked once for every route and command."""

from collections.abc import Callable, Mapping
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

from voxscreen.runtime.pasted import as_line, as_paragraphs


def _cleaned(clean: Callable[[str], str]) -> BeforeValidator:
    return BeforeValidator(lambda value: clean(value) if isinstance(value, str) else value)


def _written_as(parse: Callable[[str], object], what: str) -> BeforeValidator:
    def read(value: object) -> object:
        try:
            return parse(as_line(str(value)))
        except ValueError:
            raise ValueError(f"must be {what}") from None

    return BeforeValidator(read)


# Any text but a password takes one of these, after its constraints.
ONE_LINE, _LINES = _cleaned(as_line), _cleaned(as_paragraphs)
_WORD, _LABEL = r"[^\x00-\x20\x7f@<>(),;:\\\"\[\].]+", r"\w+(-+\w+)*"
_MAILBOX = rf"^{_WORD}(\.{_WORD})*@{_LABEL}(\.{_LABEL})*$"

Id = Annotated[
    str, _written_as(lambda text: str(UUID(text)), "a whole id"), Field(json_schema_extra={"format": "uuid"})
]
Line = Annotated[str, StringConstraints(max_length=200), ONE_LINE]
Name = Annotated[str, StringConstraints(min_length=1, max_length=200), ONE_LINE]
Paragraphs = Annotated[str, StringConstraints(max_length=10_000), _LINES]
Email = Annotated[str, StringConstraints(to_lower=True, max_length=254, pattern=_MAILBOX), ONE_LINE]
# Parsed as ISO 8601 first: pydantic alone would read 20261231 as seconds since 1970.
Day = Annotated[date, _written_as(date.fromisoformat, "a date, such as 1960-04-01")]
Instant = Annotated[
    AwareDatetime, _written_as(datetime.fromisoformat, "a time, such as 2027-01-01T09:30:00Z")
]
SHORTEST_PASSWORD = 12
Password = Annotated[str, StringConstraints(min_length=SHORTEST_PASSWORD, max_length=1024)]


def one_of(meanings: Mapping[str, str]) -> tuple[object, ...]:
    """For `Annotated[str, *one_of(...)]`: a code, which the API's document lists with its meaning."""

    def known(code: str) -> str:
        if code not in meanings:
            raise ValueError(f"must be one of {', '.join(meanings)}")
        return code

    listed = "\n".join(f"- `{code}`: {meaning}" for code, meaning in meanings.items())
    return AfterValidator(known), Field(description=listed, json_schema_extra={"enum": [*meanings]})


def new_id() -> str:
    return str(uuid4())


def now() -> datetime:
    return datetime.now(UTC)


class Sent(BaseModel):
    """A request's body. A field that is dropped in silence would seem to have been stored."""

    model_config = ConfigDict(extra="forbid")
