"""Taking an upload: look inside it, store its objects, then commit its rows and its job together."""

import hashlib
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass
from datetime import date
from typing import Any

import sqlalchemy as sa

from voxscreen.clinic import audit
from voxscreen.clinic.assessments import Priority, State, change, open_assessment, tell_care_team
from voxscreen.clinic.callers import Caller
from voxscreen.clinic.care_teams import own_patient
from voxscreen.clinic.errors import Invalid, NotFound, TooLarge
from voxscreen.clinic.jobs import EXTRACT
from voxscreen.clinic.sittings.answers import PRIORITIES, Answers
from voxscreen.clinic.sittings.dating import Dating, date_upload
from voxscreen.clinic.sittings.joining import assessment_to_join
from voxscreen.clinic.tables import devices, recordings, uploads
from voxscreen.data_manager.recordings.loose_objects import adopt_objects, delete_objects, expect_objects
from voxscreen.data_manager.uploads.schemas import UploadFields
from voxscreen.errors import AudioOverLimit, Unavailable, UnreadableAudio
from voxscreen.results.measures import CHANNELS, VOWEL_CHANNELS, Channel, channel_sources
from voxscreen.results.minors import age_on, is_minor
from voxscreen.runtime.context import Context
from voxscreen.runtime.fields import new_id
from voxscreen.runtime.outages import passing_over_outages
from voxscreen.runtime.sandbox import HelperLost, HelperStalled, Sandbox
from voxscreen.runtime.storage.objects import new_object_key

_EARLIER = sa.select(uploads.c.assessment_id, uploads.c.fingerprint).filter_by(
    patient_id=sa.bindparam("patient"), sender_id=sa.bindparam("sender"), idempotency_key=sa.bindparam("key")
)
# A phone that is paired again sends what it still holds, and cannot know of a reply that was lost.
_UNDER_ENDED_PAIRING = sa.select(uploads.c.assessment_id).where(
    uploads.c.patient_id == sa.bindparam("patient"),
    uploads.c.sender_id.in_(
        sa.select(devices.c.id).where(
            devices.c.patient_id == sa.bindparam("patient"), devices.c.revoked_at.is_not(None)
        )
    ),
    uploads.c.idempotency_key == sa.bindparam("key"),
    uploads.c.fingerprint == sa.bindparam("fingerprint"),
)
_INSERT_UPLOAD, _INSERT_RECORDING = sa.insert(uploads), sa.insert(recordings)
_SECOND_FILES = ThreadPoolExecutor(8, thread_name_prefix="store")


@dataclass(frozen=True)
class Upload:
    sender: Caller
    patient_id: str
    idempotency_key: str | None
    fields: UploadFields
    files: Mapping[Channel, bytes]


def _inspect(sandbox: Sandbox, files: Mapping[Channel, bytes], part: Channel) -> dict[str, Any]:
    # A stereo file supplies only a channel that has no file of its own.
    may_hold_both = part in VOWEL_CHANNELS and not files.keys() >= set(VOWEL_CHANNELS)
    try:
        info: dict[str, Any] = sandbox.call(
            "voxscreen.data_manager.sandboxed:inspect", files[part], may_hold_both
        )
    except AudioOverLimit as error:
        raise TooLarge("too_large", f"{part}: {error}") from None
    except UnreadableAudio as error:
        raise Invalid("unreadable_audio", f"{part}: {error}") from None
    except HelperStalled as error:
        raise Unavailable(str(error)) from None
    except HelperLost as error:
        raise Invalid("unreadable_audio", f"{part}: {error}. Save it as WAV, or record again.") from None
    return info


def _earlier(connection: sa.Connection, upload: Upload, fingerprint: str) -> str | None:
    """The assessment that this very upload went to before, if it is a retry."""
    if upload.idempotency_key is None:
        return None
    same = {"patient": upload.patient_id, "sender": upload.sender.id, "key": upload.idempotency_key}
    earlier = connection.execute(_EARLIER, same).first()
    # One that has been moved to another patient leaves its key here, and no fingerprint.
    if earlier and earlier.fingerprint not in (fingerprint, ""):
        raise Invalid(
            "key_reused", "This Idempotency-Key was used for other audio or answers. Use a new one."
        )
    return earlier.assessment_id if earlier else None


def _sent_before(connection: sa.Connection, upload: Upload, fingerprint: str) -> str | None:
    """The same, or under an earlier pairing of the patient's."""
    if (own := _earlier(connection, upload, fingerprint)) or upload.sender.kind != "phone":
        return own
    same = {"patient": upload.patient_id, "key": upload.idempotency_key, "fingerprint": fingerprint}
    return connection.scalar(_UNDER_ENDED_PAIRING, same) if upload.idempotency_key else None


def _fingerprint(channels: Mapping[Channel, dict[str, Any]], answers: Answers | None) -> str:
    audio = " ".join(f"{channel}:{file['sha256']}" for channel, file in sorted(channels.items()))
    return audio + "".join(f" {name}:{answer}" for name, answer in answers or () if answer is not None)


def _store(context: Context, objects: Mapping[str, bytes]) -> None:
    first, *others = objects.items()
    storing = [_SECOND_FILES.submit(context.store.put, *other) for other in others]
    context.store.put(*first)
    for stored in storing:
        stored.result()


def _known_signs(connection: sa.Connection, assessment: State) -> set[str]:
    """After a review, one that the patient took back is news again: the clinician may have set it aside."""
    sent = sa.select(uploads.c.answers).filter_by(assessment_id=assessment["id"])
    sets = [answers for answers in connection.scalars(sent.order_by(uploads.c.created_at)) if answers]
    if assessment["verdict"]:
        sets = [{name: answer for answers in sets for name, answer in answers.items()}]
    return {sign for answers in sets for sign in Answers(**answers).warning_signs}


