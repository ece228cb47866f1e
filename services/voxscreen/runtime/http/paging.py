"""Lists in replies. A cursor is the sort key of a page's last row, so every page costs the same."""

import base64
import json
from collections.abc import Callable, Sequence
from typing import Annotated, Any, Generic, TypeVar

import sqlalchemy as sa
from fastapi import Query
from pydantic import BaseModel, Field, TypeAdapter

from voxscreen.runtime.http.problems import Refusal
from voxscreen.runtime.storage.database import Row

Item = TypeVar("Item")
Limit = Annotated[int, Query(ge=1, le=500, description="The most items to give")]
Cursor = Annotated[str | None, Query(max_length=4000, description="`next_cursor` from the page before")]
Number = Annotated[int, Field(ge=0, lt=2**63)]


class Items(BaseModel, Generic[Item]):
    """A whole list."""

    items: list[Item] = Field(description="In the order that the route gives")


class Page(Items[Item], Generic[Item]):
    """One page of a list."""

    next_cursor: str | None = Field(description="The `cursor` of the next page; null on the last")


def write_cursor(key: object) -> str:
    return base64.urlsafe_b64encode(json.dumps(key).encode()).decode()


def read_cursor(cursor: str, shape: TypeAdapter[Item]) -> Item:
    try:
        return shape.validate_json(base64.urlsafe_b64decode(cursor))
    except ValueError:
        raise Refusal(422, "invalid", "cursor: use `next_cursor` from the page before") from None


def split_page(
    rows: Sequence[Item], limit: int, key: Callable[[Item], Any]
) -> tuple[Sequence[Item], str | None]:
    """Takes up to `limit + 1` rows; the extra one shows that another page follows."""
    if len(rows) <= limit:
        return rows, None
    return rows[:limit], write_cursor(key(rows[limit - 1]))


def rows_in_order(connection: sa.Connection, chosen: sa.Executable, ids: Sequence[str]) -> list[Row]:
    """`chosen` selects by the parameter `ids`. A row that has gone since its id was read is left out."""
    found = {row.id: row for row in connection.execute(chosen, {"ids": ids})}
    return [found[key] for key in ids if key in found]
