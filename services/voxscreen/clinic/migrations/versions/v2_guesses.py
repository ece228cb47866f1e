"""Counts guesses in the database, and says whose an object on its way in is."""

import sqlalchemy as sa
from alembic import op

revision = "2"
down_revision = "1"

KEY = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")


def upgrade() -> None:
    op.create_table(
        "guesses",
        sa.Column("id", KEY, primary_key=True),
        sa.Column("counter", KEY, nullable=False, index=True),
        sa.Column("expires_at", sa.DateTime(timezone=True), nullable=False),
    )
    op.add_column("loose_objects", sa.Column("patient_id", KEY))
