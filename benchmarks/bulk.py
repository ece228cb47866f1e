"""Each kind of bulk work in a clinic of 5,000 patients, and how long an upload waits meanwhile."""

import hashlib
import os
import shutil
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from statistics import median

import pyrage
import sqlalchemy as sa

from benchmarks.large_clinic import (
    ALSO_LONG,
    EMAIL,
    LONG,
    PER_PATIENT,
    context_of,
    large_clinic,
    numbered_id,
)
from benchmarks.load import SHAPES, Client, Upload, forget_peak, peak_mb, roots
from benchmarks.measuring import elapsed_ms, table
from tests.support import sounds
from tests.support.deployment import Embedded
from voxscreen.clinic.tables import recordings
from voxscreen.data_manager.inbox.shelving import shelve_handed_over
from voxscreen.data_manager.recordings.loose_objects import expire_audio
from voxscreen.ml_worker.features import drop_expired_features

_SETTINGS = {"backup_passphrase": "a passphrase for a benchmark"}


def _store_audio(deployment, context):
    """One long history gets files of 130 kB, and the other sittings none."""
    theirs, put = recordings.c.patient_id == numbered_id(LONG), context.store.put
    if deployment.shape == "compose":
        store = deployment.s3()

        def put(key, data):
            store.put_object(Bucket="voxscreen", Key=key, Body=data)

    with context.database.read() as connection:
        rows = connection.execute(sa.select(*recordings.c["id", "object_key"]).where(theirs)).all()
    stored = []
    for key, object_key in rows:
        put(object_key, data := sounds.voice() + key.encode())
        stored.append({"recording": key, "sha256": hashlib.sha256(data).hexdigest()})
    with context.database.write() as connection:
        connection.execute(sa.update(recordings).filter_by(id=sa.bindparam("recording")), stored)
        connection.execute(sa.update(recordings).where(~theirs), {"object_key": None})


def _command(deployment, *arguments):
    done = deployment.run(*arguments)
    assert done.returncode == 0, done.stderr


def _work(clinic, folder, size):
    deployment, clinician = clinic.deployment, clinic.log_in(EMAIL)
    context, long = context_of(deployment, audio_retention_days=500), f"/v1/patients/{numbered_id(LONG)}"
    _store_audio(deployment, context)
    ask, send = Client(clinic, clinician).ask, Client(clinic, clinician).send
    yield "nothing", partial(time.sleep, 2)
    yield "a patient's export, 1,000 sittings", partial(ask, "GET", f"{long}/export.zip")
    yield "CSV of a fifth of all", partial(ask, "GET", "/v1/exports/assessments.csv?outcome=pathological")
    yield "backup, plain", partial(_command, deployment, "backup", "--plain", folder / "plain")
    yield "backup, encrypted", partial(_command, deployment, "backup", folder / "sealed")
    yield "retention, 500 recordings", partial(expire_audio, context)
    yield "marking an inbox read", partial(send, "POST", "/v1/notifications/read", {"up_to": 10**9})
    colleague = clinic.new_user()
    yield "a colleague joins, 1,000 sittings", partial(ask, "PUT", f"{long}/care-team/{colleague.id}")
    duplicate = {"duplicate_id": numbered_id(ALSO_LONG), "share_with": [colleague.id]}
    ask("DELETE", f"{long}/care-team/{colleague.id}")
    yield "merging 1,000 sittings into 1,000", partial(send, "POST", f"{long}/merge", duplicate)
    with context.database.write() as connection:
        oldest = sa.update(recordings).filter_by(patient_id=numbered_id(LONG), object_key=None)
        dropped = connection.execute(oldest.values(features_expire_at=recordings.c.created_at)).rowcount
    yield f"dropping the features of {dropped:,}", partial(drop_expired_features, context)
    yield "erasing 2,000 sittings", partial(ask, "DELETE", long)
    leave = partial(Client(clinic, clinic.admin).send, "POST", f"/v1/users/{clinician.id}/deactivate")
    yield f"handing over {size // PER_PATIENT:,} patients", partial(leave, {"handover_to": colleague.id})
    yield "shelving the leaver's inbox", partial(shelve_handed_over, context)


def _beside_uploads(clinic, work):
    clinician, upload = clinic.new_user(), Upload(1.26, ["voice"])
    client, services = Client(clinic, clinician), roots(clinic.deployment)
    service = services.get("data-manager") or services["all five"]
    for name, act in work:
        send, waits = partial(client.upload, clinician.enrol(), upload), []
        forget_peak(service)
        before_mb = peak_mb(service)
        with ThreadPoolExecutor(1) as thread:
            running = thread.submit(elapsed_ms, act)
            while not (waits and running.done()):
                time.sleep(0.05)
                waits.append(elapsed_ms(send))
        yield name, running.result() / 1000, median(waits), max(waits), peak_mb(service) - before_mb


def _backup(folder):
    """What any program would take over the same bytes shows how much of the time is the rows'."""

    def write(how):
        with (folder / "plain").open("rb") as source, (folder / "copy").open("wb") as target:
            how(source, target)
            target.flush()
            os.fsync(target.fileno())

    restored, key = Embedded(folder / "restored", **_SETTINGS), pyrage.x25519.Identity.generate().to_public()
    for name, work in {
        "restoring it to SQLite": partial(_command, restored, "restore", folder / "sealed"),
        "backing that up, encrypted": partial(_command, restored, "backup", folder / "again"),
        "copying the bare archive": partial(write, shutil.copyfileobj),
        "encrypting it with age's Rust library": partial(write, partial(pyrage.encrypt_io, recipients=[key])),
    }.items():
        yield name, elapsed_ms(work) / 1000


def run(options):
    size = 20_000 if options.quick else 100_000
    header = ("", "s", "an upload meanwhile: median ms", "longest", "growth of memory, MB")
    for shape in options.shape or SHAPES:
        with tempfile.TemporaryDirectory() as name:
            with large_clinic(shape, size, folder := Path(name), **_SETTINGS) as clinic:
                rows = _beside_uploads(clinic, _work(clinic, folder, size))
                table(f"Bulk work among {size:,} assessments, {shape}", header, rows)
            megabytes = (folder / "sealed").stat().st_size / 1e6
            table(f"That backup of {megabytes:.0f} MB, with nothing else running", ("", "s"), _backup(folder))
