"""The first tables."""

import sqlalchemy as sa
from alembic import op

revision = "1"
down_revision = None

KEY = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")
MOMENT = sa.DateTime(timezone=True)
SERIAL = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def _forbid_rewriting() -> None:
    """The audit trail only grows. Revisions and reviews never change, and go only with their patient."""
    forbidden = [("audit", "UPDATE"), ("audit", "DELETE"), ("revisions", "UPDATE"), ("reviews", "UPDATE")]
    if op.get_bind().dialect.name == "sqlite":
        refuse = "BEGIN SELECT RAISE(ABORT, 'this table is append-only'); END"
    else:
        op.execute(
            "CREATE FUNCTION refuse_rewriting() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN "
            "RAISE integrity_constraint_violation USING MESSAGE = 'this table is append-only'; END $$"
        )
        refuse = "EXECUTE FUNCTION refuse_rewriting()"
        forbidden.append(("audit", "TRUNCATE"))
    for table, change in forbidden:
        op.execute(f"CREATE TRIGGER no_{change.lower()}_{table} BEFORE {change} ON {table} {refuse}")


def upgrade() -> None:
    op.create_table(
        "audit",
        sa.Column("id", SERIAL, nullable=False),
        sa.Column("actor_id", KEY, nullable=False),
        sa.Column("actor_kind", sa.Text(), nullable=False),
        sa.Column("action", sa.Text(), nullable=False),
        sa.Column("patient_id", KEY, nullable=True),
        sa.Column("subject_id", KEY, nullable=True),
        sa.Column("request_id", sa.Text(), nullable=False),
        sa.Column("created_at", MOMENT, nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_audit")),
    )
    op.create_index(op.f("ix_audit_actor_id_id"), "audit", ["actor_id", "id"], unique=False)
    op.create_index(op.f("ix_audit_patient_id_id"), "audit", ["patient_id", "id"], unique=False)
    op.create_table(
        "failed_jobs",
        sa.Column("id", KEY, nullable=False),
        sa.Column("job", sa.Text(), nullable=False),
        sa.Column("key", KEY, nullable=False),
        sa.Column("cause", sa.Text(), nullable=False),
        sa.Column("created_at", MOMENT, nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_failed_jobs")),
    )
    op.create_table(
        "loose_objects",
        sa.Column("object_key", KEY, nullable=False),
        sa.Column("doomed", sa.Boolean(), nullable=False),
        sa.Column("created_at", MOMENT, nullable=False),
        sa.PrimaryKeyConstraint("object_key", name=op.f("pk_loose_objects")),
    )
    op.create_table(
        "models",
        sa.Column("version", KEY, nullable=False),
        sa.Column("facts", sa.JSON(), nullable=False),
        sa.Column("created_at", MOMENT, nullable=False),
        sa.PrimaryKeyConstraint("version", name=op.f("pk_models")),
    )
    op.create_table(
        "patients",
        sa.Column("id", KEY, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("birth_date", sa.Date(), nullable=False),
        sa.Column(
            "sex",
            sa.Enum(
                "female",
                "male",
                "other",
                "unknown",
                name="sex",
                native_enum=False,
                create_constraint=True,
                length=24,
            ),
            nullable=False,
        ),
        sa.Column("created_at", MOMENT, nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_patients")),
    )
    op.create_table(
        "users",
        sa.Column("id", KEY, nullable=False),
        sa.Column("email", KEY, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column(
            "role",
            sa.Enum("admin", "clinician", name="role", native_enum=False, create_constraint=True, length=24),
            nullable=False,
        ),
        sa.Column("password_hash", sa.Text(), nullable=False),
        sa.Column("active", sa.Boolean(), nullable=False),
        sa.Column("totp_secret", sa.Text(), nullable=True),
        sa.Column("totp_offered", sa.Text(), nullable=True),
        sa.Column("totp_last_step", sa.BigInteger(), nullable=False),
        sa.Column(
            "healthy_results",
            sa.Enum(
                "at_once",
                "daily_digest",
                name="healthy_results",
                native_enum=False,
                create_constraint=True,
                length=24,
            ),
            nullable=False,
        ),
        sa.Column("reset_digest", KEY, nullable=True),
        sa.Column("reset_expires_at", MOMENT, nullable=True),
        sa.Column("created_at", MOMENT, nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_users")),
        sa.UniqueConstraint("email", name=op.f("uq_users_email")),
        sa.UniqueConstraint("reset_digest", name=op.f("uq_users_reset_digest")),
    )
    op.create_table(
        "webhooks",
        sa.Column("id", KEY, nullable=False),
        sa.Column("url", sa.Text(), nullable=False),
        sa.Column("secret", sa.Text(), nullable=False),
        sa.Column("created_at", MOMENT, nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_webhooks")),
    )
    op.create_table(
        "workers",
        sa.Column("id", KEY, nullable=False),
        sa.Column("seen_at", MOMENT, nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_workers")),
    )
    op.create_table(
        "assessments",
        sa.Column("id", KEY, nullable=False),
        sa.Column("patient_id", KEY, nullable=False),
        sa.Column("recorded_at", MOMENT, nullable=False),
        sa.Column(
            "status",
            sa.Enum(
                "pending",
                "decided",
                "failed",
                name="status",
                native_enum=False,
                create_constraint=True,
                length=24,
            ),
            nullable=False,
        ),
        sa.Column("revision", sa.Integer(), nullable=False),
        sa.Column("has_voice", sa.Boolean(), nullable=False),
        sa.Column("has_egg", sa.Boolean(), nullable=False),
        sa.Column("voice_scored", sa.Boolean(), nullable=False),
        sa.Column(
            "outcome",
            sa.Enum(
                "healthy",
                "borderline",
                "pathological",
                "retake",
                name="outcome",
                native_enum=False,
                create_constraint=True,
                length=24,
            ),
            nullable=True,
        ),
        sa.Column("probability", sa.Double(), nullable=True),
        sa.Column("cpps_db", sa.Double(), nullable=True),
        sa.Column("f0_hz", sa.Double(), nullable=True),
        sa.Column("model_version", sa.Text(), nullable=True),
        sa.Column(
            "priority",
            sa.Enum(
                "routine",
                "raised",
                "urgent",
                name="priority",
                native_enum=False,
                create_constraint=True,
                length=24,
            ),
            nullable=False,
        ),
        sa.Column("repeated_retakes", sa.Boolean(), nullable=False),
        sa.Column("has_failure", sa.Boolean(), nullable=False),
        sa.Column(
            "verdict",
            sa.Enum(
                "healthy",
                "pathological",
                "retake",
                name="verdict",
                native_enum=False,
                create_constraint=True,
                length=24,
            ),
            nullable=True,
        ),
        sa.Column("reviewed", sa.Boolean(), nullable=False),
        sa.Column("rank", sa.BigInteger(), nullable=False),
        sa.Column("escalate_at", MOMENT, nullable=True),
        sa.Column("escalated", sa.Boolean(), nullable=False),
        sa.Column("created_at", MOMENT, nullable=False),
        sa.ForeignKeyConstraint(
            ["patient_id"], ["patients.id"], name=op.f("fk_assessments_patient_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_assessments")),
    )
    op.create_index(
        "ix_assessments_due",
        "assessments",
        ["escalate_at"],
        unique=False,
        sqlite_where=sa.text("escalate_at IS NOT NULL"),
        postgresql_where=sa.text("escalate_at IS NOT NULL"),
    )
    op.create_index(
        op.f("ix_assessments_patient_id_recorded_at"),
        "assessments",
        ["patient_id", "recorded_at"],
        unique=False,
    )
    op.create_table(
        "care_teams",
        sa.Column("patient_id", KEY, nullable=False),
        sa.Column("user_id", KEY, nullable=False),
        sa.Column("sort_name", KEY, nullable=False),
        sa.ForeignKeyConstraint(
            ["patient_id"], ["patients.id"], name=op.f("fk_care_teams_patient_id"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["user_id"], ["users.id"], name=op.f("fk_care_teams_user_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("patient_id", "user_id", name=op.f("pk_care_teams")),
    )
    op.create_index(
        op.f("ix_care_teams_user_id_sort_name_patient_id"),
        "care_teams",
        ["user_id", "sort_name", "patient_id"],
        unique=False,
    )
    op.create_table(
        "devices",
        sa.Column("id", KEY, nullable=False),
        sa.Column("patient_id", KEY, nullable=False),
        sa.Column(
            "kind",
            sa.Enum("phone", "egg", name="kind", native_enum=False, create_constraint=True, length=24),
            nullable=False,
        ),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("pairing_digest", KEY, nullable=True),
        sa.Column("pairing_expires_at", MOMENT, nullable=False),
        sa.Column("secret_digest", KEY, nullable=True),
        sa.Column("consented_at", MOMENT, nullable=True),
        sa.Column("revoked_at", MOMENT, nullable=True),
        sa.Column("created_at", MOMENT, nullable=False),
        sa.CheckConstraint(
            "secret_digest IS NULL OR consented_at IS NOT NULL", name=op.f("ck_devices_paired_with_consent")
        ),
        sa.ForeignKeyConstraint(
            ["patient_id"], ["patients.id"], name=op.f("fk_devices_patient_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_devices")),
        sa.UniqueConstraint("pairing_digest", name=op.f("uq_devices_pairing_digest")),
    )
    op.create_index(op.f("ix_devices_patient_id"), "devices", ["patient_id"], unique=False)
    op.create_table(
        "logins",
        sa.Column("id", KEY, nullable=False),
        sa.Column("user_id", KEY, nullable=False),
        sa.Column("expires_at", MOMENT, nullable=False),
        sa.ForeignKeyConstraint(
            ["user_id"], ["users.id"], name=op.f("fk_logins_user_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_logins")),
    )
    op.create_index(op.f("ix_logins_user_id"), "logins", ["user_id"], unique=False)
    op.create_table(
        "name_words",
        sa.Column("patient_id", KEY, nullable=False),
        sa.Column("word", KEY, nullable=False),
        sa.ForeignKeyConstraint(
            ["patient_id"], ["patients.id"], name=op.f("fk_name_words_patient_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("patient_id", "word", name=op.f("pk_name_words")),
    )
    op.create_index(op.f("ix_name_words_word_patient_id"), "name_words", ["word", "patient_id"], unique=False)
    op.create_table(
        "events",
        sa.Column("id", KEY, nullable=False),
        sa.Column("assessment_id", KEY, nullable=False),
        sa.Column("patient_id", KEY, nullable=False),
        sa.Column(
            "kind",
            sa.Enum(
                "decision",
                "changed_outcome",
                "failure",
                "repeated_retakes",
                "warning_sign",
                "escalation",
                name="kind",
                native_enum=False,
                create_constraint=True,
                length=24,
            ),
            nullable=False,
        ),
        sa.Column("revision", sa.Integer(), nullable=False),
        sa.Column("outcome", sa.Text(), nullable=True),
        sa.Column("probability", sa.Double(), nullable=True),
        sa.Column("priority", sa.Text(), nullable=False),
        sa.Column("announced", sa.Boolean(), nullable=False),
        sa.Column("created_at", MOMENT, nullable=False),
        sa.ForeignKeyConstraint(
            ["assessment_id"], ["assessments.id"], name=op.f("fk_events_assessment_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_events")),
    )
    op.create_index(op.f("ix_events_assessment_id"), "events", ["assessment_id"], unique=False)
    op.create_table(
        "refresh_tokens",
        sa.Column("digest", KEY, nullable=False),
        sa.Column("login_id", KEY, nullable=False),
        sa.Column("used", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(
            ["login_id"], ["logins.id"], name=op.f("fk_refresh_tokens_login_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("digest", name=op.f("pk_refresh_tokens")),
    )
    op.create_index(op.f("ix_refresh_tokens_login_id"), "refresh_tokens", ["login_id"], unique=False)
    op.create_table(
        "reviews",
        sa.Column("id", KEY, nullable=False),
        sa.Column("assessment_id", KEY, nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("revision", sa.Integer(), nullable=False),
        sa.Column("clinician_id", KEY, nullable=False),
        sa.Column(
            "verdict",
            sa.Enum(
                "healthy",
                "pathological",
                "retake",
                name="verdict",
                native_enum=False,
                create_constraint=True,
                length=24,
            ),
            nullable=False,
        ),
        sa.Column("message", sa.Text(), nullable=False),
        sa.Column("therapy", sa.Text(), nullable=False),
        sa.Column("created_at", MOMENT, nullable=False),
        sa.ForeignKeyConstraint(
            ["assessment_id"], ["assessments.id"], name=op.f("fk_reviews_assessment_id"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(["clinician_id"], ["users.id"], name=op.f("fk_reviews_clinician_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_reviews")),
        sa.UniqueConstraint("assessment_id", "number", name=op.f("uq_reviews_assessment_id_number")),
    )
    op.create_table(
        "uploads",
        sa.Column("id", KEY, nullable=False),
        sa.Column("assessment_id", KEY, nullable=False),
        sa.Column("patient_id", KEY, nullable=False),
        sa.Column("sender_id", KEY, nullable=False),
        sa.Column("idempotency_key", KEY, nullable=True),
        sa.Column("fingerprint", sa.Text(), nullable=False),
        sa.Column("recorded_at", MOMENT, nullable=False),
        sa.Column("answers", sa.JSON(), nullable=True),
        sa.Column("created_at", MOMENT, nullable=False),
        sa.ForeignKeyConstraint(
            ["assessment_id"], ["assessments.id"], name=op.f("fk_uploads_assessment_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_uploads")),
        sa.UniqueConstraint(
            "patient_id",
            "sender_id",
            "idempotency_key",
            name=op.f("uq_uploads_patient_id_sender_id_idempotency_key"),
        ),
    )
    op.create_index(op.f("ix_uploads_assessment_id"), "uploads", ["assessment_id"], unique=False)
    op.create_table(
        "worklist",
        sa.Column("assessment_id", KEY, nullable=False),
        sa.Column("user_id", KEY, nullable=False),
        sa.Column("patient_id", KEY, nullable=False),
        sa.Column("rank", sa.BigInteger(), nullable=False),
        sa.Column("status", KEY, nullable=False),
        sa.Column("outcome", KEY, nullable=True),
        sa.ForeignKeyConstraint(
            ["assessment_id"], ["assessments.id"], name=op.f("fk_worklist_assessment_id"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["patient_id", "user_id"],
            ["care_teams.patient_id", "care_teams.user_id"],
            name=op.f("fk_worklist_patient_id"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("assessment_id", "user_id", name=op.f("pk_worklist")),
    )
    op.create_index(
        op.f("ix_worklist_patient_id_user_id_rank_assessment_id"),
        "worklist",
        ["patient_id", "user_id", "rank", "assessment_id"],
        unique=False,
    )
    op.create_index(
        op.f("ix_worklist_user_id_outcome_rank_assessment_id"),
        "worklist",
        ["user_id", "outcome", "rank", "assessment_id"],
        unique=False,
    )
    op.create_index(
        op.f("ix_worklist_user_id_rank_assessment_id"),
        "worklist",
        ["user_id", "rank", "assessment_id"],
        unique=False,
    )
    op.create_index(
        op.f("ix_worklist_user_id_status_rank_assessment_id"),
        "worklist",
        ["user_id", "status", "rank", "assessment_id"],
        unique=False,
    )
    op.create_table(
        "deliveries",
        sa.Column("id", KEY, nullable=False),
        sa.Column(
            "kind",
            sa.Enum(
                "mail",
                "digest",
                "password_reset",
                "webhook",
                name="kind",
                native_enum=False,
                create_constraint=True,
                length=24,
            ),
            nullable=False,
        ),
        sa.Column("event_id", KEY, nullable=True),
        sa.Column("user_id", KEY, nullable=True),
        sa.Column("webhook_id", KEY, nullable=True),
        sa.Column("last_error", sa.Text(), nullable=True),
        sa.Column("created_at", MOMENT, nullable=False),
        sa.ForeignKeyConstraint(
            ["event_id"], ["events.id"], name=op.f("fk_deliveries_event_id"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["user_id"], ["users.id"], name=op.f("fk_deliveries_user_id"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["webhook_id"], ["webhooks.id"], name=op.f("fk_deliveries_webhook_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_deliveries")),
    )
    op.create_index(op.f("ix_deliveries_event_id"), "deliveries", ["event_id"], unique=False)
    op.create_table(
        "inbox",
        sa.Column("id", SERIAL, nullable=False),
        sa.Column("event_id", KEY, nullable=False),
        sa.Column("user_id", KEY, nullable=False),
        sa.Column("read", sa.Boolean(), nullable=False),
        sa.Column("held_since", MOMENT, nullable=True),
        sa.Column("digest_id", KEY, nullable=True),
        sa.ForeignKeyConstraint(
            ["event_id"], ["events.id"], name=op.f("fk_inbox_event_id"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(["user_id"], ["users.id"], name=op.f("fk_inbox_user_id"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_inbox")),
        sa.UniqueConstraint("event_id", "user_id", name=op.f("uq_inbox_event_id_user_id")),
    )
    op.create_index(
        "ix_inbox_digest",
        "inbox",
        ["digest_id"],
        unique=False,
        sqlite_where=sa.text("digest_id IS NOT NULL"),
        postgresql_where=sa.text("digest_id IS NOT NULL"),
    )
    op.create_index(
        "ix_inbox_held",
        "inbox",
        ["held_since"],
        unique=False,
        sqlite_where=sa.text("held_since IS NOT NULL"),
        postgresql_where=sa.text("held_since IS NOT NULL"),
    )
    op.create_index(op.f("ix_inbox_user_id_id"), "inbox", ["user_id", "id"], unique=False)
    op.create_index(op.f("ix_inbox_user_id_read_id"), "inbox", ["user_id", "read", "id"], unique=False)
    op.create_table(
        "messages",
        sa.Column("review_id", KEY, nullable=False),
        sa.Column("patient_id", KEY, nullable=False),
        sa.Column("created_at", MOMENT, nullable=False),
        sa.ForeignKeyConstraint(
            ["patient_id"], ["patients.id"], name=op.f("fk_messages_patient_id"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["review_id"], ["reviews.id"], name=op.f("fk_messages_review_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("review_id", name=op.f("pk_messages")),
    )
    op.create_index(op.f("ix_messages_patient_id"), "messages", ["patient_id"], unique=False)
    op.create_table(
        "recordings",
        sa.Column("id", KEY, nullable=False),
        sa.Column("upload_id", KEY, nullable=False),
        sa.Column("assessment_id", KEY, nullable=False),
        sa.Column("patient_id", KEY, nullable=False),
        sa.Column(
            "channel",
            sa.Enum("voice", "egg", name="channel", native_enum=False, create_constraint=True, length=24),
            nullable=False,
        ),
        sa.Column(
            "state",
            sa.Enum(
                "pending",
                "scored",
                "retake",
                "failed",
                name="state",
                native_enum=False,
                create_constraint=True,
                length=24,
            ),
            nullable=False,
        ),
        sa.Column("object_key", KEY, nullable=True),
        sa.Column("sha256", sa.Text(), nullable=False),
        sa.Column("size_bytes", sa.Integer(), nullable=False),
        sa.Column("media_type", sa.Text(), nullable=False),
        sa.Column("extension", sa.Text(), nullable=False),
        sa.Column("duration_s", sa.Double(), nullable=False),
        sa.Column("features", sa.LargeBinary(), nullable=True),
        sa.Column("result", sa.JSON(), nullable=True),
        sa.Column("created_at", MOMENT, nullable=False),
        sa.ForeignKeyConstraint(
            ["assessment_id"],
            ["assessments.id"],
            name=op.f("fk_recordings_assessment_id"),
            ondelete="CASCADE",
        ),
        sa.ForeignKeyConstraint(
            ["upload_id"], ["uploads.id"], name=op.f("fk_recordings_upload_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_recordings")),
    )
    op.create_index(op.f("ix_recordings_assessment_id"), "recordings", ["assessment_id"], unique=False)
    op.create_index(
        op.f("ix_recordings_patient_id_channel_created_at"),
        "recordings",
        ["patient_id", "channel", "created_at"],
        unique=False,
    )
    op.create_index(op.f("ix_recordings_upload_id"), "recordings", ["upload_id"], unique=False)
    op.create_index(
        "ix_recordings_with_audio",
        "recordings",
        ["created_at"],
        unique=False,
        sqlite_where=sa.text("object_key IS NOT NULL"),
        postgresql_where=sa.text("object_key IS NOT NULL"),
    )
    op.create_index(
        "uq_slot",
        "recordings",
        ["assessment_id", "channel"],
        unique=True,
        sqlite_where=sa.text("state IN ('pending', 'scored')"),
        postgresql_where=sa.text("state IN ('pending', 'scored')"),
    )
    op.create_table(
        "revisions",
        sa.Column("assessment_id", KEY, nullable=False),
        sa.Column("revision", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("upload_id", KEY, nullable=False),
        sa.Column("report", sa.JSON(), nullable=False),
        sa.Column("created_at", MOMENT, nullable=False),
        sa.ForeignKeyConstraint(
            ["assessment_id"], ["assessments.id"], name=op.f("fk_revisions_assessment_id"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["upload_id"], ["uploads.id"], name=op.f("fk_revisions_upload_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("assessment_id", "revision", name=op.f("pk_revisions")),
    )
    op.create_index(op.f("ix_revisions_upload_id"), "revisions", ["upload_id"], unique=False)
    _forbid_rewriting()
