"""Adds what made each upload, milestones, and a worsening as an event and a reason for priority."""

import sqlalchemy as sa
from alembic import op

revision = "7"
down_revision = "6"

KEY = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")


def _one_of(name: str, *values: str, nullable: bool = False) -> sa.Column[str]:
    kind = sa.Enum(*values, name=name, native_enum=False, create_constraint=True, length=24)
    return sa.Column(name, kind, nullable=nullable)


def upgrade() -> None:
    op.add_column("uploads", sa.Column("in_clinic", sa.Boolean, nullable=False, server_default=sa.false()))
    op.execute("UPDATE uploads SET in_clinic = true WHERE sender_id IN (SELECT id FROM users)")
    op.add_column("uploads", sa.Column("recorder", sa.JSON))
    op.add_column("uploads", sa.Column("setup", sa.JSON))
    op.execute(
        "ALTER TABLE assessments ADD COLUMN worsening VARCHAR(24) "
        "CONSTRAINT ck_assessments_worsening CHECK (worsening IN ('measured', 'possible'))"
    )
    with op.batch_alter_table("events") as table:
        table.drop_constraint(op.f("ck_events_kind"), type_="check")
        table.create_check_constraint(
            op.f("ck_events_kind"),
            "kind IN ('decision', 'changed_outcome', 'failure', 'repeated_retakes', 'warning_sign', "
            "'escalation', 'worsening')",
        )
    patient = sa.ForeignKey("patients.id", ondelete="CASCADE")
    op.create_table(
        "milestones",
        sa.Column("id", KEY, primary_key=True),
        sa.Column("patient_id", KEY, patient, nullable=False, index=True),
        sa.Column("day", sa.Date, nullable=False),
        _one_of("kind", "surgery", "injection", "therapy_start", "therapy_end", "other"),
        sa.Column("note", sa.Text, nullable=False),
        _one_of("baseline", "before", "after", nullable=True),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
    )
