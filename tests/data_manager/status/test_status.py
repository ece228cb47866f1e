import json
import shutil
from datetime import timedelta

import pytest
import sqlalchemy as sa

from tests.support import sounds
from tests.support.clinic import Clinic, ok
from tests.support.in_process import InProcess
from voxscreen.clinic.assessments import fail_recordings
from voxscreen.clinic.jobs import ANNOUNCE, EXTRACT
from voxscreen.clinic.tables import audit
from voxscreen.runtime.fields import now
from voxscreen.runtime.jobs.queues import record_failure


@pytest.fixture(scope="module")
def own(tmp_path_factory):
    with InProcess(tmp_path_factory.mktemp("status")) as deployment:
        yield Clinic(deployment)


def status(clinic):
    return ok(clinic.admin.get("/v1/status"))


def test_a_failed_recording_is_listed_with_nothing_clinical_and_its_retry_decides_it(own):
    deployment, clinician = own.deployment, own.new_user()
    phone = clinician.pair(patient := clinician.enrol("Unmistakable Patientname"))
    deployment.paused = True
    assessment_id = phone.upload(voice=sounds.voice(hoarse=True))
    _, task = deployment.queues.due.pop()
    with deployment.context.database.write() as connection:
        fail_recordings(deployment.context, connection, task.key)
        record_failure(connection, EXTRACT, task.key, "it stopped every worker that took it")
    deployment.paused = False

    shown = status(own)
    assert not any(
        private in json.dumps(shown) for private in ("Unmistakable", patient, assessment_id, task.key)
    )
    (failure,) = shown["failed_jobs"]["items"]
    assert ok(own.admin.post(f"/v1/status/failed-jobs/{failure['id']}/retry")) == {"queued": 1}
    assert clinician.settled(assessment_id)["outcome"] == "pathological"
    assert status(own)["failed_jobs"] == {"count": 0, "items": []}
    assert "retry_job" in [entry["action"] for entry in own.admin.items("/v1/audit", actor_id=own.admin.id)]


def test_a_long_list_of_failures_is_counted_whole_and_retried_whole(own):
    with own.deployment.context.database.write() as connection:
        for number in range(60):
            record_failure(connection, ANNOUNCE, str(number), "ValueError")
    failures = status(own)["failed_jobs"]
    assert (failures["count"], len(failures["items"])) == (60, 50)
    assert ok(own.admin.post("/v1/status/failed-jobs/retry")) == {"queued": 60}


def test_only_a_backup_that_finished_counts(own, tmp_path):
    def after(action, days_ago):
        moment = now() - timedelta(days=days_ago)
        entry = {"actor_id": "command-line", "actor_kind": "operator", "request_id": "", "created_at": moment}
        with own.deployment.engine().begin() as connection:
            connection.execute(sa.insert(audit), entry | {"action": action})
        backup = status(own)["backup"]
        return bool(backup["finished_at"]), bool(backup["unfinished_since"]), backup["overdue"]

    assert after("back_up", 4) == (False, True, True)
    assert after("finish_backup", 3) == (True, False, True)
    assert after("back_up", 1) == (True, True, True)
    assert own.deployment.run("backup", tmp_path / "clinic.tar", "--plain").returncode == 0
    backup = status(own)["backup"]
    assert (backup["unfinished_since"], backup["overdue"]) == (None, False)


def test_the_disk_is_the_data_folders_and_a_store_in_trouble_is_named(own):
    folder = own.deployment.data_dir
    disk = status(own)["disk"]
    assert (disk["total_bytes"], disk["store_error"]) == (shutil.disk_usage(folder).total, None)
    (folder / "objects").rename(folder / "moved")
    try:
        assert "unavailable" in status(own)["disk"]["store_error"]
    finally:
        (folder / "moved").rename(folder / "objects")
