"""Makes an assessment a sitting of up to four recordings, and lets a clinician choose a patient's tasks."""

import sqlalchemy as sa
from alembic import op

revision = "5"
down_revision = "4"

KEY = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")


def _mark_minors() -> None:
    """Only where a decision is still to come. Any other is marked when a recording joins it."""
    pending = sa.text(
        "SELECT assessments.id, recorded_at, birth_date FROM assessments "
        "JOIN patients ON patients.id = patient_id WHERE status <> 'decided'"
    ).columns(recorded_at=sa.DateTime(timezone=True), birth_date=sa.Date)
    connection = op.get_bind()
    for key, recorded_at, born in connection.execute(pending).all():
        if (recorded_at.year - 18, recorded_at.month, recorded_at.day) < (born.year, born.month, born.day):
            connection.execute(sa.text("UPDATE assessments SET minor = true WHERE id = :id"), {"id": key})


def upgrade() -> None:
    op.add_column("patients", sa.Column("tasks", sa.JSON))
    op.add_column("assessments", sa.Column("sitting", KEY))
    op.add_column("assessments", sa.Column("channels", sa.JSON, nullable=False, server_default='["voice"]'))
    for name in ("minor", "speech_scored"):
        op.add_column("assessments", sa.Column(name, sa.Boolean, nullable=False, server_default=sa.false()))
    op.execute("""UPDATE assessments SET channels = '["voice", "egg"]' WHERE has_egg AND has_voice""")
    op.execute("""UPDATE assessments SET channels = '["egg"]' WHERE has_egg AND NOT has_voice""")
    _mark_minors()
    with op.batch_alter_table("assessments") as table:
        table.drop_column("has_voice")
        table.drop_column("has_egg")
        for name in ("channels", "minor", "speech_scored"):
            table.alter_column(name, server_default=None)
    named = sa.text("sitting IS NOT NULL")
    op.create_index(
        "ix_assessments_sitting",
        "assessments",
        ["patient_id", "sitting"],
        sqlite_where=named,
        postgresql_where=named,
    )
    with op.batch_alter_table("recordings") as table:
        table.drop_constraint(op.f("ck_recordings_channel"), type_="check")
        table.create_check_constraint(
            op.f("ck_recordings_channel"), "channel IN ('voice', 'speech', 'phonation', 'egg')"
        )
