"""Corrections that cross each other, on the database where locks are of rows and can wait in a circle."""

import random
from concurrent.futures import ThreadPoolExecutor

import pytest
import sqlalchemy as sa

from tests.support import sounds
from tests.support.clinic import Clinic, ok
from tests.support.compose_postgres import lone_postgres
from tests.support.in_process import InProcess
from voxscreen.clinic.tables import assessments, recordings, uploads, worklist
from voxscreen.runtime.fields import new_id


@pytest.fixture(scope="module")
def clinic(request, tmp_path_factory):
    url = lone_postgres(request, tmp_path_factory.mktemp("postgres")).url.render_as_string(
        hide_password=False
    )
    with InProcess(tmp_path_factory.mktemp("at-once"), database_url=url) as deployment:
        with pytest.MonkeyPatch.context() as patch:
            # For the command that adds the admin.
            patch.setenv("VOXSCREEN_DATABASE_URL", url)
            clinic = Clinic(deployment)
        yield clinic


def test_no_order_of_corrections_loses_a_recording_or_waits_for_ever(clinic, clinician):
    shuffler, clinic.deployment.paused = random.Random(0), True
    for _ in range(6):
        one, other = clinician.enrol(), clinician.enrol()
        first, second = (
            clinician.upload(f"/v1/patients/{each}/recordings", voice=sounds.silence())
            for each in (one, other)
        )
        number = {"name": "Any", "birth_date": "1970-01-01", "sex": "male"}
        number["identifiers"] = [{"system": "MRN", "value": new_id()}]
        calls = [
            ("POST", f"/v1/assessments/{first}/move", {"patient_id": other, "reason": "Swapped"}),
            ("POST", f"/v1/assessments/{second}/move", {"patient_id": one, "reason": "Swapped"}),
            ("POST", f"/v1/patients/{one}/merge", {"duplicate_id": other}),
            ("POST", f"/v1/patients/{other}/merge", {"duplicate_id": one}),
            *[("POST", "/v1/patients", number)] * 2,
        ]
        shuffler.shuffle(calls)
        with ThreadPoolExecutor(len(calls) + 1) as threads:
            scoring = threads.submit(clinic.deployment.work)
            replies = list(threads.map(lambda call: clinician.request(*call[:2], json=call[2]), calls))
            scoring.result()
        statuses = [(reply.url.path.rpartition("/")[2], reply.status_code) for reply in replies]
        assert sorted(status for route, status in statuses if route == "merge") == [200, 404]
        assert sorted(status for route, status in statuses if route == "patients") == [201, 409]
        assert {status for route, status in statuses if route == "move"} <= {200, 404, 422}
        clinic.deployment.work()

    listed = ok(clinician.get("/v1/assessments"))["items"]
    assert [entry["outcome"] for entry in listed] == ["retake"] * 12
    with clinic.deployment.engine().connect() as connection:
        for table in (recordings, uploads, worklist):
            astray = sa.select(table.c.assessment_id).join(
                assessments, assessments.c.id == table.c.assessment_id
            )
            assert not connection.execute(astray.where(table.c.patient_id != assessments.c.patient_id)).all()
