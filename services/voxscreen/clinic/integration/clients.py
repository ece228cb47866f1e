"""Service clients: programs that the operator lets in. No route makes one, or an admin could be one."""

from collections.abc import Collection, Sequence

import sqlalchemy as sa
from sqlalchemy.exc import IntegrityError

from voxscreen.clinic import audit
from voxscreen.clinic.callers import OPERATOR, SCOPES
from voxscreen.clinic.errors import Conflict, Invalid, NotFound
from voxscreen.clinic.tables import clients
from voxscreen.runtime.fields import now
from voxscreen.runtime.keys import digest, new_secret
from voxscreen.runtime.storage.database import Row

_SHOWN = clients.c["id", "name", "scopes", "created_at", "rotated_at", "revoked_at"]


def add(connection: sa.Connection, name: str, scopes: Collection[str]) -> tuple[Row, str]:
    """Returns the client and its secret, which is not kept."""
    if unknown := sorted(set(scopes).difference(SCOPES)):
        raise Invalid("invalid", f"There is no scope {unknown[0]!r}. There are: {', '.join(SCOPES)}.")
    secret, granted = new_secret(), [scope for scope in SCOPES if scope in scopes]
    new = {"name": name, "scopes": granted, "secret_digest": digest(secret)}
    try:
        client = connection.execute(sa.insert(clients).returning(*_SHOWN), new).one()
    except IntegrityError:
        detail = "There is already a client with this name. If its secret is lost, rotate it."
        raise Conflict("name_taken", detail) from None
    audit.record(connection, OPERATOR, "add_client", subject_id=client.id)
    return client, secret


def all_clients(connection: sa.Connection) -> Sequence[Row]:
    return connection.execute(sa.select(*_SHOWN).order_by(clients.c.created_at)).all()


def _change(connection: sa.Connection, name: str, action: str, **changes: object) -> Row:
    active = sa.update(clients).filter_by(name=name, revoked_at=None)
    if (client := connection.execute(active.values(changes).returning(*_SHOWN)).first()) is None:
        raise NotFound("active client")
    audit.record(connection, OPERATOR, action, subject_id=client.id)
    return client


def rotate(connection: sa.Connection, name: str) -> tuple[Row, str]:
    """A token is tied to the secret that got it, so this ends the client's tokens too."""
    secret = new_secret()
    return _change(connection, name, "rotate_client", secret_digest=digest(secret), rotated_at=now()), secret


def revoke(connection: sa.Connection, name: str) -> Row:
    """The row stays, to give the audit trail its name."""
    return _change(connection, name, "revoke_client", revoked_at=now())
