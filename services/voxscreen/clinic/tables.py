"""The tables. Invariants are constraints here, or triggers in the migration that adds the table."""

from datetime import UTC, datetime
from typing import Any

import sqlalchemy as sa

from voxscreen.runtime.fields import new_id, now

metadata = sa.MetaData(
    naming_convention={
        "ix": "ix_%(table_name)s_%(column_0_N_name)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
        "ck": "ck_%(table_name)s_%(constraint_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "pk": "pk_%(table_name)s",
    }
)


class Moment(sa.TypeDecorator[datetime]):
    """A time in UTC. SQLite keeps no offset, so one is removed going in and restored coming out."""

    impl = sa.DateTime(timezone=True)
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: sa.Dialect) -> datetime | None:
        return value and value.astimezone(UTC)

    def process_result_value(self, value: datetime | None, dialect: sa.Dialect) -> datetime | None:
        return value and (value.astimezone(UTC) if value.tzinfo else value.replace(tzinfo=UTC))


# Compared byte by byte, which makes index ranges exact and independent of the server's locale.
_Key = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")
_Json = sa.JSON(none_as_null=True)
_Serial = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def _id() -> sa.Column[str]:
    return sa.Column("id", _Key, primary_key=True, default=new_id)


def _required(name: str, kind: Any, *rest: Any, **options: Any) -> sa.Column[Any]:
    return sa.Column(name, kind, *rest, nullable=False, **options)


def _part_of(owner: str, *, nullable: bool = False, **options: Any) -> sa.Column[str]:
    """A reference whose row goes when its owner does, so that erasing a patient leaves nothing."""
    key = sa.ForeignKey(f"{owner}s.id", ondelete="CASCADE")
    return sa.Column(f"{owner}_id", _Key, key, nullable=nullable, **options)


def _one_of(name: str, *values: str, nullable: bool = False, **options: Any) -> sa.Column[str]:
    kind = sa.Enum(*values, name=name, native_enum=False, create_constraint=True, length=24)
    return sa.Column(name, kind, nullable=nullable, **options)


def _flag(name: str, default: bool = False) -> sa.Column[bool]:
    return _required(name, sa.Boolean, default=default)


def _created() -> sa.Column[datetime]:
    return _required("created_at", Moment, default=now)


def _partial(name: str, *columns: str, where: str, unique: bool = False) -> sa.Index:
    condition = sa.text(where)
    return sa.Index(name, *columns, unique=unique, sqlite_where=condition, postgresql_where=condition)


users = sa.Table(
    "users",
    metadata,
    _id(),
    _required("email", _Key, unique=True),
    _required("name", sa.Text),
    _one_of("role", "admin", "clinician"),
    _required("password_hash", sa.Text),
    _flag("active", True),
    sa.Column("totp_secret", sa.Text),
    sa.Column("totp_offered", sa.Text),
    _required("totp_last_step", sa.BigInteger, default=0),
    _one_of("healthy_results", "at_once", "daily_digest", default="at_once"),
    sa.Column("reset_digest", _Key, unique=True),
    sa.Column("reset_expires_at", Moment),
    _created(),
)

logins = sa.Table("logins", metadata, _id(), _part_of("user", index=True), _required("expires_at", Moment))

refresh_tokens = sa.Table(
    "refresh_tokens",
    metadata,
    sa.Column("digest", _Key, primary_key=True),
    _part_of("login", index=True),
    _flag("used"),
)

patients = sa.Table(
    "patients",
    metadata,
    _id(),
    _required("name", sa.Text),
    _required("birth_date", sa.Date),
    _one_of("sex", "female", "male", "other", "unknown"),
    _created(),
)

# One row for each word of a name, folded for case and accents, so that a search is an index range.
name_words = sa.Table(
    "name_words",
    metadata,
    _part_of("patient", primary_key=True),
    sa.Column("word", _Key, primary_key=True),
    sa.Index(None, "word", "patient_id"),
)

care_teams = sa.Table(
    "care_teams",
    metadata,
    _part_of("patient", primary_key=True),
    _part_of("user", primary_key=True),
    _required("sort_name", _Key),
    sa.Index(None, "user_id", "sort_name", "patient_id"),
)

