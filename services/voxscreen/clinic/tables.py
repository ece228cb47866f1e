"""The tables. Invariants are constraints here, or triggers in the migration that adds the table."""

from typing import Any

import sqlalchemy as sa

from voxscreen.results.measures import CHANNELS
from voxscreen.runtime.storage.columns import (
    Json,
    Key,
    Moment,
    Serial,
    created_column,
    id_column,
    metadata,
    required,
)


def _part_of(owner: str, *, nullable: bool = False, **options: Any) -> sa.Column[str]:
    """A reference whose row goes when its owner does, so that erasing a patient leaves nothing."""
    key = sa.ForeignKey(f"{owner}s.id", ondelete="CASCADE")
    return sa.Column(f"{owner}_id", Key, key, nullable=nullable, **options)


def _one_of(name: str, *values: str, nullable: bool = False, **options: Any) -> sa.Column[str]:
    kind = sa.Enum(*values, name=name, native_enum=False, create_constraint=True, length=24)
    return sa.Column(name, kind, nullable=nullable, **options)


def _flag(name: str, default: bool = False) -> sa.Column[bool]:
    return required(name, sa.Boolean, default=default)


def _added_flag(name: str) -> sa.Column[bool]:
    """With a default in the database, SQLite can add it without copying the table."""
    return required(name, sa.Boolean, server_default=sa.false())


def _partial(name: str, *columns: str, where: str, unique: bool = False) -> sa.Index:
    condition = sa.text(where)
    return sa.Index(name, *columns, unique=unique, sqlite_where=condition, postgresql_where=condition)


users = sa.Table(
    "users",
    metadata,
    id_column(),
    required("email", Key, unique=True),
    required("name", sa.Text),
    _one_of("role", "admin", "clinician"),
    # Empty until an invited user has chosen one.
    required("password_hash", sa.Text),
    _added_flag("must_change_password"),
    _flag("active", True),
    sa.Column("totp_secret", sa.Text),
    sa.Column("totp_offered", sa.Text),
    required("totp_last_step", sa.BigInteger, default=0),
    _one_of("healthy_results", "at_once", "daily_digest", default="at_once"),
    created_column(),
    # An admin's correction, which counts only once the user has accepted it.
    sa.Column("proposed_email", Key),
    # The one clinician to whom an admin may hand this user's patients.
    sa.Column("deputy_id", Key),
    sa.Column("sign_on_issuer", Key),
    sa.Column("sign_on_subject", Key),
    sa.Index(None, "sign_on_issuer", "sign_on_subject", unique=True),
)

recovery_codes = sa.Table(
    "recovery_codes", metadata, _part_of("user", primary_key=True), sa.Column("digest", Key, primary_key=True)
)

reset_links = sa.Table(
    "reset_links",
    metadata,
    sa.Column("digest", Key, primary_key=True),
    _part_of("user", index=True),
    required("expires_at", Moment),
    _added_flag("shown_to_admin"),
)

logins = sa.Table(
    "logins",
    metadata,
    id_column(),
    _part_of("user", index=True),
    required("expires_at", Moment),
    # Through the identity provider, and whether that checked a second factor.
    _added_flag("signed_on"),
    _added_flag("provider_checked_factor"),
)

refresh_tokens = sa.Table(
    "refresh_tokens",
    metadata,
    sa.Column("digest", Key, primary_key=True),
    _part_of("login", index=True),
    _flag("used"),
)

# A failed or unfinished attempt at a password or a code, for as long as it counts against a limit.
guesses = sa.Table(
    "guesses", metadata, id_column(), required("counter", Key, index=True), required("expires_at", Moment)
)

patients = sa.Table(
    "patients",
    metadata,
    id_column(),
    required("name", sa.Text),
    required("birth_date", sa.Date),
    _one_of("sex", "female", "male", "other", "unknown"),
    # What their page asks them to record. Null until a clinician chooses.
    sa.Column("tasks", Json),
    # Counts the corrections of their details, so that one cannot undo another unseen.
    required("version", sa.Integer, server_default="1"),
    created_column(),
)

# A number by which another system knows the patient. `folded` is the system and the value, as compared.
identifiers = sa.Table(
    "identifiers",
    metadata,
    sa.Column("folded", Key, primary_key=True),
    _part_of("patient", index=True),
    required("system", sa.Text),
    required("value", sa.Text),
)

