import json
from datetime import UTC, datetime, timedelta

import pytest

from tests.support import sounds
from tests.support.clinic import ok

NOW = datetime.now(UTC)


class Followed:
    """A patient with a phone, and what their clinician sees of them."""

    def __init__(self, clinician):
        self.clinician, self.id = clinician, clinician.enrol("Followed Patient")
        self.phone, self.path = clinician.pair(self.id), f"/v1/patients/{self.id}"

    def post(self, days_ago, files, *, phone=None, recorder=None, **fields):
        fields["recorded_at"] = (NOW - timedelta(days=days_ago)).isoformat()
        if recorder is not None:
            fields["recorder"] = json.dumps(recorder)
        return (phone or self.phone).post("/v1/recordings", files=files, data=fields)

    def sends(self, days_ago, hoarse=False, files=None, **more):
        files = files or {"voice": sounds.voice(hoarse, duration_s=1.0)}
        return self.clinician.settled(ok(self.post(days_ago, files, **more), 202)["assessment_id"])["id"]

    def trend(self, **params):
        return ok(self.clinician.get(f"{self.path}/trend", params=params))

    def milestone(self, days_ago, **more):
        milestone = {"day": str((NOW - timedelta(days=days_ago)).date()), "kind": "surgery"} | more
        return self.clinician.post(f"{self.path}/milestones", json=milestone)

    def marked(self):
        listed = self.clinician.items("/v1/assessments", patient_id=self.id)
        assert all(bool(each["worsening"]) <= (each["priority"] == "raised") for each in listed)
        return {each["id"]: each["worsening"] for each in listed if each["worsening"]}

    def told(self):
        news = self.clinician.items("/v1/notifications")
        mine = [each for each in news if (each["kind"], each["patient_id"]) == ("worsening", self.id)]
        return [each["assessment_id"] for each in reversed(mine)]


@pytest.fixture
def followed(clinician):
    return Followed(clinician)
