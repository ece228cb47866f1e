"""Adds service clients, the list of changes, and each webhook's choice of events."""

from datetime import UTC, datetime

import sqlalchemy as sa
from alembic import op

revision = "9"
down_revision = "8"

KEY = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")
SERIAL = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
MOMENT = sa.DateTime(timezone=True)
# A receiver that was written for release 0.1.0 may fail on any other.
RELEASED = ["decision", "changed_outcome", "warning_sign", "repeated_retakes", "failure", "escalation"]


def _partial(name: str, table: str, column: str, where: str, unique: bool = False) -> None:
    condition = sa.text(where)
    op.create_index(name, table, [column], unique=unique, sqlite_where=condition, postgresql_where=condition)


def _about(name: str, table: str) -> sa.Column[str]:
    return sa.Column(name, KEY, sa.ForeignKey(f"{table}.id", ondelete="SET NULL"))


def _list_what_exists() -> None:
    """Each patient and assessment once, so that a client which starts from the beginning gets them all."""
    op.execute(
        "INSERT INTO changes (kind, patient_id, created_at) "
        "SELECT 'patient.enrolment', id, created_at FROM patients ORDER BY created_at"
    )
    op.execute(
        "INSERT INTO changes (kind, assessment_id, created_at) "
        "SELECT CASE WHEN reviewed THEN 'assessment.review' ELSE 'assessment.update' END, id, coalesce("
        "(SELECT max(created_at) FROM reviews WHERE assessment_id = assessments.id AND reviewed), "
        "(SELECT max(created_at) FROM revisions WHERE assessment_id = assessments.id), created_at"
        ") AS changed_at FROM assessments ORDER BY changed_at"
    )
    op.execute("UPDATE changes SET number = id")
    last = sa.text("UPDATE changes SET numbered_at = :now WHERE id = (SELECT max(id) FROM changes)")
    op.execute(last.bindparams(sa.bindparam("now", datetime.now(UTC), type_=MOMENT)))


def upgrade() -> None:
    op.create_table(
        "clients",
        sa.Column("id", KEY, primary_key=True),
        sa.Column("name", KEY, nullable=False),
        sa.Column("scopes", sa.JSON, nullable=False),
        sa.Column("secret_digest", KEY, nullable=False),
        sa.Column("rotated_at", MOMENT),
        sa.Column("revoked_at", MOMENT),
        sa.Column("created_at", MOMENT, nullable=False),
    )
    _partial("uq_clients_name", "clients", "name", "revoked_at IS NULL", unique=True)

    op.create_table(
        "changes",
        sa.Column("id", SERIAL, primary_key=True),
        sa.Column("kind", sa.Text, nullable=False),
        _about("assessment_id", "assessments"),
        _about("patient_id", "patients"),
        _about("former_id", "former_ids"),
        sa.Column("audit_id", sa.BigInteger),
        sa.Column("number", sa.BigInteger),
        sa.Column("numbered_at", MOMENT),
        sa.Column("created_at", MOMENT, nullable=False),
    )
    _list_what_exists()
    _partial("ix_changes_unnumbered", "changes", "id", "number IS NULL")
    for column in ("number", "numbered_at", "assessment_id", "patient_id", "former_id"):
        _partial(f"ix_changes_{column}", "changes", column, f"{column} IS NOT NULL", column == "number")

    op.add_column("webhooks", sa.Column("events", sa.JSON))
    webhooks = sa.table("webhooks", sa.column("events", sa.JSON))
    op.execute(webhooks.update().values(events=[f"assessment.{kind}" for kind in RELEASED]))
    with op.batch_alter_table("webhooks") as table:
        table.alter_column("events", nullable=False)
    with op.batch_alter_table("events") as table:
        table.drop_constraint(op.f("ck_events_kind"), type_="check")
        table.create_check_constraint(
            op.f("ck_events_kind"),
            "kind IN ('decision', 'changed_outcome', 'failure', 'repeated_retakes', 'warning_sign', "
            "'escalation', 'worsening', 'changed_after_review', 'review', 'correction', 'withdrawal')",
        )