# The ids of patients who were merged into this one. The audit trail and other systems still hold them.
former_ids = sa.Table(
    "former_ids",
    metadata,
    sa.Column("id", Key, primary_key=True),
    _part_of("patient", index=True),
    created_column(),
)

# A patient's `search_rows`. Those of one word are in the list's order, so a page of them is an index range.
name_words = sa.Table(
    "name_words",
    metadata,
    _part_of("patient", primary_key=True),
    sa.Column("word", Key, primary_key=True),
    required("sort_name", Key),
    sa.Index(None, "word", "sort_name", "patient_id"),
    sqlite_with_rowid=False,
)

care_teams = sa.Table(
    "care_teams",
    metadata,
    _part_of("patient", primary_key=True),
    _part_of("user", primary_key=True),
    required("sort_name", Key),
    sa.Index(None, "user_id", "sort_name", "patient_id"),
)

devices = sa.Table(
    "devices",
    metadata,
    id_column(),
    _part_of("patient", index=True),
    _one_of("kind", "phone", "egg"),
    required("name", sa.Text),
    sa.Column("pairing_digest", Key, unique=True),
    required("pairing_expires_at", Moment),
    sa.Column("secret_digest", Key),
    sa.Column("consented_at", Moment),
    sa.Column("revoked_at", Moment),
    _one_of("ending", "revoked", "disconnected", "consent_withdrawn", "moved", nullable=True),
    # Until then, another browser with the same code can take the pairing over.
    sa.Column("movable_until", Moment),
    sa.Column("last_seen_at", Moment),
    created_column(),
    sa.CheckConstraint("secret_digest IS NULL OR consented_at IS NOT NULL", name="paired_with_consent"),
)

# Where a phone takes alerts. `secret` is its address and keys, and `service` the host in that address.
subscriptions = sa.Table(
    "subscriptions",
    metadata,
    id_column(),
    _part_of("device", unique=True),
    required("address_digest", Key, unique=True),
    required("secret", sa.Text),
    required("service", sa.Text),
    required("language", sa.Text),
    sa.Column("time_zone", sa.Text),
    created_column(),
)

# One row, once a phone has asked for it.
push_keys = sa.Table(
    "push_keys", metadata, id_column(), required("private_key", sa.Text), required("public_key", sa.Text)
)

# The last three follow from the others and from the recordings. `remind_at` is cleared by the reminder.
schedules = sa.Table(
    "schedules",
    metadata,
    _part_of("patient", primary_key=True),
    required("every_days", sa.Integer),
    required("first_due_on", sa.Date),
    sa.Column("ends_on", sa.Date),
    required("time_zone", sa.Text),
    required("counts_from", Moment),
    sa.Column("due_on", sa.Date),
    sa.Column("overdue_at", Moment),
    sa.Column("remind_at", Moment, index=True),
)

# Each clinician's schedules by date, so that a page of the overdue costs the same in any clinic.
awaited = sa.Table(
    "awaited",
    metadata,
    sa.Column("patient_id", Key, primary_key=True),
    sa.Column("user_id", Key, primary_key=True),
    sa.Column("overdue_at", Moment),
    sa.ForeignKeyConstraint(
        ["patient_id", "user_id"], ["care_teams.patient_id", "care_teams.user_id"], ondelete="CASCADE"
    ),
    sa.Index(None, "user_id", "overdue_at", "patient_id"),
)

# Beside its identity, this repeats what lists and trends need from the latest revision and review.
assessments = sa.Table(
    "assessments",
    metadata,
    id_column(),
    _part_of("patient"),
    required("recorded_at", Moment),
    _added_flag("date_uncertain"),
    _one_of("status", "pending", "decided", "failed"),
    required("revision", sa.Integer),
    required("channels", Json),
    sa.Column("sitting", Key),
    _flag("minor"),
    _flag("voice_scored"),
    _flag("speech_scored"),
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
    required("rank", sa.BigInteger),
    sa.Column("escalate_at", Moment),
    _flag("escalated"),
    # From the latest findings: what an examination showed.
    _one_of("confirmed", "healthy", "pathological", nullable=True),
    # Once set, the assessment counts nowhere and is on no worklist. `corrections` says who and why.
    sa.Column("withdrawn_at", Moment),
    # Set on one assessment of a visit at which the voice was worse. `priority` is the answers' alone.
    _one_of("worsening", "measured", "possible", nullable=True),
    created_column(),
    sa.Index(None, "patient_id", "recorded_at"),
    _partial("ix_assessments_sitting", "patient_id", "sitting", where="sitting IS NOT NULL"),
    _partial("ix_assessments_due", "escalate_at", where="escalate_at IS NOT NULL"),
    _partial("ix_assessments_by_model", "model_version", "created_at", where="model_version IS NOT NULL"),
    _partial("ix_assessments_withdrawn", "patient_id", "withdrawn_at", where="withdrawn_at IS NOT NULL"),
)

