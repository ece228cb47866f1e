"""The secrets that must be read back to be used. The database holds them encrypted, and never their key.

A backup holds them bare, inside its own encryption, so that it restores where the key is not.
"""

import logging
from collections.abc import Iterable
from typing import Any

import sqlalchemy as sa

from voxscreen.clinic.tables import push_keys, subscriptions, users, webhooks
from voxscreen.errors import VoxscreenError
from voxscreen.runtime.context import Context
from voxscreen.runtime.keys import LostKey, is_freshly_sealed, seal, unseal
from voxscreen.runtime.settings import Settings

SEALED = {
    users: ("totp_secret", "totp_offered"),
    webhooks: ("secret",),
    subscriptions: ("secret",),
    push_keys: ("private_key",),
}
Rows = Iterable[dict[str, Any]]
log = logging.getLogger(__name__)


def _secrets(table: sa.Table, rows: Rows) -> list[tuple[dict[str, Any], str]]:
    return [(row, column) for row in rows for column in SEALED.get(table, ()) if row[column] is not None]


def unseal_rows(settings: Settings, table: sa.Table, rows: Rows) -> set[str]:
    """In place. Returns the names of those that no key opens, which stay as they are."""
    unopened = set()
    for row, column in _secrets(table, rows):
        try:
            row[column] = unseal(settings, row[column])
        except VoxscreenError:
            unopened.add(f"{table.name}.{column} of {row['id']}")
    return unopened


def seal_rows(settings: Settings, table: sa.Table, rows: Rows) -> bool:
    """In place, with the newest key, whether they were bare or under an older one. False if none changed."""
    changed = False
    for row, column in _secrets(table, rows):
        try:
            if not is_freshly_sealed(settings, row[column]):
                row[column], changed = seal(settings, unseal(settings, row[column])), True
        except LostKey as error:
            log.error("%s.%s of %s: %s", table.name, column, row["id"], error)
    return changed


def seal_stored_secrets(context: Context) -> None:
    changed = False
    with context.database.write() as connection:
        for table, columns in SEALED.items():
            held = sa.select(*table.c["id", *columns]).order_by(table.c.id).with_for_update(key_share=True)
            for row in [row._asdict() for row in connection.execute(held)]:
                if seal_rows(context.settings, table, [row]):
                    connection.execute(sa.update(table).filter_by(id=row.pop("id")), row)
                    changed = True
    if changed:
        context.database.flush_log()
