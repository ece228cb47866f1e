from datetime import UTC, datetime, timedelta

import pytest
import sqlalchemy as sa

from tests.support import sounds
from tests.support.clinic import ok, refused
from tests.support.deployment import eventually


def test_a_review_reaches_the_patient_and_a_later_one_supersedes_it(clinic, clinician, phone):
    assessment = clinician.settled(phone.upload(voice=sounds.voice(hoarse=True)))
    assert phone.items("/v1/me/messages") == []
    ok(clinician.review(assessment, "pathological", message="Please come in.", therapy="Hum\nand rest."), 201)
    (message,) = eventually(lambda: phone.items("/v1/me/messages"))
    assert (message["message"], message["therapy"]) == ("Please come in.", "Hum\nand rest.")
    assert "probability" not in message

    second = ok(clinician.review(assessment, "healthy", message="It was a cold."), 201)
    eventually(lambda: len(phone.items("/v1/me/messages")) == 2)
    assert [message["superseded"] for message in phone.items("/v1/me/messages")] == [False, True]
    reviewed = clinician.settled(assessment["id"])
    assert reviewed["review"] == second
    assert [review["verdict"] for review in reviewed["reviews"]] == ["pathological", "healthy"]


@pytest.mark.parametrize(
    "rewrite",
    [
        "UPDATE reviews SET message = ''",
        "UPDATE revisions SET revision = 9",
        "UPDATE audit SET action = ''",
        "DELETE FROM audit",
    ],
)
def test_the_database_itself_refuses_to_rewrite_history(clinic, clinician, phone, rewrite):
    ok(clinician.review(clinician.settled(phone.upload(voice=sounds.voice()))), 201)
    with (
        clinic.deployment.engine().connect() as connection,
        pytest.raises(sa.exc.DBAPIError, match="append-only"),
    ):
        connection.exec_driver_sql(rewrite)


def test_a_review_is_bound_to_the_revision_that_was_seen(clinician, phone):
    seen = clinician.settled(phone.upload(voice=sounds.voice()))
    phone.upload(egg=sounds.egg())
    refused(clinician.review(seen), 409)
    fused = clinician.settled(seen["id"])
    refused(clinician.review(seen), 409, "stale_revision")
    assert ok(clinician.review(fused, reviews_seen=0), 201)["revision"] == 2
    refused(clinician.review(fused, reviews_seen=0), 409, "unseen_review")


def test_the_worklist_puts_the_most_worrying_first_and_pages_without_gaps(clinic):
    clinician = clinic.new_user()

    def assess(name, **upload):
        return clinician.settled(clinician.pair(clinician.enrol(name)).upload(**upload))

    ok(clinician.review(assess("Reviewed Zoë", voice=sounds.voice(hoarse=True))), 201)
    assess("Healthy O'Neil", voice=sounds.voice())
    assess("Retake Łukasz", voice=sounds.silence())
    assess("Pathological 李明", voice=sounds.voice(hoarse=True))
    assess("Raised 100%", voice=sounds.voice(), answers={"neck_lump": True})
    assess("Urgent Smith-Jones", voice=sounds.silence(), answers={"trouble_breathing": True})

    def listed(**filters):
        return [item["patient_name"].split()[0] for item in clinician.items("/v1/assessments", **filters)]

    order = ["Urgent", "Raised", "Pathological", "Retake", "Healthy", "Reviewed"]
    assert listed() == order
    first = ok(clinician.get("/v1/assessments", params={"limit": 4}))
    assert listed(limit=4, cursor=first["next_cursor"]) == order[4:]
    assert listed(reviewed=True) == ["Reviewed"]
    assert listed(worrying=True) == order[:3]
    assert listed(outcome="pathological", reviewed=False) == ["Pathological"]
    assert listed(status="failed") == []
    searches = {
        "zoe": "Reviewed",
        "ONEIL": "Healthy",
        "lukasz": "Retake",
        "李": "Pathological",
        "jon smi": "Urgent",
    }
    for search, found in searches.items():
        assert listed(q=search) == [found]
    assert listed(q="%") == []
    assert [patient["name"] for patient in clinician.items("/v1/patients", q="re")] == [
        "Retake Łukasz",
        "Reviewed Zoë",
    ]
    refused(clinician.get("/v1/assessments", params={"cursor": "nonsense"}), 422)


def test_polling_the_worklist_costs_nothing_until_it_changes(clinician, patient, phone):
    assessment = clinician.settled(phone.upload(voice=sounds.voice()))
    path = f"/v1/assessments?patient_id={patient}"
    unchanged = {"If-None-Match": clinician.get(path).headers["etag"]}
    assert clinician.get(path, headers=unchanged).status_code == 304
    ok(clinician.review(assessment), 201)
    assert ok(clinician.get(path, headers=unchanged), 200)["items"][0]["reviewed"]


def test_trouble_breathing_gets_urgent_advice_and_a_later_upload_does_not_withdraw_it(clinician, phone):
    receipt = ok(phone.send_recording(voice=sounds.voice(), answers={"trouble_breathing": True}), 202)
    assert "urgent care" in receipt["urgent_advice"]
    phone.upload(egg=sounds.egg(), answers={"trouble_breathing": False, "vocal_effort": 7})
    assessment = clinician.settled(receipt["assessment_id"])
    assert assessment["priority"] == "urgent"
    assert (assessment["answers"]["trouble_breathing"], assessment["answers"]["vocal_effort"]) == (True, 7)


def test_a_minors_assessment_says_that_the_model_was_not_validated_on_children(clinician):
    child = clinician.enrol(birth_date=f"{datetime.now(UTC).year - 10}-01-01")
    assert "minor" in clinician.settled(clinician.pair(child).upload(voice=sounds.voice()))["cautions"][0]


def test_a_trend_flags_a_voice_that_has_worsened_against_its_own_baseline(clinician, patient, phone):
    def trend_after(days_ago, **vowel):
        recorded_at = datetime.now(UTC) - timedelta(days=days_ago)
        clinician.settled(phone.upload(voice=sounds.voice(**vowel), recorded_at=recorded_at))
        return ok(clinician.get(f"/v1/patients/{patient}/trend"))

    assert trend_after(30)["comparisons"] == []
    assert not trend_after(20, seed=1)["worsened"]
    trend = trend_after(10, hoarse=True)
    assert [each["measure"] for each in trend["comparisons"] if each["worsened"]] == [
        "probability",
        "cpps_db",
    ]
    assert [point["outcome"] for point in trend["points"]] == ["healthy", "healthy", "pathological"]
