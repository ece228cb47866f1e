"""A clinician's labelled recordings, as a folder that `voxscreen train` reads."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import sqlalchemy as sa

from voxscreen.clinic.callers import Caller
from voxscreen.clinic.findings import GrbasRatings
from voxscreen.clinic.pairings import has_withdrawn_consent
from voxscreen.clinic.sittings.dating import is_before_birth
from voxscreen.clinic.tables import assessments, patients, recordings
from voxscreen.data_manager.exports.archive import Member
from voxscreen.data_manager.exports.batches import assessment_batches, audited, rows_by_assessment
from voxscreen.data_manager.exports.originals import Originals, audio_name
from voxscreen.data_manager.exports.spreadsheet import as_text, csv_bytes
from voxscreen.data_manager.findings.queries import FINDINGS
from voxscreen.data_manager.worklist.schemas import Filters
from voxscreen.results.minors import age_on
from voxscreen.runtime.context import Context
from voxscreen.runtime.storage.database import Row

_OLDEST_YEARS = 120
# The longest phonation is only timed, and trains nothing.
_USABLE = sa.and_(
    recordings.c.state == "scored", recordings.c.object_key.is_not(None), recordings.c.channel != "phonation"
)
_VERDICT = sa.case((assessments.c.reviewed, assessments.c.verdict))
# An examination outranks a verdict, which may rest on the recording alone.
_LABEL = sa.func.coalesce(assessments.c.confirmed, _VERDICT)
_LABELLED = (
    sa.select(
        *assessments.c["id", "patient_id", "recorded_at", "date_uncertain", "confirmed"],
        _LABEL.label("label"),
        *patients.c["birth_date", "sex"],
    )
    .join_from(assessments, patients)
    .where(_LABEL.is_not(None), assessments.c.status == "decided", _VERDICT.is_distinct_from("retake"))
    .where(sa.exists().where(recordings.c.assessment_id == assessments.c.id, _USABLE))
    .where(~has_withdrawn_consent(assessments.c.patient_id))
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
    diagnoses: str | None
    severity: float | None
    voice: str | None
    egg: str | None
    speech: str | None
    confirmed_by_examination: bool
    label_after_score: bool
    findings_after_score: bool | None = None
    breathiness: float | None = None
    roughness: float | None = None
    strain: float | None = None
    grbas_grade: int | None = None
    grbas_roughness: int | None = None
    grbas_breathiness: int | None = None
    grbas_asthenia: int | None = None
    grbas_strain: int | None = None
    vhi_10: int | None = None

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
            found = rows_by_assessment(connection, FINDINGS, batch)
        yield from originals.members([recording for each in usable.values() for recording in each])
        entries += (_with_findings(_entry(row, usable[row.id], originals), found[row.id]) for row in batch)

    disputed = _disputed(entries)
    left_out = {}
    for entry in entries:
        if not entry.files:
            left_out[entry.recording] = "its audio is no longer in the store"
        elif disputed & entry.files:
            left_out[entry.recording] = "the same audio has another patient or another label"
    kept = (entry for entry in entries if entry.recording not in left_out)
    yield Member("manifest.csv", [csv_bytes([_Entry._fields]), csv_bytes(kept)])
    if left_out:
        yield Member("left-out.csv", [csv_bytes([("recording", "reason"), *left_out.items()])])


def _entry(assessment: Row, usable: Sequence[Row], originals: Originals) -> _Entry:
    files = {each.channel: name for each in usable if (name := audio_name(each)) in originals.written}
    age = age_on(assessment.recorded_at.date(), assessment.birth_date)
    dated = not (assessment.date_uncertain or is_before_birth(assessment.recorded_at, assessment.birth_date))
    return _Entry(
        recording=assessment.id,
        speaker=assessment.patient_id,
        label=assessment.label,
        sex=assessment.sex,
        # A birth date such as 1900-01-01 stands for one that is not known, and training would refuse it.
        age=age if dated and age <= _OLDEST_YEARS else None,
        diagnoses=None,
        severity=None,
        voice=files.get("voice"),
        egg=files.get("egg"),
        speech=files.get("speech"),
        confirmed_by_examination=assessment.confirmed is not None,
        # A review is always of a result that its author could see.
        label_after_score=True,
    )


def _with_findings(entry: _Entry, versions: Sequence[Row]) -> _Entry:
    """Not the laryngoscopy or the note: they are prose, and may name the patient."""
    if not versions:
        return entry
    found = versions[-1]
    return entry._replace(
        diagnoses=as_text(";".join(found.diagnoses)),
        label_after_score=found.after_score or not entry.confirmed_by_examination,
        findings_after_score=found.after_score,
        vhi_10=found.vhi_10,
        **{scale: found.cape_v[scale] for scale in ("severity", "breathiness", "roughness", "strain")},
        **{f"grbas_{scale}": found.grbas[scale] for scale in GrbasRatings.model_fields},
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
