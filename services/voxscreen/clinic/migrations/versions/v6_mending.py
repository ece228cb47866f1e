"""Adds patients' identifiers, clinicians' findings, and what it takes to mend a mistake."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "6"
down_revision = "5"

KEY = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")
MOMENT = sa.DateTime(timezone=True)


def _part_of(owner: str, **options: Any) -> sa.Column[str]:
    key = sa.ForeignKey(f"{owner}s.id", ondelete="CASCADE")
    return sa.Column(f"{owner}_id", KEY, key, nullable=False, **options)


def _one_of(name: str, *values: str) -> sa.Enum:
    return sa.Enum(*values, name=name, native_enum=False, create_constraint=True, length=24)


def _signed() -> list[sa.Column[Any]]:
    return [
        sa.Column("clinician_id", KEY, sa.ForeignKey("users.id"), nullable=False),
        sa.Column("created_at", MOMENT, nullable=False),
    ]


def upgrade() -> None:
    op.add_column("patients", sa.Column("version", sa.Integer, nullable=False, server_default="1"))
    op.add_column("assessments", sa.Column("withdrawn_at", MOMENT))
    # With the check as part of the column, SQLite adds it without copying the table.
    op.execute(
        "ALTER TABLE assessments ADD COLUMN confirmed VARCHAR(24) "
        "CONSTRAINT ck_assessments_confirmed CHECK (confirmed IN ('healthy', 'pathological'))"
    )
    withdrawn = sa.text("withdrawn_at IS NOT NULL")
    op.create_index(
        "ix_assessments_withdrawn",
        "assessments",
        ["patient_id", "withdrawn_at"],
        sqlite_where=withdrawn,
        postgresql_where=withdrawn,
    )
    op.create_index("ix_recordings_sha256_patient_id", "recordings", ["sha256", "patient_id"])
    op.create_table(
        "identifiers",
        sa.Column("folded", KEY, primary_key=True),
        _part_of("patient", index=True),
        sa.Column("system", sa.Text, nullable=False),
        sa.Column("value", sa.Text, nullable=False),
    )
    op.create_table(
        "former_ids",
        sa.Column("id", KEY, primary_key=True),
        _part_of("patient", index=True),
        sa.Column("created_at", MOMENT, nullable=False),
    )
    op.create_table(
        "findings",
        _part_of("assessment", primary_key=True),
        sa.Column("number", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("diagnoses", sa.JSON, nullable=False),
        sa.Column("laryngoscopy", sa.Text, nullable=False),
        sa.Column("confirmed", _one_of("confirmed", "healthy", "pathological")),
        sa.Column("grbas", sa.JSON),
        sa.Column("cape_v", sa.JSON),
        sa.Column("vhi_10", sa.Integer),
        sa.Column("note", sa.Text, nullable=False),
        sa.Column("after_score", sa.Boolean, nullable=False),
        *_signed(),
    )
    kinds = _one_of("kind", "withdrawn", "moved_away", "moved_here", "redated", "audio_erased")
    op.create_table(
        "corrections",
        sa.Column("id", KEY, primary_key=True),
        _part_of("assessment", index=True),
        sa.Column("kind", kinds, nullable=False),
        sa.Column("reason", sa.Text, nullable=False),
        sa.Column("moved_to", KEY),
        sa.Column("former_recorded_at", MOMENT),
        *_signed(),
    )
