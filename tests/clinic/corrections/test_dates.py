from datetime import UTC, datetime, timedelta

from tests.support import sounds
from tests.support.clinic import ok, refused
from voxscreen.runtime.fields import now


def redate(clinician, assessment_id, moment):
    body = {"recorded_at": moment.isoformat(), "reason": "A wrong clock"}
    return clinician.put(f"/v1/assessments/{assessment_id}/date", json=body)


def test_a_corrected_date_is_certain_and_the_age_follows_it(clinician):
    patient = clinician.enrol(birth_date=f"{now().year - 20}-01-01")
    reset_clock = now() - timedelta(days=2000)
    sent = clinician.pair(patient).upload(voice=sounds.voice(hoarse=True), recorded_at=reset_clock)
    before = clinician.settled(sent)
    assert (before["date_uncertain"], before["outcome"]) == (True, "pathological")
    for impossible in (now() + timedelta(days=1), datetime(1990, 1, 1, tzinfo=UTC)):
        refused(redate(clinician, sent, impossible), 422, "invalid")

    as_a_minor = now() - timedelta(days=1500)
    for _ in range(2):
        ok(redate(clinician, sent, as_a_minor))
    after = clinician.settled(sent)
    assert datetime.fromisoformat(after["recorded_at"]) == as_a_minor
    assert (after["date_uncertain"], after["outcome"], after["revision"]) == (False, "borderline", 2)
    assert after["summary"]["error_rates"] is None and before["summary"]["error_rates"]
    assert before["summary"]["error_rates"][:30] not in clinician.get(f"/v1/assessments/{sent}/fhir").text
    (recording,) = after["recordings"]
    assert (recording["recorded_at"], recording["date_uncertain"]) == (after["recorded_at"], False)
    assert datetime.fromisoformat(recording["claimed_at"]) == reset_clock
    assert [each["former_recorded_at"] for each in after["corrections"]] == [before["recorded_at"]]
    assert "correct_date" in {entry["action"] for entry in clinician.items(f"/v1/patients/{patient}/audit")}

    ok(clinician.post(f"/v1/assessments/{sent}/withdraw", json={"reason": "Not theirs"}))
    refused(redate(clinician, sent, now()), 409, "withdrawn")
