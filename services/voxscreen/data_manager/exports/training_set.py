"""A clinician's reviewed recordings, as a folder that `voxscreen train` reads."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import sqlalchemy as sa

from voxscreen.clinic.callers import Caller
from voxscreen.clinic.tables import assessments, patients, recordings
from voxscreen.data_manager.exports.archive import Member
from voxscreen.data_manager.exports.batches import assessment_batches, audited, rows_by_assessment
from voxscreen.data_manager.exports.originals import Originals, audio_name
from voxscreen.data_manager.exports.spreadsheet import csv_bytes
from voxscreen.data_manager.worklist.schemas import Filters
from voxscreen.results.minors import age_on
from voxscreen.runtime.context import Context
from voxscreen.runtime.storage.database import Row

_OLDEST_YEARS = 120
# The longest phonation is only timed, and trains nothing.
_USABLE = sa.and_(
    recordings.c.state == "scored", recordings.c.object_key.is_not(None), recordings.c.channel != "phonation"
)
_LABELLED = (
    sa.select(
        *assessments.c["id", "patient_id", "recorded_at", "date_uncertain", "verdict"],
        *patients.c["birth_date", "sex"],
    )
    .join_from(assessments, patients)
    .where(assessments.c.reviewed, assessments.c.status == "decided", assessments.c.verdict != "retake")
    .where(sa.exists().where(recordings.c.assessment_id == assessments.c.id, _USABLE))
)
_RECORDINGS = sa.select(
    *recordings.c["assessment_id", "channel", "object_key", "sha256", "extension", "size_bytes"]
).where(_USABLE)


class _Entry(NamedTuple):
    recording: str
    speaker: str
    label: str
    sex: str
    age: int | None
    diagnoses: None
    severity: None
    voice: str | None
    egg: str | None
    speech: str | None

    @property
    def files(self) -> set[str]:
        return {file for file in (self.voice, self.egg, self.speech) if file}


def training_set(context: Context, clinician: Caller) -> Iterator[Member]:
    """The manifest comes last, so that it lists only audio that is in the archive."""
    database, originals = context.database, Originals(context.store)
    entries: list[_Entry] = []
    batches = assessment_batches(database, clinician, Filters(), _LABELLED)
    for batch in audited(database, clinician, "export_training", batches):
        with database.read() as connection:
            usable = rows_by_assessment(connection, _RECORDINGS, batch)
        yield from originals.members([recording for each in usable.values() for recording in each])
        entries += (_entry(row, usable[row.id], originals) for row in batch)

    disputed = _disputed(entries)
    left_out = {}
    for entry in entries:
        if not entry.files:
            left_out[entry.recording] = "its audio is no longer in the store"
        elif disputed & entry.files:
            left_out[entry.recording] = "the same audio has another patient or another verdict"
    kept = (entry for entry in entries if entry.recording not in left_out)
    yield Member("manifest.csv", [csv_bytes([_Entry._fields]), csv_bytes(kept)])
    if left_out:
        yield Member("left-out.csv", [csv_bytes([("recording", "reason"), *left_out.items()])])


def _entry(assessment: Row, usable: Sequence[Row], originals: Originals) -> _Entry:
    files = {each.channel: name for each in usable if (name := audio_name(each)) in originals.written}
    age = age_on(assessment.recorded_at.date(), assessment.birth_date)
    return _Entry(
        recording=assessment.id,
        speaker=assessment.patient_id,
        label=assessment.verdict,
        sex=assessment.sex,
        # A birth date such as 1900-01-01 stands for one that is not known, and training would refuse it.
        age=age if 0 <= age <= _OLDEST_YEARS and not assessment.date_uncertain else None,
        diagnoses=None,
        severity=None,
        voice=files.get("voice"),
        egg=files.get("egg"),
        speech=files.get("speech"),
    )


def _disputed(entries: Sequence[_Entry]) -> set[str]:
    """Files with two speakers or two labels. One is wrong, and training refuses a manifest with both."""
    first: dict[str, _Entry] = {}
    return {
        file
        for entry in entries
        for file in entry.files
        if ((seen := first.setdefault(file, entry)).speaker, seen.label) != (entry.speaker, entry.label)
    }
