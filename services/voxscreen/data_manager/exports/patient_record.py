"""What is held about one patient."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain
from typing import Any

import sqlalchemy as sa
from pydantic_core import to_json

from voxscreen.clinic.callers import Caller
from voxscreen.clinic.care_teams import own_patient
from voxscreen.clinic.tables import (
    assessments,
    devices,
    events,
    messages,
    models,
    notifications,
    recordings,
    reviews,
    revisions,
    subscriptions,
    uploads,
)
from voxscreen.data_manager.assessments.queries import REVIEWS
from voxscreen.data_manager.audit.queries import entries
from voxscreen.data_manager.changes.queries import changes_of
from voxscreen.data_manager.corrections.queries import CORRECTIONS
from voxscreen.data_manager.exports.archive import Member
from voxscreen.data_manager.exports.batches import assessment_batches, rows_by_assessment, withdrawn_batches
from voxscreen.data_manager.exports.originals import Originals, audio_name
from voxscreen.data_manager.findings.queries import FINDINGS
from voxscreen.data_manager.patients.queries import with_team
from voxscreen.data_manager.schedules.queries import schedule_of
from voxscreen.data_manager.trends.milestones import milestones_of
from voxscreen.data_manager.worklist.schemas import Filters
from voxscreen.results.report import Report
from voxscreen.runtime.context import Context
from voxscreen.runtime.storage.database import Row

_README = """\
What voxscreen holds about one patient. Times are in UTC.

patient.json   Details, identifiers and the care team.
devices.json   Phones and EGG machines, with the time of consent.
alerts.json    The phones that take alerts, and through which push service.
schedule.json  How often the patient is to record, if that has been set.
milestones.json
               Surgery, therapy and other steps in treatment.
assessments/   One file for each assessment: its uploads with the patient's answers, its recordings,
               every revision of its report, every review, the clinicians' findings and corrections,
               and what the care team was told.
withdrawn.json The dates of assessments that were entered in error, and may be of somebody else's voice.
audio/         The recordings as they were uploaded. An assessment names its own under "file".
models.json    The error rates and reference ranges of the models that the reports name.
changes.json   What connected systems, such as a health record, could learn had changed.
audit.json     Who read or changed this data, newest first.

