"""Reading what a patient's device may see."""

import sqlalchemy as sa

from voxscreen.clinic.callers import Caller
from voxscreen.clinic.errors import NotFound
from voxscreen.clinic.tables import assessments, devices, recordings, uploads
from voxscreen.data_manager.me.schemas import Progress, Retake
from voxscreen.languages.words import say
from voxscreen.results.measures import CHANNELS, advice

_STATUS = sa.select(*assessments.c["status", "withdrawn_at"]).filter_by(
    id=sa.bindparam("id"), patient_id=sa.bindparam("patient")
)
_RECEIVED = sa.select(sa.func.max(recordings.c.created_at)).filter_by(assessment_id=sa.bindparam("id"))
_RECORDINGS = (
    sa.select(*recordings.c["channel", "state", "result"], uploads.c.sender_id)
    .join(uploads)
    .where(recordings.c.assessment_id == sa.bindparam("id"))
    .order_by(recordings.c.created_at)
)


def _retakes(connection: sa.Connection, device: Caller, assessment_id: str, language: str) -> list[Retake]:
    """For this device's own recordings: a good EGG does not make up for a voice that needs a retake."""
    rows = connection.execute(_RECORDINGS, {"id": assessment_id}).all()
    latest = {row.channel: row for row in rows}
    own = {row.channel for row in rows if row.sender_id == device.id} or set(latest)
    retakes = []
    for row in (latest[channel] for channel in CHANNELS if channel in own):
        if row.state == "retake":
            told = [advice(row.channel, problem["code"], language) for problem in row.result["problems"]]
            retakes.append(Retake(channel=row.channel, advice=told))
        elif row.state == "failed":
            retakes.append(Retake(channel=row.channel, advice=[say("advice.failed", language)]))
    return retakes


def progress(connection: sa.Connection, device: Caller, assessment_id: str, language: str) -> Progress:
    found = connection.execute(_STATUS, {"id": assessment_id, "patient": device.patient_id}).first()
    if found is None:
        raise NotFound("assessment")
    if found.withdrawn_at:
        # The clinic has it, and there is nothing to wait for or to record again.
        return Progress(id=assessment_id, status="decided", retake=False, advice=[], retakes=[])
    retakes = _retakes(connection, device, assessment_id, language)
    lines = list(dict.fromkeys(line for retake in retakes for line in retake.advice))
    return Progress(
        id=assessment_id,
        status=found.status,
        retake=bool(lines),
        advice=lines,
        retakes=retakes,
        received_at=connection.scalar(_RECEIVED, {"id": assessment_id}),
    )


def phones_of(connection: sa.Connection, patient_id: str) -> list[str]:
    return list(connection.scalars(sa.select(devices.c.id).filter_by(patient_id=patient_id, kind="phone")))