_BY_MODEL = "user_id", "model_version", "created_at"
# Each clinician's assessments in worklist order, so that a page costs the same however many exist.
worklist = sa.Table(
    "worklist",
    metadata,
    _part_of("assessment", primary_key=True),
    required("user_id", Key, primary_key=True),
    required("patient_id", Key),
    required("rank", sa.BigInteger),
    required("status", Key),
    sa.Column("outcome", Key),
    sa.Column("created_at", Moment),
    sa.Column("model_version", Key),
    sa.Column("confirmed", Key),
    # Set when the care team changes, until the notifier has told this clinician that the assessment waits.
    _one_of("catch_up", "joined", "colleague_left", nullable=True),
    sa.ForeignKeyConstraint(
        ["patient_id", "user_id"], ["care_teams.patient_id", "care_teams.user_id"], ondelete="CASCADE"
    ),
    # With the patient, a search reads this alone.
    sa.Index(None, "user_id", "rank", "assessment_id", "patient_id"),
    sa.Index(None, "user_id", "status", "rank", "assessment_id"),
    sa.Index(None, "user_id", "outcome", "rank", "assessment_id"),
    sa.Index(None, "patient_id", "user_id", "rank", "assessment_id"),
    _partial(
        "ix_worklist_status_and_outcome",
        *("user_id", "status", "outcome", "rank", "assessment_id"),
        where="outcome IS NOT NULL",
    ),
    _partial("ix_worklist_by_model", *_BY_MODEL, where="model_version IS NOT NULL"),
    _partial("ix_worklist_confirmed", *_BY_MODEL, "confirmed", where="confirmed IS NOT NULL"),
    _partial("ix_worklist_catch_up", "assessment_id", where="catch_up IS NOT NULL"),
)

# A row whenever a clinician's worklist may have changed. clinic/activity.py keeps it short.
activity = sa.Table(
    "activity",
    metadata,
    sa.Column("id", Serial, primary_key=True),
    required("user_id", Key),
    sa.Index(None, "user_id", "id"),
)

# Answers that come alone are an upload with no recordings.
uploads = sa.Table(
    "uploads",
    metadata,
    id_column(),
    _part_of("assessment", index=True),
    required("patient_id", Key),
    required("sender_id", Key),
    sa.Column("idempotency_key", Key),
    required("fingerprint", sa.Text),
    required("recorded_at", Moment),
    _added_flag("date_uncertain"),
    sa.Column("claimed_at", Moment),
    sa.Column("answers", Json),
    _added_flag("in_clinic"),
    # What made it, as the sender said, and the part of that which a trend goes by.
    sa.Column("recorder", Json),
    sa.Column("setup", Json),
    created_column(),
    sa.UniqueConstraint("patient_id", "sender_id", "idempotency_key"),
)

# One channel of an upload. The two channels of a stereo voice and EGG file name the same object.
recordings = sa.Table(
    "recordings",
    metadata,
    id_column(),
    _part_of("upload", index=True),
    _part_of("assessment", index=True),
    required("patient_id", Key),
    _one_of("channel", *CHANNELS),
    _one_of("state", "pending", "scored", "retake", "failed", default="pending"),
    sa.Column("object_key", Key),
    required("sha256", sa.Text),
    required("size_bytes", sa.Integer),
    required("media_type", sa.Text),
    required("extension", sa.Text),
    required("duration_s", sa.Double),
    sa.Column("features", sa.LargeBinary),
    sa.Column("result", Json),
    created_column(),
    # When the features are to be dropped. Those that release 0.1.0 stored have no such time, and stay.
    sa.Column("features_expire_at", Moment),
    sa.Index(None, "patient_id", "channel", "created_at"),
    sa.Index(None, "sha256", "patient_id"),
    _partial("uq_slot", "assessment_id", "channel", where="state IN ('pending', 'scored')", unique=True),
    _partial("ix_recordings_with_audio", "created_at", where="object_key IS NOT NULL"),
    _partial("ix_recordings_expiring", "features_expire_at", where="features_expire_at IS NOT NULL"),
)

