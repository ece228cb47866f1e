"""Adds patients' schedules, and their phones' subscriptions to Web Push."""

import sqlalchemy as sa
from alembic import op

revision = "12"
down_revision = "11"

KEY = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")
MOMENT = sa.DateTime(timezone=True)


def _add_schedules() -> None:
    op.create_table(
        "schedules",
        sa.Column("patient_id", KEY, sa.ForeignKey("patients.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("every_days", sa.Integer, nullable=False),
        sa.Column("first_due_on", sa.Date, nullable=False),
        sa.Column("ends_on", sa.Date),
        sa.Column("time_zone", sa.Text, nullable=False),
        sa.Column("counts_from", MOMENT, nullable=False),
        sa.Column("due_on", sa.Date),
        sa.Column("overdue_at", MOMENT),
        sa.Column("remind_at", MOMENT),
    )
    op.create_index("ix_schedules_remind_at", "schedules", ["remind_at"])
    op.create_table(
        "awaited",
        sa.Column("patient_id", KEY, primary_key=True),
        sa.Column("user_id", KEY, primary_key=True),
        sa.Column("overdue_at", MOMENT),
        sa.ForeignKeyConstraint(
            ["patient_id", "user_id"], ["care_teams.patient_id", "care_teams.user_id"], ondelete="CASCADE"
        ),
    )
    op.create_index(
        "ix_awaited_user_id_overdue_at_patient_id", "awaited", ["user_id", "overdue_at", "patient_id"]
    )


def _add_push() -> None:
    op.create_table(
        "push_keys",
        sa.Column("id", KEY, primary_key=True),
        sa.Column("private_key", sa.Text, nullable=False),
        sa.Column("public_key", sa.Text, nullable=False),
    )
    op.create_table(
        "subscriptions",
        sa.Column("id", KEY, primary_key=True),
        sa.Column(
            "device_id", KEY, sa.ForeignKey("devices.id", ondelete="CASCADE"), nullable=False, unique=True
        ),
        sa.Column("address_digest", KEY, nullable=False, unique=True),
        sa.Column("secret", sa.Text, nullable=False),
        sa.Column("service", sa.Text, nullable=False),
        sa.Column("language", sa.Text, nullable=False),
        sa.Column("time_zone", sa.Text),
        sa.Column("created_at", MOMENT, nullable=False),
    )
    with op.batch_alter_table("deliveries") as table:
        for owner in ("subscription", "review"):
            column = f"{owner}_id"
            table.add_column(sa.Column(column, KEY))
            table.create_foreign_key(
                op.f(f"fk_deliveries_{column}"), f"{owner}s", [column], ["id"], ondelete="CASCADE"
            )
            table.create_index(f"ix_deliveries_{column}", [column])
        table.drop_constraint(op.f("ck_deliveries_kind"), type_="check")
        table.create_check_constraint(
            op.f("ck_deliveries_kind"),
            "kind IN ('mail', 'digest', 'password_reset', 'webhook', 'test', 'reply_push', 'due_push')",
        )


def upgrade() -> None:
    _add_schedules()
    _add_push()
