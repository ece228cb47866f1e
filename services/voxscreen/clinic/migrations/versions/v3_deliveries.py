"""Keeps how mail and webhooks are going, several links for one reset, and one webhook for each address."""

import hashlib
from typing import Any

import httpx
import sqlalchemy as sa
from alembic import op

revision = "3"
down_revision = "2"

KEY = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")
MOMENT = sa.DateTime(timezone=True)


def _address_digest(url: str) -> str:
    """As this revision knows it."""
    target = httpx.URL(url)
    host, port = (
        target.raw_host.decode().lower().rstrip("."),
        target.port or {"https": 443}.get(target.scheme, 80),
    )
    return hashlib.sha256(f"{target.scheme}://{host}:{port}{target.raw_path.decode()}".encode()).hexdigest()


def _merge_webhooks() -> None:
    """The newest of each address takes the others' owed calls, and their secrets, to sign with them all."""
    for name in ("accepted_at", "paused_until", "gone_at"):
        op.add_column("webhooks", sa.Column(name, MOMENT))
    op.add_column("webhooks", sa.Column("address_digest", KEY))
    connection, kept = op.get_bind(), dict[str, dict[str, str]]()
    for row in connection.execute(
        sa.text("SELECT id, url, secret FROM webhooks ORDER BY created_at DESC")
    ).all():
        digest = _address_digest(row.url)
        if newest := kept.get(digest):
            newest["secret"] += f" {row.secret}"
            ids = {"newest": newest["id"], "older": row.id}
            connection.execute(
                sa.text("UPDATE deliveries SET webhook_id = :newest WHERE webhook_id = :older"), ids
            )
            connection.execute(sa.text("DELETE FROM webhooks WHERE id = :older"), ids)
        else:
            kept[digest] = {"id": row.id, "secret": row.secret, "digest": digest}
    for webhook in kept.values():
        connection.execute(
            sa.text("UPDATE webhooks SET secret = :secret, address_digest = :digest WHERE id = :id"), webhook
        )
    with op.batch_alter_table("webhooks") as table:
        table.alter_column("address_digest", nullable=False)
        table.create_unique_constraint(op.f("uq_webhooks_address_digest"), ["address_digest"])


def _track_deliveries() -> None:
    """`due_at` stays empty until a row's next attempt: a dismissed one has no job, and is not waiting."""
    kinds: dict[str, sa.types.TypeEngine[Any]] = {
        "priority": sa.Text(),
        "attempt": sa.Integer(),
        "waited_s": sa.Double(),
        "unconfirmed": sa.Integer(),
    }
    for name, kind in (*kinds.items(), ("due_at", MOMENT)):
        op.add_column("deliveries", sa.Column(name, kind))
    op.execute(
        "UPDATE deliveries SET attempt = 0, waited_s = 0, unconfirmed = 0, "
        "priority = coalesce((SELECT priority FROM events WHERE events.id = deliveries.event_id), 'routine')"
    )
    with op.batch_alter_table("deliveries") as table:
        for name in kinds:
            table.alter_column(name, nullable=False)
        table.drop_constraint(op.f("ck_deliveries_kind"), type_="check")
        table.create_check_constraint(
            op.f("ck_deliveries_kind"), "kind IN ('mail', 'digest', 'password_reset', 'webhook', 'test')"
        )


def _move_reset_links() -> None:
    op.create_table(
        "reset_links",
        sa.Column("digest", KEY, primary_key=True),
        sa.Column("user_id", KEY, sa.ForeignKey("users.id", ondelete="CASCADE"), nullable=False, index=True),
        sa.Column("expires_at", MOMENT, nullable=False),
    )
    op.execute(
        "INSERT INTO reset_links (digest, user_id, expires_at) "
        "SELECT reset_digest, id, reset_expires_at FROM users WHERE reset_digest IS NOT NULL"
    )
    with op.batch_alter_table("users") as table:
        table.drop_constraint(op.f("uq_users_reset_digest"), type_="unique")
        table.drop_column("reset_digest")
        table.drop_column("reset_expires_at")


def upgrade() -> None:
    _merge_webhooks()
    _track_deliveries()
    _move_reset_links()
    op.create_table(
        "mail_server",
        sa.Column("route", KEY, primary_key=True),
        sa.Column("alive_until", MOMENT, nullable=False),
        sa.Column("accepted_at", MOMENT),
        sa.Column("last_error", sa.Text),
    )
    with op.batch_alter_table("worklist") as table:
        table.add_column(sa.Column("catch_up", sa.String(24)))
        table.create_check_constraint(
            op.f("ck_worklist_catch_up"), "catch_up IN ('joined', 'colleague_left')"
        )
    marked = sa.text("catch_up IS NOT NULL")
    op.create_index(
        "ix_worklist_catch_up", "worklist", ["assessment_id"], sqlite_where=marked, postgresql_where=marked
    )
