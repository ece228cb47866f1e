"""Exports of many batches, and what happens when things change or fail during one."""

import csv
import io
import json
import zipfile
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace
from uuid import uuid4

import pytest
import sqlalchemy as sa

from tests.support import sounds
from tests.support.clinic import ok, refused
from voxscreen.clinic import tables
from voxscreen.clinic.assessments import first_rank
from voxscreen.clinic.callers import Caller
from voxscreen.clinic.errors import NotFound
from voxscreen.data_manager.exports import batches
from voxscreen.data_manager.exports.patient_record import patient_record
from voxscreen.data_manager.exports.spreadsheet import INCOMPLETE, assessments_csv
from voxscreen.data_manager.worklist.schemas import Filters
from voxscreen.errors import Unavailable
from voxscreen.runtime.storage.objects import DamagedObject


@pytest.fixture
def engine(clinic):
    return clinic.deployment.engine()


@pytest.fixture
def database(engine):
    """The deployment's database, for stepping through an export in this process."""
    return SimpleNamespace(read=engine.connect, write=engine.begin)


def add_assessments(engine, clinician, patient, count):
    """Failed ones, which need no recording. They come in threes with the same time."""
    start = datetime.now(UTC) - timedelta(days=400)
    alike = {"patient_id": patient, "status": "failed", "rank": first_rank("failed")}
    rows = [
        alike | {"id": str(uuid4()), "recorded_at": start + timedelta(hours=number // 3)}
        for number in range(count)
    ]
    with engine.begin() as connection:
        connection.execute(
            sa.insert(tables.assessments).values(revision=0, channels=["voice"], priority="routine"), rows
        )
        listed = [alike | {"assessment_id": row["id"], "user_id": clinician.id} for row in rows]
        connection.execute(sa.insert(tables.worklist), listed)
    return [row["id"] for row in rows]


def first_cells(content):
    return [row[0] for row in csv.reader(io.StringIO(content.decode()))][1:]


def test_long_exports_hold_each_assessment_once(clinic, engine):
    clinician = clinic.new_user()
    patient = clinician.enrol()
    theirs = add_assessments(engine, clinician, patient, 2 * batches.ASSESSMENTS_A_BATCH + 1)
    others = add_assessments(engine, clinician, clinician.enrol(), 7)
    entry = {"actor_id": clinician.id, "actor_kind": "clinician", "action": "look", "request_id": ""}
    with engine.begin() as connection:
        connection.execute(sa.insert(tables.audit), [entry | {"patient_id": patient}] * 2100)

    assert sorted(first_cells(clinician.get("/v1/exports/assessments.csv").content)) == sorted(
        theirs + others
    )
    archive = zipfile.ZipFile(io.BytesIO(clinician.get(f"/v1/patients/{patient}/export.zip").content))
    names = [name for name in archive.namelist() if name.startswith("assessments/")]
    assert sorted(json.loads(archive.read(name))["id"] for name in names) == sorted(theirs)
    actions = [entry["action"] for entry in json.loads(archive.read("audit.json"))]
    assert (actions.count("look"), actions.count("export_csv")) == (2100, 1)


def test_reviews_during_a_download_neither_drop_nor_repeat_a_row(clinic, engine, database, monkeypatch):
    monkeypatch.setattr(batches, "PATIENTS_A_BATCH", 2)
    monkeypatch.setattr(batches, "ASSESSMENTS_A_BATCH", 4)
    clinician = clinic.new_user()
    every = [
        each
        for count in (5, 2, 8, 4, 1)
        for each in add_assessments(engine, clinician, clinician.enrol(), count)
    ]
    checked_out = []
    sa.event.listen(engine, "checkout", lambda *_: checked_out.append(True))
    sa.event.listen(engine, "checkin", lambda *_: checked_out.pop())
    received = b""
    for chunk in assessments_csv(database, Caller(clinician.id, "clinician"), Filters()):
        assert not checked_out
        received += chunk
        sent = first_cells(received)
        for moved in (sent[-1], *[each for each in every if each not in sent][:1]):
            ok(clinician.review({"id": moved, "revision": 0}, "retake"), 201)
    assert sorted(first_cells(received)) == sorted(every)


def test_a_csv_that_fails_midway_says_so_in_its_last_row(clinic, engine, database, monkeypatch):
    monkeypatch.setattr(batches, "ASSESSMENTS_A_BATCH", 2)
    clinician = clinic.new_user()
    add_assessments(engine, clinician, clinician.enrol(), 3)
    chunks = assessments_csv(database, Caller(clinician.id, "clinician"), Filters())
    received = next(chunks)
    database.read = sa.create_engine("sqlite://").connect
    assert first_cells(received + next(chunks))[2:] == [INCOMPLETE]
    with pytest.raises(sa.exc.OperationalError):
        next(chunks)


def test_erasing_a_patient_fails_their_export(clinic, engine, database):
    clinician = clinic.new_user()
    patient = clinician.enrol()
    add_assessments(engine, clinician, patient, 1)
    context = SimpleNamespace(database=database, store=None)
    members = patient_record(context, Caller(clinician.id, "clinician"), patient)
    while not next(members).name.startswith("assessments/"):
        pass
    ok(clinician.delete(f"/v1/patients/{patient}"), 204)
    with pytest.raises(NotFound):
        list(members)


@pytest.fixture
def two_reviewed(in_process):
    """The clinician, the two archives' paths, and the recordings' keys. The first is sent on its own."""
    clinician = in_process.new_user()
    patient = clinician.enrol()
    for days, voice in ((2, sounds.voice() + bytes(5 * 2**20)), (1, sounds.voice())):
        recorded_at = datetime.now(UTC) - timedelta(days=days)
        sent = clinician.upload(f"/v1/patients/{patient}/recordings", recorded_at=recorded_at, voice=voice)
        ok(clinician.review(clinician.settled(sent)), 201)
    theirs = sa.select(tables.recordings.c.object_key).filter_by(patient_id=patient).order_by("created_at")
    with in_process.deployment.engine().connect() as connection:
        keys = connection.scalars(theirs).all()
    return clinician, ("/v1/exports/training.zip", f"/v1/patients/{patient}/export.zip"), keys


def failing(monkeypatch, clinic, key, error):
    """The store gives the start of this object, and then the error."""
    store = clinic.deployment.context.store

    def stream(wanted, whole=store.stream):
        yield from whole(wanted) if wanted != key else [b"RIFF"]
        if wanted == key:
            raise error

    monkeypatch.setattr(store, "stream", stream)


def test_an_outage_gives_503_or_breaks_the_download(in_process, two_reviewed, monkeypatch):
    clinician, paths, keys = two_reviewed
    failing(monkeypatch, in_process, keys[1], Unavailable("down"))
    for path in paths:
        with pytest.raises(Unavailable):
            clinician.get(path)
    failing(monkeypatch, in_process, keys[0], Unavailable("down"))
    for path in paths:
        refused(clinician.get(path), 503)


@pytest.mark.parametrize("damaged", [0, 1])
def test_a_damaged_object_is_left_out_of_an_archive(in_process, two_reviewed, monkeypatch, damaged):
    clinician, paths, keys = two_reviewed
    failing(monkeypatch, in_process, keys[damaged], DamagedObject(keys[damaged], "bit rot"))
    for path in paths:
        names = zipfile.ZipFile(io.BytesIO(clinician.get(path).content)).namelist()
        assert sum(name.startswith("audio/") for name in names) == 1