# Objects that no recording names: on their way in for a patient, or on their way out once `doomed`.
loose_objects = sa.Table(
    "loose_objects",
    metadata,
    sa.Column("object_key", Key, primary_key=True),
    _flag("doomed"),
    created_column(),
    sa.Column("patient_id", Key),
)

revisions = sa.Table(
    "revisions",
    metadata,
    _part_of("assessment", primary_key=True),
    sa.Column("revision", sa.Integer, primary_key=True, autoincrement=False),
    _part_of("upload", index=True),
    required("report", Json),
    created_column(),
)

reviews = sa.Table(
    "reviews",
    metadata,
    id_column(),
    _part_of("assessment"),
    required("number", sa.Integer),
    required("revision", sa.Integer),
    required("clinician_id", Key, sa.ForeignKey("users.id")),
    _one_of("verdict", "healthy", "pathological", "retake"),
    required("message", sa.Text),
    required("therapy", sa.Text),
    created_column(),
    sa.UniqueConstraint("assessment_id", "number"),
)

# What a clinician found for themselves. Each change adds a row, and the highest number stands.
findings = sa.Table(
    "findings",
    metadata,
    _part_of("assessment", primary_key=True),
    sa.Column("number", sa.Integer, primary_key=True, autoincrement=False),
    required("clinician_id", Key, sa.ForeignKey("users.id")),
    required("diagnoses", Json),
    required("laryngoscopy", sa.Text),
    _one_of("confirmed", "healthy", "pathological", nullable=True),
    sa.Column("grbas", Json),
    sa.Column("cape_v", Json),
    sa.Column("vhi_10", sa.Integer),
    required("note", sa.Text),
    _flag("after_score"),
    created_column(),
)

# How an assessment was mended. A move withdraws it and opens another, whose id is `moved_to`.
corrections = sa.Table(
    "corrections",
    metadata,
    id_column(),
    _part_of("assessment", index=True),
    _one_of("kind", "withdrawn", "moved_away", "moved_here", "redated", "audio_erased"),
    required("clinician_id", Key, sa.ForeignKey("users.id")),
    required("reason", sa.Text),
    sa.Column("moved_to", Key),
    sa.Column("former_recorded_at", Moment),
    created_column(),
)

# A step in a patient's treatment. It can make the visits just before or just after it their baseline.
milestones = sa.Table(
    "milestones",
    metadata,
    id_column(),
    _part_of("patient", index=True),
    required("day", sa.Date),
    _one_of("kind", "surgery", "injection", "therapy_start", "therapy_end", "other"),
    required("note", sa.Text),
    _one_of("baseline", "before", "after", nullable=True),
    created_column(),
    required("version", sa.Integer, server_default="1"),
)

# A review that the notifier has put in front of the patient.
messages = sa.Table(
    "messages",
    metadata,
    _part_of("review", primary_key=True),
    _part_of("patient", index=True),
    sa.Column("delivered_at", Moment),
    sa.Column("read_at", Moment),
    created_column(),
)

models = sa.Table(
    "models",
    metadata,
    sa.Column("version", Key, primary_key=True),
    required("facts", Json),
    # When an ML worker last said that it runs this one.
    sa.Column("seen_at", Moment),
    created_column(),
)

# Something that the care team or a webhook must be told. Its id is stable across retries and channels.
events = sa.Table(
    "events",
    metadata,
    id_column(),
    _part_of("assessment", index=True),
    required("patient_id", Key),
    _one_of(
        "kind",
        "decision",
        "changed_outcome",
        "failure",
        "repeated_retakes",
        "warning_sign",
        "escalation",
        "consent_withdrawn",
        "worsening",
        "changed_after_review",
        "review",
        "correction",
        "withdrawal",
    ),
    required("revision", sa.Integer),
    sa.Column("outcome", sa.Text),
    sa.Column("probability", sa.Double),
    required("priority", sa.Text),
    _flag("announced"),
    # A review has followed it, so it is nobody's unread news.
    _added_flag("dealt_with"),
    created_column(),
)

