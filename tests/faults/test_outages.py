"""While an upload cannot be made durable it gets 503, and its retry is taken afterwards."""

import errno
import os
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import httpx
import pytest
import sqlalchemy as sa

from tests.support import sounds
from tests.support.clinic import Clinic, refused
from tests.support.compose import Composed
from tests.support.deployment import Embedded, eventually
from voxscreen.clinic.tables import loose_objects, patients

SETTINGS = {"orphan_grace_s": 3, "chore_interval_s": 0.5}


@contextmanager
def small_disk(folder):
    """A file system of its own where that is allowed, and otherwise a plain folder."""
    folder.mkdir(parents=True)
    if os.geteuid() == 0:
        subprocess.run(["mount", "-t", "tmpfs", "-o", "size=64m", "tmpfs", folder], capture_output=True)
    try:
        yield folder
    finally:
        if folder.is_mount():
            subprocess.run(["umount", "--lazy", folder], check=True)


@contextmanager
def filled(disk):
    if not disk.is_mount():
        pytest.skip("needs the right to mount a small tmpfs")
    filler = disk / "filler"
    try:
        with filler.open("wb", buffering=0) as file, pytest.raises(OSError) as full:
            while True:
                file.write(bytes(2**20))
        assert full.value.errno == errno.ENOSPC
        yield
    finally:
        filler.unlink()


@pytest.fixture(scope="module")
def composed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("outages")
    with small_disk(folder / "volumes/objects"), Composed(folder, **SETTINGS) as deployment:
        clinic = Clinic(deployment)
        clinic.clinician = clinic.new_user()
        yield clinic


def status(url):
    return httpx.get(url, timeout=30, trust_env=False).status_code


def turned_away(phone):
    reply = phone.send_recording(key="once", voice=sounds.voice())
    refused(reply, 503, "unavailable")
    assert int(reply.headers["Retry-After"]) > 0


def taken_on_retry(clinician, patient, phone):
    eventually(lambda: phone.send_recording(key="once", voice=sounds.voice()).status_code != 503, every_s=0.5)
    (listed,) = clinician.items("/v1/assessments", patient_id=patient)
    assessment = clinician.settled(listed["id"])
    assert (assessment["status"], assessment["revision"]) == ("decided", 1)


@pytest.mark.parametrize(
    ("server", "still_ready"),
    [("postgres", ()), ("minio", ("gateway", "ml-worker", "notifier"))],
)
def test_a_server_is_down(composed, server, still_ready):
    deployment, clinician = composed.deployment, composed.clinician
    phone = clinician.pair(patient := clinician.enrol())
    deployment.processes[server].stop()
    try:
        turned_away(phone)
        assert (status(f"{composed.url}/healthz"), status(f"{composed.url}/readyz")) == (200, 503)
        for name in ("gateway", "data-manager", "signal-worker", "ml-worker", "notifier"):
            url, ready = deployment.metrics_url(name), name in still_ready
            assert (status(f"{url}/healthz"), status(f"{url}/readyz")) == (200, 200 if ready else 503), name
            assert f"voxscreen_ready {ready:.1f}" in httpx.get(f"{url}/metrics", trust_env=False).text
    finally:
        deployment.revive(server)
    taken_on_retry(clinician, patient, phone)


def test_the_object_stores_disk_is_full(composed):
    clinician = composed.clinician
    phone = clinician.pair(patient := clinician.enrol())
    with filled(composed.deployment.loopback.volume("objects")):
        turned_away(phone)
    taken_on_retry(clinician, patient, phone)


def test_an_object_orphaned_by_a_crash_is_swept(composed):
    deployment, clinician = composed.deployment, composed.clinician
    phone = clinician.pair(patient := clinician.enrol())
    clinician.settled(clinician.pair(clinician.enrol()).upload(voice=sounds.voice()))
    with deployment.engine().connect() as connection, ThreadPoolExecutor(1) as thread:
        eventually(lambda: not connection.scalar(sa.select(loose_objects)))
        kept = deployment.object_keys()
        # The patient's lock holds the upload between storing its object and committing its rows.
        connection.execute(sa.select(patients.c.id).filter_by(id=patient).with_for_update())
        upload = thread.submit(turned_away, phone)
        eventually(lambda: deployment.object_keys() - kept)
        deployment.processes["data-manager"].kill()
        upload.result()
    assert deployment.object_keys() > kept
    deployment.revive("data-manager")
    eventually(lambda: deployment.object_keys() == kept)
    taken_on_retry(clinician, patient, phone)


def test_the_embedded_shapes_disk_is_full(tmp_path):
    with small_disk(tmp_path / "data") as disk, Embedded(tmp_path, **SETTINGS) as deployment:
        clinician = Clinic(deployment).new_user()
        earlier = clinician.settled(clinician.pair(clinician.enrol()).upload(voice=sounds.voice()))
        phone = clinician.pair(patient := clinician.enrol())
        with filled(disk):
            turned_away(phone)
            assert (status(f"{deployment.url}/healthz"), status(f"{deployment.url}/readyz")) == (200, 503)
        taken_on_retry(clinician, patient, phone)
        assert clinician.settled(earlier["id"])["report"] == earlier["report"]
        eventually(lambda: len(deployment.object_keys()) == 2)
