"""Says when a recording's date is uncertain, and whose password an admin knows."""

import sqlalchemy as sa
from alembic import op

revision = "4"
down_revision = "3"


def upgrade() -> None:
    for table, name in (
        ("assessments", "date_uncertain"),
        ("uploads", "date_uncertain"),
        ("users", "must_change_password"),
    ):
        op.add_column(table, sa.Column(name, sa.Boolean, nullable=False, server_default=sa.false()))
    op.add_column("uploads", sa.Column("claimed_at", sa.DateTime(timezone=True)))
    # The audit trail tells who still has the password that an admin gave them.
    op.execute(
        "UPDATE users SET must_change_password = true WHERE id IN ("
        "SELECT subject_id FROM audit WHERE action = 'create_user' AND actor_kind = 'admin' "
        "EXCEPT SELECT actor_id FROM audit WHERE action IN ('change_password', 'complete_password_reset') "
        "EXCEPT SELECT subject_id FROM audit WHERE action = 'set_password')"
    )