# On SQLite, DBOS shares our namespace and has a table called "notifications" of its own.
notifications = sa.Table(
    "inbox",
    metadata,
    sa.Column("id", Serial, primary_key=True),
    _part_of("event"),
    _part_of("user"),
    _flag("read"),
    sa.Column("held_since", Moment),
    sa.Column("digest_id", Key),
    # Its clinician has left the care team. It stays for the patient's record, and no inbox steps over it.
    _added_flag("shelved"),
    sa.UniqueConstraint("event_id", "user_id"),
    sa.Index(None, "user_id", "shelved", "id"),
    sa.Index(None, "user_id", "shelved", "read", "id"),
    _partial("ix_inbox_held", "held_since", where="held_since IS NOT NULL"),
    _partial("ix_inbox_digest", "digest_id", where="digest_id IS NOT NULL"),
)

webhooks = sa.Table(
    "webhooks",
    metadata,
    id_column(),
    required("url", sa.Text),
    required("address_digest", Key, unique=True),
    required("events", Json),
    # Several, with spaces between, where release 0.1.0 held the address more than once.
    required("secret", sa.Text),
    sa.Column("accepted_at", Moment),
    sa.Column("paused_until", Moment),
    sa.Column("gone_at", Moment),
    created_column(),
)

# The notifier's one row on where mail goes. `last_error` is the server's, not one recipient's.
mail_server = sa.Table(
    "mail_server",
    metadata,
    sa.Column("route", Key, primary_key=True),
    required("alive_until", Moment),
    sa.Column("accepted_at", Moment),
    sa.Column("last_error", sa.Text),
)

# A mail, webhook call or push that is still owed. The row goes once it is accepted, unless it is a test.
deliveries = sa.Table(
    "deliveries",
    metadata,
    id_column(),
    _one_of("kind", "mail", "digest", "password_reset", "webhook", "test", "reply_push", "due_push"),
    _part_of("event", nullable=True, index=True),
    _part_of("user", nullable=True),
    _part_of("webhook", nullable=True),
    _part_of("subscription", nullable=True, index=True),
    _part_of("review", nullable=True, index=True),
    required("priority", sa.Text, default="routine"),
    # The number of the job that may try next, and when. No time means that no attempt is planned.
    required("attempt", sa.Integer, default=0),
    sa.Column("due_at", Moment),
    required("waited_s", sa.Double, default=0),
    required("unconfirmed", sa.Integer, default=0),
    sa.Column("last_error", sa.Text),
    created_column(),
)

clients = sa.Table(
    "clients",
    metadata,
    id_column(),
    required("name", Key),
    required("scopes", Json),
    required("secret_digest", Key),
    sa.Column("rotated_at", Moment),
    sa.Column("revoked_at", Moment),
    created_column(),
    _partial("uq_clients_name", "name", where="revoked_at IS NULL", unique=True),
)

# An erasure leaves a row blank, not gone, since a client's cursor may point at it.
changes = sa.Table(
    "changes",
    metadata,
    sa.Column("id", Serial, primary_key=True),
    required("kind", sa.Text),
    sa.Column("assessment_id", Key, sa.ForeignKey("assessments.id", ondelete="SET NULL")),
    sa.Column("patient_id", Key, sa.ForeignKey("patients.id", ondelete="SET NULL")),
    sa.Column("former_id", Key, sa.ForeignKey("former_ids.id", ondelete="SET NULL")),
    sa.Column("audit_id", sa.BigInteger),
    sa.Column("number", sa.BigInteger),
    sa.Column("numbered_at", Moment),
    created_column(),
    _partial("ix_changes_unnumbered", "id", where="number IS NULL"),
    *(
        _partial(f"ix_changes_{name}", name, where=f"{name} IS NOT NULL", unique=name == "number")
        for name in ("number", "numbered_at", "assessment_id", "patient_id", "former_id")
    ),
)

# No foreign keys: the trail outlives an erased patient, whom it knows only by an opaque id.
audit = sa.Table(
    "audit",
    metadata,
    sa.Column("id", Serial, primary_key=True),
    required("actor_id", Key),
    required("actor_kind", sa.Text),
    required("action", sa.Text),
    sa.Column("patient_id", Key),
    sa.Column("subject_id", Key),
    required("request_id", sa.Text),
    created_column(),
    # A listing merges one range for each action, so these three serve every combination of filters.
    sa.Index(None, "action", "created_at", "id"),
    sa.Index(None, "patient_id", "action", "created_at", "id"),
    sa.Index(None, "actor_id", "action", "created_at", "id"),
)
