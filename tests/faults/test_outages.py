"""While an upload cannot be made durable it gets 503, and its retry is taken afterwards."""

import time
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
import sqlalchemy as sa
from dbos import DBOSClient

from tests.faults.mishaps import filled, frozen, small_disk
from tests.support import sounds
from tests.support.clinic import Clinic, ok, refused
from tests.support.compose import Composed
from tests.support.deployment import Embedded, eventually
from voxscreen.clinic.tables import loose_objects, patients

pytestmark = pytest.mark.slow
SETTINGS = {"orphan_grace_s": 3, "chore_interval_s": 0.5, "uploads_per_minute": 6000}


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


@pytest.mark.parametrize("server", ["postgres", "minio"])
def test_a_server_is_frozen(composed, server):
    clinician = composed.clinician
    phone = clinician.pair(patient := clinician.enrol())
    with frozen(composed.deployment.processes[server]), ThreadPoolExecutor(13) as threads:
        started = time.monotonic()
        crowd = [threads.submit(turned_away, phone) for _ in range(12)]
        assert status(f"{composed.url}/readyz") == 503 and time.monotonic() - started < 8
        assert status(f"{composed.url}/healthz") == 200
        for upload in crowd:
            upload.result()
        assert time.monotonic() - started < 20
    taken_on_retry(clinician, patient, phone)


def test_damaged_objects_fail_in_plain_sight_and_hold_up_nobody(composed):
    deployment, clinician = composed.deployment, composed.new_user()
    before, worker = deployment.object_keys(), deployment.processes["signal-worker"]
    phone = clinician.pair(clinician.enrol())
    with frozen(worker):
        damaged = [phone.upload(voice=sounds.voice()) for _ in range(17)]
        for key in deployment.object_keys() - before:
            for file in (deployment.loopback.volume("objects") / "voxscreen" / key).rglob("*.*"):
                file.write_bytes(file.read_bytes()[:-5000] + bytes(5000))
        sound = phone.upload(voice=sounds.voice())
    assert clinician.settled(sound)["status"] == "decided"
    assert {clinician.settled(each)["status"] for each in damaged} == {"failed"}
    assert deployment.run("jobs", "list").stdout.count("extract") == 17


def test_a_clean_restart_during_an_outage_counts_against_no_job(composed):
    deployment, clinician = composed.deployment, composed.clinician
    worker, jobs = (
        deployment.processes["signal-worker"],
        DBOSClient(system_database_engine=deployment.engine()),
    )
    with frozen(worker):
        sent = clinician.pair(clinician.enrol()).upload(voice=sounds.voice())
        deployment.processes["minio"].stop()
    try:
        (job,) = eventually(lambda: jobs.list_workflows(name="extract", status="PENDING", load_input=False))
        assert worker.stop() == 0
        (job,) = jobs.list_workflows(workflow_ids=[job.workflow_id], load_input=False)
        assert (job.status, job.recovery_attempts) == ("ENQUEUED", 0)
    finally:
        deployment.revive("minio")
        deployment.revive("signal-worker")
    assert clinician.settled(sent)["status"] == "decided"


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
        clinic = Clinic(deployment)
        clinician = clinic.new_user()
        earlier = clinician.settled(clinician.pair(clinician.enrol()).upload(voice=sounds.voice()))
        phone = clinician.pair(patient := clinician.enrol())
        with filled(disk):
            turned_away(phone)
            assert (status(f"{deployment.url}/healthz"), status(f"{deployment.url}/readyz")) == (200, 503)
            for _ in range(10):
                clinician = clinic.log_in(clinician.email)
            assert len(clinician.items("/v1/assessments")) == 1
            assert clinician.get(f"/v1/recordings/{earlier['recordings'][0]['id']}/original").is_success
            ok(clinician.review(earlier), 201)
            turned_away(phone)
            # Last, since it empties the database's log, which may leave room for an upload.
            ok(clinician.delete(f"/v1/patients/{clinician.enrol()}"), 204)
        taken_on_retry(clinician, patient, phone)
        assert clinician.settled(earlier["id"])["report"] == earlier["report"]
        eventually(lambda: len(deployment.object_keys()) == 2)
