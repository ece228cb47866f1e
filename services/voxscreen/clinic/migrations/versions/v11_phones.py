"""Adds when a device was last seen and why it ended, when a message was read, and withdrawn consent."""

import sqlalchemy as sa
from alembic import op

revision = "11"
down_revision = "10"

MOMENT = sa.DateTime(timezone=True)
KINDS = (
    "decision",
    "changed_outcome",
    "failure",
    "repeated_retakes",
    "warning_sign",
    "escalation",
    "consent_withdrawn",
    "worsening",
    "changed_after_review",
    "review",
    "correction",
    "withdrawal",
)


def upgrade() -> None:
    op.execute(
        "ALTER TABLE devices ADD COLUMN ending VARCHAR(24) CONSTRAINT ck_devices_ending "
        "CHECK (ending IN ('revoked', 'disconnected', 'consent_withdrawn', 'moved'))"
    )
    op.execute("UPDATE devices SET ending = 'revoked' WHERE revoked_at IS NOT NULL")
    for name in ("movable_until", "last_seen_at"):
        op.add_column("devices", sa.Column(name, MOMENT))
    for name in ("delivered_at", "read_at"):
        op.add_column("messages", sa.Column(name, MOMENT))
    with op.batch_alter_table("events") as table:
        table.drop_constraint(op.f("ck_events_kind"), type_="check")
        table.create_check_constraint(op.f("ck_events_kind"), f"kind IN {KINDS}")