devices = sa.Table(
    "devices",
    metadata,
    _id(),
    _part_of("patient", index=True),
    _one_of("kind", "phone", "egg"),
    _required("name", sa.Text),
    sa.Column("pairing_digest", _Key, unique=True),
    _required("pairing_expires_at", Moment),
    sa.Column("secret_digest", _Key),
    sa.Column("consented_at", Moment),
    sa.Column("revoked_at", Moment),
    _created(),
    sa.CheckConstraint("secret_digest IS NULL OR consented_at IS NOT NULL", name="paired_with_consent"),
)

# Beside its identity, this repeats what lists and trends need from the latest revision and review.
assessments = sa.Table(
    "assessments",
    metadata,
    _id(),
    _part_of("patient"),
    _required("recorded_at", Moment),
    _one_of("status", "pending", "decided", "failed"),
    _required("revision", sa.Integer),
    _flag("has_voice"),
    _flag("has_egg"),
    _flag("voice_scored"),
    _one_of("outcome", "healthy", "borderline", "pathological", "retake", nullable=True),
    sa.Column("probability", sa.Double),
    sa.Column("cpps_db", sa.Double),
    sa.Column("f0_hz", sa.Double),
    sa.Column("model_version", sa.Text),
    _one_of("priority", "routine", "raised", "urgent"),
    _flag("repeated_retakes"),
    _flag("has_failure"),
    _one_of("verdict", "healthy", "pathological", "retake", nullable=True),
    _flag("reviewed"),
    _required("rank", sa.BigInteger),
    sa.Column("escalate_at", Moment),
    _flag("escalated"),
    _created(),
    sa.Index(None, "patient_id", "recorded_at"),
    _partial("ix_assessments_due", "escalate_at", where="escalate_at IS NOT NULL"),
)

# Each clinician's assessments in worklist order, so that a page costs the same however many exist.
worklist = sa.Table(
    "worklist",
    metadata,
    _part_of("assessment", primary_key=True),
    _required("user_id", _Key, primary_key=True),
    _required("patient_id", _Key),
    _required("rank", sa.BigInteger),
    _required("status", _Key),
    sa.Column("outcome", _Key),
    sa.ForeignKeyConstraint(
        ["patient_id", "user_id"], ["care_teams.patient_id", "care_teams.user_id"], ondelete="CASCADE"
    ),
    sa.Index(None, "user_id", "rank", "assessment_id"),
    sa.Index(None, "user_id", "status", "rank", "assessment_id"),
    sa.Index(None, "user_id", "outcome", "rank", "assessment_id"),
    sa.Index(None, "patient_id", "user_id", "rank", "assessment_id"),
)

uploads = sa.Table(
    "uploads",
    metadata,
    _id(),
    _part_of("assessment", index=True),
    _required("patient_id", _Key),
    _required("sender_id", _Key),
    sa.Column("idempotency_key", _Key),
    _required("fingerprint", sa.Text),
    _required("recorded_at", Moment),
    sa.Column("answers", _Json),
    _created(),
    sa.UniqueConstraint("patient_id", "sender_id", "idempotency_key"),
)

# One channel of an upload. The two channels of a stereo voice and EGG file name the same object.
recordings = sa.Table(
    "recordings",
    metadata,
    _id(),
    _part_of("upload", index=True),
    _part_of("assessment", index=True),
    _required("patient_id", _Key),
    _one_of("channel", "voice", "egg"),
    _one_of("state", "pending", "scored", "retake", "failed", default="pending"),
    sa.Column("object_key", _Key),
    _required("sha256", sa.Text),
    _required("size_bytes", sa.Integer),
    _required("media_type", sa.Text),
    _required("extension", sa.Text),
    _required("duration_s", sa.Double),
    sa.Column("features", sa.LargeBinary),
    sa.Column("result", _Json),
    _created(),
    sa.Index(None, "patient_id", "channel", "created_at"),
    _partial("uq_slot", "assessment_id", "channel", where="state IN ('pending', 'scored')", unique=True),
    _partial("ix_recordings_with_audio", "created_at", where="object_key IS NOT NULL"),
)

