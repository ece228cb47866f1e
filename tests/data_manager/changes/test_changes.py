"""A health record that reads again whatever the list names stays the same as the clinic."""

from datetime import timedelta
from uuid import uuid4

import pytest

from tests.support import sounds
from tests.support.clinic import ok, refused
from tests.support.service_clients import add_client, connect, follow
from voxscreen.runtime.fields import now

DETAILS = {"name": "Ada Example", "birth_date": "1960-04-01", "sex": "female"}


class Mirror:
    """Follows docs/api.md, and knows only what the list has told it to read."""

    def __init__(self, clinic):
        self.client, self.reports = connect(clinic, add_client(clinic)), {}
        self.cursor = follow(self.client, limit=500)[1]

    def read(self, assessment_id):
        return ok(self.client.get(f"/v1/assessments/{assessment_id}"))

    def catch_up(self):
        """Returns the types that were listed, but for plain updates."""
        found, self.cursor = follow(self.client, cursor=self.cursor, limit=3)
        for change in found:
            whose = change["former_patient_id"], change["patient_id"]
            theirs = [key for key, report in self.reports.items() if report["patient_id"] in whose]
            for key in [change["assessment_id"]] if change["assessment_id"] else theirs:
                if change["type"] == "patient.erasure":
                    del self.reports[key]
                else:
                    self.reports[key] = self.read(key)
                    assert self.reports[key]["patient_id"] == change["patient_id"]
        assert self.reports == {key: self.read(key) for key in self.reports}
        return [change["type"] for change in found if change["type"] != "assessment.update"]


@pytest.mark.parametrize("clinic", ["in_process", "composed"], indirect=True)
def test_every_change_is_listed(clinic, clinician):
    mirror = Mirror(clinic)
    patient, twin, other = (clinician.enrol() for _ in range(3))
    assert mirror.catch_up() == ["patient.enrolment"] * 3
    first, second = (
        clinician.settled(clinician.upload(f"/v1/patients/{whose}/recordings", voice=sounds.voice()))
        for whose in (patient, twin)
    )
    assert mirror.catch_up() == [] and set(mirror.reports) == {first["id"], second["id"]}

    path, yesterday = f"/v1/assessments/{first['id']}", str(now() - timedelta(days=1))
    steps = [
        ("POST", f"{path}/review", {"revision": 1, "verdict": "healthy"}, "assessment.review"),
        ("PUT", f"{path}/findings", {"diagnoses": ["nodules"]}, "assessment.correction"),
        ("PUT", f"{path}/date", {"recorded_at": yesterday, "reason": "x"}, "assessment.correction"),
        ("PUT", f"/v1/patients/{patient}", DETAILS, "patient.correction"),
        ("POST", f"/v1/patients/{patient}/merge", {"duplicate_id": twin}, "patient.merge"),
        ("POST", f"{path}/move", {"patient_id": other, "reason": "x"}, "assessment.withdrawal"),
        ("POST", f"/v1/assessments/{second['id']}/withdraw", {"reason": "x"}, "assessment.withdrawal"),
    ]
    for method, route, body, listed in steps:
        ok(clinician.request(method, route, json=body))
        assert mirror.catch_up() == [listed], route
    ok(clinician.delete(f"/v1/assessments/{second['id']}/audio"))
    mirror.catch_up()
    ok(clinician.delete(f"/v1/patients/{patient}"))
    assert mirror.catch_up() == ["patient.erasure"] * 2
    assert list(mirror.reports) == [
        each["id"] for each in clinician.items("/v1/assessments", patient_id=other)
    ]

    told = [
        change for change in follow(mirror.client, limit=500)[0] if change["patient_id"] in (patient, twin)
    ]
    assert [change["type"] for change in told] == ["patient.erasure"] * 2


def test_a_list_begins_at_a_given_time(in_process):
    client, clinician = connect(in_process, add_client(in_process, "changes:read")), in_process.new_user()
    clinician.enrol()
    in_process.deployment.do_chores()
    since, patient = now(), clinician.enrol()
    assert [change["patient_id"] for change in follow(client, since=since.isoformat())[0]] == [patient]
    assert follow(client, since="0001-01-01T00:00+14:00", limit=500) == follow(client, limit=500)
    for bad in (
        {"since": str(since + timedelta(hours=1))},
        {"since": "2020-01-01"},
        {"cursor": str(uuid4())},
    ):
        refused(client.get("/v1/changes", params=bad), 422, "invalid")
