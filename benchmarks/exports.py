"""Each export on a clinic of 10 and of 10,000 assessments, with the data manager's memory."""

import hashlib
import threading
from datetime import timedelta
from functools import partial
from statistics import median
from uuid import uuid4

import numpy as np
import psutil
import sqlalchemy as sa

from benchmarks.load import deployed, family_mb
from benchmarks.measuring import elapsed_ms, table
from tests.support import sounds
from tests.support.clinic import ok
from voxscreen.acoustics.audio.encoding import wav_bytes
from voxscreen.clinic import tables
from voxscreen.data_manager.exports.batches import ASSESSMENTS_A_BATCH

COPIED = ("assessments", "worklist", "uploads", "recordings", "revisions", "reviews")


def fill(clinic, count, name):
    """Copies of one real reviewed assessment. Each has its own hash, so its audio is read again."""
    clinician = clinic.new_user()
    patient = clinician.enrol(name)
    sent = clinician.upload(
        f"/v1/patients/{patient}/recordings", voice=sounds.voice(), answers={"smoking": True}
    )
    ok(clinician.review(clinician.settled(sent), message="Rest your voice. " * 10), 201)
    store = clinic.deployment.s3()
    keys = [f"recordings/00/{uuid4()}" for _ in range(min(count, ASSESSMENTS_A_BATCH))]
    for key in keys:
        store.put_object(Bucket="voxscreen", Key=key, Body=sounds.voice())
    with clinic.deployment.engine().begin() as connection:
        ids = [(str(uuid4()), str(uuid4())) for _ in range(count - 1)]
        for copied in (getattr(tables, name) for name in COPIED):
            key = copied.c.id if copied is tables.assessments else copied.c.assessment_id
            original = connection.execute(sa.select(copied).where(key == sent)).one()._asdict()
            copies = []
            for number, (assessment, upload) in enumerate(ids):
                own = {"assessments": assessment, "uploads": upload}.get(copied.name, str(uuid4()))
                new = {"id": own, "assessment_id": assessment, "upload_id": upload}
                new["sha256"] = hashlib.sha256(upload.encode()).hexdigest()
                new["object_key"] = keys[number % len(keys)]
                if "recorded_at" in original:
                    new["recorded_at"] = original["recorded_at"] - timedelta(hours=number + 1)
                copies.append({column: new.get(column, value) for column, value in original.items()})
            connection.execute(sa.insert(copied), copies)
    return clinician, patient, sent


def spread(clinic, clinician, patient):
    """Gives each of the patient's assessments a patient of its own."""
    with clinic.deployment.engine().begin() as connection:
        original = connection.execute(sa.select(tables.patients).filter_by(id=patient)).one()._asdict()
        ids = connection.scalars(sa.select(tables.assessments.c.id).filter_by(patient_id=patient)).all()
        connection.execute(sa.insert(tables.patients), [original | {"id": each} for each in ids])
        teams = [{"patient_id": each, "user_id": clinician.id, "sort_name": ""} for each in ids]
        connection.execute(sa.insert(tables.care_teams), teams)
        for key in (tables.assessments.c.id, tables.worklist.c.assessment_id):
            connection.execute(sa.update(key.table).filter_by(patient_id=patient).values(patient_id=key))


def measure(service, clinician, what, path, runs):
    peak, done = [family_mb(service)], threading.Event()

    def watch():
        while not done.wait(0.03 if runs > 1 else 0.3):
            peak.append(family_mb(service))

    def download():
        with clinician.stream("GET", path) as reply:
            return sum(map(len, reply.raise_for_status().iter_raw()))

    milliseconds = median(elapsed_ms(download) for _ in range(runs))
    # Watching memory takes a core of its own, so it gets a download of its own.
    watcher = threading.Thread(target=watch)
    watcher.start()
    size = download()
    done.set()
    watcher.join()
    return path.rsplit("/")[-1], what, size / 2**20, milliseconds, max(peak)


def _exports(clinic, many):
    timed = partial(measure, psutil.Process(clinic.deployment.processes["data-manager"].popen.pid))
    for count, name, script in ((10, "Ann Example", "Latin"), (many, "王小明", "Chinese")):
        clinician, patient, assessment = fill(clinic, count, name)
        for form in ("report.pdf", "fhir"):
            yield timed(clinician, f"a {script} name", f"/v1/assessments/{assessment}/{form}", 5)
        for path in ("exports/assessments.csv", "exports/training.zip", f"patients/{patient}/export.zip"):
            yield timed(clinician, f"{count:,} assessments", f"/v1/{path}", 5 if count == 10 else 1)
    spread(clinic, clinician, patient)
    yield timed(clinician, f"{many:,} patients", "/v1/exports/assessments.csv", 1)
    patient = clinician.enrol()
    for seed in range(4):
        largest = wav_bytes(np.random.default_rng(seed).normal(0, 0.1, 192_000 * 119).astype("f4"), 192_000)
        clinician.settled(clinician.upload(f"/v1/patients/{patient}/recordings", voice=largest))
    yield timed(clinician, "four recordings of 44 MB", f"/v1/patients/{patient}/export.zip", 1)


def run(options):
    with deployed("compose") as clinic:
        header = ("export", "of", "MB", "ms", "data manager's peak MB")
        table("Downloads over HTTP, compose", header, _exports(clinic, 1000 if options.quick else 10_000))