# Objects that no recording names: on their way in, or on their way out once `doomed`.
loose_objects = sa.Table(
    "loose_objects", metadata, sa.Column("object_key", _Key, primary_key=True), _flag("doomed"), _created()
)

revisions = sa.Table(
    "revisions",
    metadata,
    _part_of("assessment", primary_key=True),
    sa.Column("revision", sa.Integer, primary_key=True, autoincrement=False),
    _part_of("upload", index=True),
    _required("report", _Json),
    _created(),
)

reviews = sa.Table(
    "reviews",
    metadata,
    _id(),
    _part_of("assessment"),
    _required("number", sa.Integer),
    _required("revision", sa.Integer),
    _required("clinician_id", _Key, sa.ForeignKey("users.id")),
    _one_of("verdict", "healthy", "pathological", "retake"),
    _required("message", sa.Text),
    _required("therapy", sa.Text),
    _created(),
    sa.UniqueConstraint("assessment_id", "number"),
)

# A review that the notifier has put in front of the patient.
messages = sa.Table(
    "messages", metadata, _part_of("review", primary_key=True), _part_of("patient", index=True), _created()
)

models = sa.Table(
    "models", metadata, sa.Column("version", _Key, primary_key=True), _required("facts", _Json), _created()
)

# Something that the care team must be told. Its id is stable across retries and channels.
events = sa.Table(
    "events",
    metadata,
    _id(),
    _part_of("assessment", index=True),
    _required("patient_id", _Key),
    _one_of(
        "kind", "decision", "changed_outcome", "failure", "repeated_retakes", "warning_sign", "escalation"
    ),
    _required("revision", sa.Integer),
    sa.Column("outcome", sa.Text),
    sa.Column("probability", sa.Double),
    _required("priority", sa.Text),
    _flag("announced"),
    _created(),
)

# On SQLite, DBOS shares our namespace and has a table called "notifications" of its own.
notifications = sa.Table(
    "inbox",
    metadata,
    sa.Column("id", _Serial, primary_key=True),
    _part_of("event"),
    _part_of("user"),
    _flag("read"),
    sa.Column("held_since", Moment),
    sa.Column("digest_id", _Key),
    sa.UniqueConstraint("event_id", "user_id"),
    sa.Index(None, "user_id", "id"),
    sa.Index(None, "user_id", "read", "id"),
    _partial("ix_inbox_held", "held_since", where="held_since IS NOT NULL"),
    _partial("ix_inbox_digest", "digest_id", where="digest_id IS NOT NULL"),
)

webhooks = sa.Table(
    "webhooks", metadata, _id(), _required("url", sa.Text), _required("secret", sa.Text), _created()
)

# A mail or a webhook call that is still owed. The row goes once it has been accepted.
deliveries = sa.Table(
    "deliveries",
    metadata,
    _id(),
    _one_of("kind", "mail", "digest", "password_reset", "webhook"),
    _part_of("event", nullable=True, index=True),
    _part_of("user", nullable=True),
    _part_of("webhook", nullable=True),
    sa.Column("last_error", sa.Text),
    _created(),
)

# No foreign keys: the trail outlives an erased patient, whom it knows only by an opaque id.
audit = sa.Table(
    "audit",
    metadata,
    sa.Column("id", _Serial, primary_key=True),
    _required("actor_id", _Key),
    _required("actor_kind", sa.Text),
    _required("action", sa.Text),
    sa.Column("patient_id", _Key),
    sa.Column("subject_id", _Key),
    _required("request_id", sa.Text),
    _created(),
    sa.Index(None, "patient_id", "id"),
    sa.Index(None, "actor_id", "id"),
)

workers = sa.Table("workers", metadata, _id(), _required("seen_at", Moment))

failed_jobs = sa.Table(
    "failed_jobs",
    metadata,
    _id(),
    _required("job", sa.Text),
    _required("key", _Key),
    _required("cause", sa.Text),
    _created(),
)
