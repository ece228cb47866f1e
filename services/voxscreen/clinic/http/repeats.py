"""Making a thing once, however often the request is repeated after a lost reply."""

from typing import Annotated
from uuid import NAMESPACE_URL, uuid5

import sqlalchemy as sa
from fastapi import Depends, Header, Request

from voxscreen.clinic.errors import Invalid
from voxscreen.runtime.fields import new_id
from voxscreen.runtime.storage.database import Row

IdempotencyKey = Annotated[
    str | None,
    Header(max_length=255, pattern=r"^[ -~]*$", description="Repeat it on a retry, which is then harmless"),
]


async def _new_id(request: Request, idempotency_key: IdempotencyKey = None) -> str:
    if not idempotency_key or "caller" not in request.scope:
        return new_id()
    return str(
        uuid5(NAMESPACE_URL, f"{request.scope['caller'].id} {request.scope['path']} {idempotency_key}")
    )


# The id for what a request makes. It follows from the caller and their key, so no key need be stored.
NewId = Annotated[str, Depends(_new_id)]


def made_earlier(connection: sa.Connection, table: sa.Table, row_id: str, **asked: object) -> Row | None:
    """The row that an earlier try made, which must hold what is `asked` for now."""
    row = connection.execute(sa.select(table).filter_by(id=row_id)).first()
    if row and any(getattr(row, name) != value for name, value in asked.items()):
        raise Invalid("key_reused", "This Idempotency-Key was used for something else. Use a new one.")
    return row
