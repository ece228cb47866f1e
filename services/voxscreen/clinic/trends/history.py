"""Reading a patient's points. A judgement reads the same few rows however long the history is."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import UTC, datetime, time, timedelta

import sqlalchemy as sa

from voxscreen.clinic.tables import assessments, milestones, recordings, revisions, uploads
from voxscreen.clinic.trends.points import Point, Source, Visit, visits_of
from voxscreen.clinic.trends.recorders import Setup
from voxscreen.clinic.trends.rule import Baseline
from voxscreen.results.measures import TASKS, Channel
from voxscreen.runtime.storage.columns import Moment
from voxscreen.runtime.storage.database import Row

LATEST, AT_BASELINE = 60, 12
"""How many assessments a judgement reads, at the end of the history and on each side of its baseline."""

_FIRST_MOMENT, _LAST_MOMENT = datetime(1900, 1, 1, tzinfo=UTC), datetime(9000, 1, 1, tzinfo=UTC)
_WHEN = assessments.c.recorded_at
_PATIENT = sa.bindparam("patient", type_=sa.Text)
_START, _UNTIL = (sa.bindparam(name, type_=Moment) for name in ("start", "until"))
_PRESENT = (revisions.c.assessment_id == assessments.c.id) & (revisions.c.revision == assessments.c.revision)
THEIRS = (
    sa.select(*assessments.c["id", "recorded_at", "date_uncertain", "minor", "verdict", "reviewed"])
    .add_columns(revisions.c.report)
    .outerjoin_from(assessments, revisions, _PRESENT)
    .where(assessments.c.patient_id == _PATIENT, assessments.c.withdrawn_at.is_(None))
    # Answers that came alone are no visit.
    .where((assessments.c.status != "decided") | (assessments.c.revision > 0))
)
"""What `points_of` needs of each assessment."""
_COUNTING = THEIRS.where(
    assessments.c.voice_scored | assessments.c.speech_scored, ~assessments.c.date_uncertain, _WHEN <= _UNTIL
)
_LATEST = _COUNTING.order_by(_WHEN.desc()).limit(LATEST)
_JUST_AFTER = _COUNTING.where(_WHEN >= _START).order_by(_WHEN).limit(AT_BASELINE)
_JUST_BEFORE = _COUNTING.where(_WHEN < _START).order_by(_WHEN.desc()).limit(AT_BASELINE)
_SOURCES = (
    sa.select(*recordings.c["assessment_id", "channel"], *uploads.c["sender_id", "in_clinic", "setup"])
    .join_from(recordings, uploads, recordings.c.upload_id == uploads.c.id)
    .where(
        recordings.c.assessment_id.in_(sa.bindparam("ids", expanding=True)), recordings.c.state == "scored"
    )
)
_BASELINE = (
    sa.select(*milestones.c["id", "day", "baseline"])
    .where(milestones.c.patient_id == _PATIENT, milestones.c.baseline.is_not(None))
    .where(milestones.c.day < sa.bindparam("day"))
    .order_by(milestones.c.day.desc(), milestones.c.created_at.desc())
    .limit(1)
)


def _sources(connection: sa.Connection, rows: Sequence[Row]) -> dict[str, dict[Channel, Source]]:
    """What a recording does not say of its recorder is taken from the device's last word, or its first."""
    place = {row.id: index for index, row in enumerate(rows)}
    found = connection.execute(_SOURCES, {"ids": list(place)})
    # Clinicians take turns at the clinic's microphone.
    made = sorted(
        (place[key], key, channel, ("clinic" if in_clinic else sender, TASKS[channel].sensor), setup or {})
        for key, channel, sender, in_clinic, setup in found
    )
    known: defaultdict[tuple[str, str], Setup] = defaultdict(dict)
    for *_, sensor, setup in made:
        known[sensor] = setup | known[sensor]
    sources: defaultdict[str, dict[Channel, Source]] = defaultdict(dict)
    for _, key, channel, sensor, setup in made:
        known[sensor] = known[sensor] | setup
        sources[key][channel] = Source(sensor[0], known[sensor])
    return sources


def points_of(connection: sa.Connection, rows: Sequence[Row]) -> list[Point]:
    """Oldest first, from rows of `THEIRS` in any order."""
    rows = sorted({row.id: row for row in rows}.values(), key=lambda row: (row.recorded_at, row.id))
    sources = _sources(connection, rows)
    return [
        Point(
            id=row.id,
            recorded_at=row.recorded_at,
            report=row.report or {},
            sources=sources.get(row.id, {}),
            date_uncertain=row.date_uncertain,
            # A verdict is about the revision that was reviewed, and a retake may have joined since.
            sent_back=row.reviewed and row.verdict == "retake",
            minor=row.minor,
        )
        for row in rows
    ]


def read_history(
    connection: sa.Connection, patient_id: str, until: datetime = _LAST_MOMENT
) -> tuple[list[Visit], Baseline | None]:
    """What it takes to judge the last visit up to that time."""
    asked = {"patient": patient_id, "until": until}
    rows = list(connection.execute(_LATEST, asked))
    if not rows:
        return [], None
    milestone = connection.execute(
        _BASELINE, {"patient": patient_id, "day": rows[0].recorded_at.date()}
    ).first()
    baseline = None
    if milestone:
        start = datetime.combine(milestone.day + timedelta(days=1), time(), UTC)
        baseline = Baseline(milestone.id, start, milestone.baseline)
    if len(rows) == LATEST:
        asked["start"] = baseline.start if baseline else _FIRST_MOMENT
        rows += connection.execute(_JUST_AFTER, asked)
        if baseline and baseline.side == "before":
            rows += connection.execute(_JUST_BEFORE, asked)
    return visits_of(points_of(connection, rows)), baseline
