"""Adds when a recording's features are to be dropped, and the patient to the worklist's main index."""

import sqlalchemy as sa
from alembic import op

revision = "13"
down_revision = "12"


def upgrade() -> None:
    op.add_column("recordings", sa.Column("features_expire_at", sa.DateTime(timezone=True)))
    expiring = sa.text("features_expire_at IS NOT NULL")
    op.create_index(
        "ix_recordings_expiring",
        "recordings",
        ["features_expire_at"],
        sqlite_where=expiring,
        postgresql_where=expiring,
    )
    op.drop_index("ix_worklist_user_id_rank_assessment_id", "worklist")
    columns = ["user_id", "rank", "assessment_id", "patient_id"]
    op.create_index("ix_worklist_user_id_rank_assessment_id_patient_id", "worklist", columns)
