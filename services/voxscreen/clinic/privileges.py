"""What each separate service may do. Everything else is denied to it.

`voxscreen migrate` makes PostgreSQL and MinIO hold to this, and `voxscreen secrets` hands out the keys. A new
table or query needs its letter here: tests/support/privileges.py fails any test that runs one without it.
"""

import hmac

from pydantic import SecretStr

from voxscreen.runtime.keys import Purpose

SERVICES = ("gateway", "data-manager", "signal-worker", "ml-worker", "notifier")

# S selects, I inserts, U updates, D deletes. s selects all but the PRIVATE columns, and L only locks rows.
# A row that goes with its owner needs no D.
# fmt: off
TABLES: dict[str, tuple[str, str, str, str, str]] = {
    #                   gateway  data m.  signal   ML       notifier
    "activity":        ("I",     "SID",   "I",     "I",     "I"),
    "alembic_version": ("S",     "S",     "S",     "S",     "S"),
    "assessments":     ("S",     "SIUD",  "SU",    "SU",    "SU"),
    "audit":           ("sI",    "SI",    "",      "",      ""),
    "awaited":         ("SI",    "SIUD",  "",      "SU",    ""),
    "care_teams":      ("SID",   "SIUD",  "s",     "s",     "s"),
    "changes":         ("",      "SIU",   "sI",    "sI",    "sI"),
    "clients":         ("S",     "s",     "",      "",      ""),
    "corrections":     ("",      "SI",    "",      "",      ""),
    "deliveries":      ("SIUD",  "SIUD",  "",      "",      "SIUD"),
    "devices":         ("SIU",   "sU",    "",      "",      "s"),
    "events":          ("",      "SIU",   "SI",    "SI",    "SIU"),
    "failed_jobs":     ("S",     "SID",   "SID",   "SID",   "SID"),
    "findings":        ("",      "SIU",   "",      "",      ""),
    "former_ids":      ("S",     "SIU",   "",      "",      ""),
    "guesses":         ("SIUD",  "",      "",      "",      ""),
    "identifiers":     ("",      "SIUD",  "",      "",      ""),
    "inbox":           ("",      "SUD",   "",      "",      "SIU"),
    "logins":          ("SIDL",  "",      "",      "",      ""),
    "loose_objects":   ("",      "SIUD",  "",      "",      ""),
    "mail_server":     ("S",     "S",     "",      "",      "SIUD"),
    "messages":        ("",      "SU",    "",      "",      "SI"),
    "milestones":      ("",      "SIUD",  "",      "s",     ""),
    "models":          ("",      "S",     "",      "SIU",   ""),
    "name_words":      ("",      "SID",   "",      "",      ""),
    "patients":        ("SL",    "SIUD",  "sL",    "sL",    "sL"),
    "push_keys":       ("SID",   "",      "",      "",      "S"),
    "recordings":      ("",      "SIU",   "SU",    "SU",    ""),
    "recovery_codes":  ("SID",   "",      "",      "",      ""),
    "refresh_tokens":  ("SIU",   "",      "",      "",      ""),
    "reset_links":     ("SID",   "",      "",      "",      "I"),
    "reviews":         ("",      "SI",    "",      "",      "s"),
    "revisions":       ("",      "SID",   "",      "SI",    ""),
    "schedules":       ("S",     "SIUD",  "",      "SU",    "SU"),
    "subscriptions":   ("SIUD",  "sD",    "",      "",      "SDL"),
    "uploads":         ("",      "SIU",   "s",     "s",     ""),
    "users":           ("SIU",   "sL",    "",      "",      "s"),
    "webhooks":        ("SIUD",  "s",     "",      "",      "SU"),
    "workers":         ("",      "",      "SIUD",  "SIUD",  "SIUD"),
    "worklist":        ("SIU",   "SIUD",  "SU",    "SU",    "SU"),
}
# fmt: on
PRIVATE = {
    "audit": {"actor_id", "actor_kind", "action", "patient_id", "subject_id", "request_id"},
    "care_teams": {"sort_name"},
    "changes": {"patient_id", "former_id", "audit_id"},
    "clients": {"secret_digest"},
    "devices": {"pairing_digest", "secret_digest"},
    "milestones": {"kind", "note"},
    "patients": {"name", "birth_date", "sex"},
    "reviews": {"message", "therapy"},
    "subscriptions": {"secret"},
    "uploads": {"answers", "recorder"},
    "users": {"password_hash", "totp_secret", "totp_offered"},
    "webhooks": {"secret"},
}
# The same for all of DBOS's tables, whose jobs hold only ids. Adding a job is an upsert.
QUEUES = ("SIU", "SIU", "SIUD", "SIUD", "SIUD")

# S3's actions. Without ListBucket there is no readiness check, and a missing object looks forbidden.
BUCKET = {
    "data-manager": ["s3:ListBucket", "s3:ListBucketVersions"],
    "signal-worker": ["s3:ListBucket"],
}
OBJECTS = {
    "data-manager": ["s3:GetObject", "s3:PutObject", "s3:DeleteObject", "s3:DeleteObjectVersion"],
    "signal-worker": ["s3:GetObject"],
}

KEYS: dict[str, tuple[Purpose, ...]] = {
    "gateway": ("token_keys", "gateway_keys", "sealing_keys"),
    "data-manager": ("gateway_keys",),
    "notifier": ("sealing_keys",),
}


def role(service: str) -> str:
    return f"voxscreen_{service.replace('-', '_')}"


def password(owners: SecretStr, service: str) -> str:
    """It follows from the owner's and does not reveal it, so replacing that one replaces them all."""
    return hmac.digest(owners.get_secret_value().encode(), service.encode(), "sha256").hex()[:40]
