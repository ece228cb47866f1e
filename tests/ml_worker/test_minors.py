from datetime import UTC, datetime

from tests.support import sounds
from tests.support.clinic import ok
from tests.support.fixtures import IN_PROCESS
from voxscreen.results.report import Thresholds

pytestmark = IN_PROCESS
CHILD = {"name": "Test Patient", "birth_date": f"{datetime.now(UTC).year - 9}-01-01", "sex": "male"}


def standing(assessment):
    ranges = any(reading["limits"] for reading in assessment["readings"])
    return assessment["revision"], assessment["outcome"], ranges, "minor" in str(assessment["cautions"])


def test_a_minor_gets_no_definite_outcome_and_a_corrected_birth_date_revises_it(clinician):
    patient = clinician.enrol(**CHILD)
    sent = clinician.pair(patient).upload(voice=sounds.voice(hoarse=True))
    assert standing(clinician.settled(sent)) == (1, "borderline", False, True)
    assert clinician.settled(sent)["report"]["voice_measures"]["hnr_db"] < 10
    for born, expected in (
        ("1970-01-01", (2, "pathological", True, False)),
        ("1971-01-01", (2, "pathological", True, False)),
        (CHILD["birth_date"], (3, "borderline", False, True)),
    ):
        ok(clinician.put(f"/v1/patients/{patient}", json=CHILD | {"birth_date": born}))
        assert standing(clinician.settled(sent)) == expected


def test_a_borderline_adult_who_was_a_minor_loses_the_estimates_of_cape_v(clinician, monkeypatch):
    monkeypatch.setattr(Thresholds, "outcome", lambda *_: "borderline")
    patient = clinician.enrol()
    sent = clinician.pair(patient).upload(voice=sounds.voice(hoarse=True))
    for born, revision, estimated in ((CHILD["birth_date"], 2, False), ("1970-01-01", 3, True)):
        ok(clinician.put(f"/v1/patients/{patient}", json=CHILD | {"birth_date": born}))
        assessment = clinician.settled(sent)
        assert (assessment["revision"], assessment["outcome"]) == (revision, "borderline")
        assert bool(assessment["report"]["voice_measures"]["cape_v_severity"]) == estimated
        assert ("CAPE-V" in clinician.get(f"/v1/assessments/{sent}/fhir").text) == estimated