voxscreen is a screening aid, not a diagnosis. A score that no clinician has reviewed is not a finding.
"""
_LEFT_OUT = "Clinicians' private notes, and what withdrawn assessments hold, are left out.\n"
_CONFIDENTIAL = (
    "CONFIDENTIAL: this has clinicians' private notes, and withdrawn assessments under withdrawn/.\n"
)
_AUDIT_PAGE = 2000
# Named one by one, so that a secret added to the table later cannot slip in.
_DEVICES = sa.select(
    *devices.c["id", "kind", "name", "created_at", "pairing_expires_at", "consented_at", "revoked_at"],
    *devices.c["ending", "last_seen_at"],
).order_by(devices.c.created_at)
_ALERTS = sa.select(*subscriptions.c["device_id", "service", "language", "time_zone", "created_at"]).join(
    devices
)
_PARTS = {
    "uploads": sa.select(uploads).order_by(uploads.c.created_at),
    "recordings": sa.select(recordings).order_by(recordings.c.created_at, recordings.c.channel.desc()),
    "revisions": sa.select(revisions).order_by(revisions.c.revision),
    "reviews": REVIEWS.add_columns(
        messages.c.created_at.label("sent_to_patient_at"), *messages.c["delivered_at", "read_at"]
    )
    .outerjoin(messages)
    .order_by(reviews.c.number),
    "findings": FINDINGS,
    "corrections": CORRECTIONS,
    "notifications": sa.select(events, notifications.c.user_id.label("clinician_id"), notifications.c.read)
    .outerjoin(notifications)
    .order_by(events.c.created_at, notifications.c.id),
}
_IMPLIED = {"assessment_id", "patient_id", "object_key", "features_expire_at"}
_DATES = "id", "recorded_at", "withdrawn_at"
_PRIVATE = {"note", "reason"}


def patient_record(
    context: Context, clinician: Caller, patient_id: str, *, confidential: bool = False
) -> Iterator[Member]:
    database, originals = context.database, Originals(context.store)
    with database.read() as connection:
        patient = with_team(connection, own_patient(connection, clinician, patient_id))
        paired = connection.execute(_DEVICES.filter_by(patient_id=patient_id)).all()
        alerted = connection.execute(_ALERTS.where(devices.c.patient_id == patient_id)).all()
        schedule = schedule_of(connection, patient_id).schedule
        treatment = milestones_of(connection, patient_id)
    yield Member("README.txt", [(_README + (_CONFIDENTIAL if confidential else _LEFT_OUT)).encode()])
    yield _json("patient.json", patient)
    yield _json("devices.json", [device._asdict() for device in paired])
    yield _json("alerts.json", [phone._asdict() for phone in alerted])
    yield _json("schedule.json", schedule)
    yield _json("milestones.json", treatment)

    withdrawn = list(withdrawn_batches(database, patient_id))
    dates = [{name: row._mapping[name] for name in _DATES} for row in chain(*withdrawn)]
    yield _json("withdrawn.json", dates)

    versions: set[str] = set()
    standing = assessment_batches(database, clinician, Filters(patient_id=patient_id), sa.select(assessments))
    left_out = _IMPLIED if confidential else _IMPLIED | _PRIVATE
    for batch in chain(standing, withdrawn if confidential else ()):
        with database.read() as connection:
            parts = {name: rows_by_assessment(connection, rows, batch) for name, rows in _PARTS.items()}
        yield from originals.members([each for its_own in parts["recordings"].values() for each in its_own])
        for row in batch:
            its_own = {name: part[row.id] for name, part in parts.items()}
            versions.update(revision.report["model_version"] for revision in its_own["revisions"])
            folder = "withdrawn" if row.withdrawn_at else "assessments"
            name = f"{folder}/{row.recorded_at:%Y-%m-%d}-{row.id}.json"
            yield _json(name, _assessment(row, its_own, originals.written, left_out))

    with database.read() as connection:
        facts = connection.scalars(sa.select(models.c.facts).where(models.c.version.in_(versions))).all()
        changed = changes_of(connection, patient_id)
    yield _json("models.json", facts)
    yield _json("changes.json", changed)
    yield Member("audit.json", _audit_trail(context, patient_id))
    # Had the patient been erased or handed over meanwhile, the assessments would just have ended early.
    with database.read() as connection:
        own_patient(connection, clinician, patient_id)


def _json(name: str, content: object) -> Member:
    return Member(name, [to_json(content, indent=1, bytes_mode="base64")])


def _assessment(
    row: Row, parts: dict[str, list[Row]], written: Collection[str], left_out: Collection[str]
) -> dict[str, Any]:
    nested = {name: _without(rows, left_out) for name, rows in parts.items()}
    for revision in nested["revisions"]:
        # With its words, which are not stored.
        revision["report"] = Report.model_validate(revision["report"])
    for recording, fields in zip(parts["recordings"], nested["recordings"], strict=True):
        name = audio_name(recording)
        fields["audio"] = "included" if name in written else "missing" if recording.object_key else "expired"
        fields["file"] = name if name in written else None
    return row._asdict() | nested


def _without(rows: Sequence[Row], left_out: Collection[str]) -> list[dict[str, Any]]:
    return [
        {name: value for name, value in zip(row._fields, row, strict=True) if name not in left_out}
        for row in rows
    ]


def _audit_trail(context: Context, patient_id: str) -> Iterable[bytes]:
    cursor, opening = None, b"[\n"
    while True:
        with context.database.read() as connection:
            page = entries(connection, _AUDIT_PAGE, cursor, patient_id=patient_id)
        yield opening + b",\n".join(map(to_json, page.items))
        if (cursor := page.next_cursor) is None:
            break
        opening = b",\n"
    yield b"\n]\n"