def _commit(
    context: Context,
    connection: sa.Connection,
    upload: Upload,
    born: date,
    dating: Dating,
    fingerprint: str,
    channels: Mapping[Channel, dict[str, Any]],
) -> str:
    answers, recorder = upload.fields.answers, upload.fields.recorder
    priority: Priority = answers.priority if answers else "routine"
    joined = assessment_to_join(connection, upload.patient_id, channels, dating, upload.fields.sitting)
    former: Priority = joined["priority"] if joined else "routine"
    priority = max(priority, former, key=PRIORITIES.index)
    new_signs = answers.warning_signs if answers else set()
    if joined and new_signs:
        new_signs -= _known_signs(connection, joined)
    before = joined or {"channels": (), "sitting": None, "recorded_at": dating.recorded_at}
    # Answers date a sitting only until it has a recording.
    recorded_at = dating.recorded_at if channels and not before["channels"] else before["recorded_at"]
    present: dict[str, Any] = {
        "channels": [channel for channel in CHANNELS if channel in (*before["channels"], *channels)],
        "sitting": before["sitting"] or upload.fields.sitting,
        "minor": is_minor(age_on(recorded_at.date(), born)),
        "recorded_at": recorded_at,
        "status": "pending" if channels else joined["status"] if joined else "decided",
    }
    if joined:
        reviewed = joined["reviewed"] and not channels and not new_signs
        state = change(context, connection, joined, priority=priority, reviewed=reviewed, **present)
    else:
        opening: dict[str, Any] = {"patient_id": upload.patient_id, "priority": priority}
        opening |= {"date_uncertain": dating.date_uncertain}
        state = open_assessment(context, connection, **opening, **present)

    upload_id, owners = new_id(), {"assessment_id": state["id"], "patient_id": upload.patient_id}
    received = {
        "id": upload_id,
        "sender_id": upload.sender.id,
        "idempotency_key": upload.idempotency_key,
        "fingerprint": fingerprint,
        **asdict(dating),
        "answers": answers and answers.model_dump(exclude_none=True),
        "in_clinic": upload.sender.patient_id is None,
        "recorder": recorder and recorder.model_dump(),
        "setup": recorder and recorder.setup,
    }
    connection.execute(_INSERT_UPLOAD, received | owners)
    rows = [
        file | owners | {"upload_id": upload_id, "channel": channel} for channel, file in channels.items()
    ]
    if rows:
        connection.execute(_INSERT_RECORDING, rows)
        context.queues.enqueue(connection, EXTRACT, upload_id)
    action = "upload" if rows else "send_answers"
    audit.record(connection, upload.sender, action, upload.patient_id, subject_id=state["id"])
    if new_signs:
        tell_care_team(context, connection, state, "warning_sign")
    return str(state["id"])


def take_answers(context: Context, upload: Upload) -> str:
    """Answers that come alone are an upload with no files. No date is a reason to refuse them."""
    fields, fingerprint = upload.fields, _fingerprint({}, upload.fields.answers)
    with context.database.write() as connection:
        patient = own_patient(connection, upload.sender, upload.patient_id, lock=True)
        if assessment_id := _sent_before(connection, upload, fingerprint):
            return assessment_id
        dating = date_upload(
            fields.recorded_at,
            doubted=fields.date_uncertain,
            cannot_wait=True,
            sender=upload.sender,
            patient=patient,
        )
        return _commit(context, connection, upload, patient.birth_date, dating, fingerprint, {})


def take_upload(context: Context, sandbox: Sandbox, upload: Upload) -> str:
    """Returns the assessment's id once the objects, the rows and the job are all durable."""
    files: dict[Channel, dict[str, Any]] = {}
    objects: dict[str, bytes] = {}
    holds_both: dict[Channel, bool] = {}
    for part, data in sorted(upload.files.items()):
        info, key = _inspect(sandbox, upload.files, part), new_object_key()
        objects[key], holds_both[part] = data, info["holds_both"]
        files[part] = {name: info[name] for name in ("duration_s", "media_type", "extension")}
        files[part] |= {
            "object_key": key,
            "sha256": hashlib.sha256(data).hexdigest(),
            "size_bytes": len(data),
        }
    channels = {channel: files[part] for channel, part in channel_sources(holds_both).items()}
    answers = upload.fields.answers
    fingerprint = _fingerprint(channels, answers)

    with context.database.write() as connection:
        if assessment_id := _sent_before(connection, upload, fingerprint):
            return assessment_id
        dating = date_upload(
            upload.fields.recorded_at,
            doubted=upload.fields.date_uncertain,
            cannot_wait=bool(answers and answers.warning_signs),
            sender=upload.sender,
            patient=own_patient(connection, upload.sender, upload.patient_id),
        )
        expect_objects(connection, objects, upload.patient_id)
    _store(context, objects)
    try:
        with context.database.write() as connection:
            born = own_patient(connection, upload.sender, upload.patient_id, lock=True).birth_date
            # A retry may have raced its first attempt. The sweep takes the loser's objects.
            if assessment_id := _earlier(connection, upload, fingerprint):
                return assessment_id
            adopt_objects(connection, objects)
            return _commit(context, connection, upload, born, dating, fingerprint, channels)
    except NotFound:
        # The patient was erased meanwhile, perhaps before these were written.
        with passing_over_outages():
            delete_objects(context, objects)
        raise
