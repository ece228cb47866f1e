"""Indexes the worklist for every filter and for a model's record, and sorts the names afresh."""

import sqlalchemy as sa
from alembic import op

from voxscreen.clinic.names import sort_name

revision = "8"
down_revision = "7"

KEY = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")
SERIAL = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
MOMENT = sa.DateTime(timezone=True)


def _partial(name: str, table: str, *columns: str, where: str) -> None:
    op.create_index(name, table, list(columns), sqlite_where=sa.text(where), postgresql_where=sa.text(where))


def _sort_names() -> None:
    """They are worked out from the names, so today's rule serves whichever release this runs in."""
    connection, last = op.get_bind(), ""
    batch = sa.text("SELECT id, name FROM patients WHERE id > :last ORDER BY id LIMIT 1000")
    resort = sa.text("UPDATE care_teams SET sort_name = :name WHERE patient_id = :id AND sort_name <> :name")
    while patients := connection.execute(batch, {"last": last}).all():
        connection.execute(resort, [{"id": key, "name": sort_name(name)} for key, name in patients])
        last = patients[-1].id


def upgrade() -> None:
    _sort_names()
    op.create_table(
        "activity", sa.Column("id", SERIAL, primary_key=True), sa.Column("user_id", KEY, nullable=False)
    )
    op.create_index("ix_activity_user_id_id", "activity", ["user_id", "id"])

    for name, kind in (("created_at", MOMENT), ("model_version", KEY), ("confirmed", KEY)):
        op.add_column("worklist", sa.Column(name, kind))
    op.execute(
        "UPDATE worklist SET (created_at, model_version, confirmed) = "
        "(SELECT created_at, model_version, confirmed FROM assessments WHERE id = assessment_id)"
    )
    both = ["user_id", "status", "outcome", "rank", "assessment_id"]
    _partial("ix_worklist_status_and_outcome", "worklist", *both, where="outcome IS NOT NULL")
    by_model = ["user_id", "model_version", "created_at"]
    _partial("ix_worklist_by_model", "worklist", *by_model, where="model_version IS NOT NULL")
    _partial("ix_worklist_confirmed", "worklist", *by_model, "confirmed", where="confirmed IS NOT NULL")
    _partial("ix_assessments_by_model", "assessments", *by_model[1:], where="model_version IS NOT NULL")
    op.add_column("models", sa.Column("seen_at", MOMENT))

    with op.batch_alter_table("events") as table:
        table.add_column(sa.Column("dealt_with", sa.Boolean, nullable=False, server_default=sa.false()))
        table.drop_constraint(op.f("ck_events_kind"), type_="check")
        table.create_check_constraint(
            op.f("ck_events_kind"),
            "kind IN ('decision', 'changed_outcome', 'failure', 'repeated_retakes', 'warning_sign', "
            "'escalation', 'worsening', 'changed_after_review')",
        )
    op.execute(
        "UPDATE events SET dealt_with = true WHERE EXISTS (SELECT 1 FROM reviews "
        "WHERE reviews.assessment_id = events.assessment_id AND reviews.created_at >= events.created_at)"
    )
    op.execute("UPDATE inbox SET read = true WHERE event_id IN (SELECT id FROM events WHERE dealt_with)")
