"""Adds sign-on, recovery codes, deputies and proposed addresses, and indexes the audit trail by time."""

import sqlalchemy as sa
from alembic import op

revision = "10"
down_revision = "9"

KEY = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")


def _index(table: str, *columns: str, unique: bool = False) -> None:
    op.create_index(op.f(f"ix_{table}_{'_'.join(columns)}"), table, list(columns), unique=unique)


def upgrade() -> None:
    for name in ("proposed_email", "deputy_id", "sign_on_issuer", "sign_on_subject"):
        op.add_column("users", sa.Column(name, KEY))
    _index("users", "sign_on_issuer", "sign_on_subject", unique=True)
    for table, name in (
        ("reset_links", "shown_to_admin"),
        ("logins", "signed_on"),
        ("logins", "provider_checked_factor"),
    ):
        op.add_column(table, sa.Column(name, sa.Boolean, nullable=False, server_default=sa.false()))
    op.create_table(
        "recovery_codes",
        sa.Column("user_id", KEY, nullable=False),
        sa.Column("digest", KEY, nullable=False),
        sa.ForeignKeyConstraint(
            ["user_id"], ["users.id"], name=op.f("fk_recovery_codes_user_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("user_id", "digest", name=op.f("pk_recovery_codes")),
    )
    _index("audit", "action", "created_at", "id")
    for first in ("patient_id", "actor_id"):
        op.drop_index(op.f(f"ix_audit_{first}_id"), "audit")
        _index("audit", first, "action", "created_at", "id")
