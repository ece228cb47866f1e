"""Answers that come with no recording."""

import csv
import io
from datetime import datetime, timedelta

import pytest

from tests.support import sounds
from tests.support.clinic import ok, refused
from tests.support.fixtures import IN_PROCESS
from voxscreen.runtime.fields import now

pytestmark = IN_PROCESS


@pytest.fixture
def clinician(clinic):
    return clinic.new_user()


def answer(phone, key="", **answers):
    reply = phone.post("/v1/me/answers", json=answers, headers={"Idempotency-Key": key})
    return ok(reply, 202)["assessment_id"]


def told(clinician):
    return [notice["kind"] for notice in clinician.items("/v1/notifications")]


def test_trouble_breathing_is_urgent_at_once_and_can_be_answered(clinician, phone):
    receipt = ok(phone.post("/v1/me/answers", json={"trouble_breathing": True}), 202)
    assert "urgent care" in receipt["urgent_advice"]
    (entry,) = clinician.items("/v1/assessments", worrying=True)
    assert (entry["priority"], entry["status"], entry["channels"]) == ("urgent", "decided", [])
    assert told(clinician) == ["warning_sign"]
    assessment = clinician.settled(receipt["assessment_id"])
    assert assessment["answers"]["trouble_breathing"] and assessment["report"] is None
    assert "answers only" in clinician.get(f"/v1/assessments/{entry['id']}/fhir").text
    for export in (f"/v1/assessments/{entry['id']}/report.pdf", "/v1/exports/assessments.csv"):
        assert clinician.get(export).status_code == 200
    assert ok(clinician.get(f"/v1/patients/{entry['patient_id']}/trend"))["points"] == []

    ok(clinician.review(assessment, "pathological", message="Come in now."))
    (message,) = phone.items("/v1/me/messages")
    assert (message["message"], message["has_recording"]) == ("Come in now.", False)


def test_a_retry_adds_nothing_and_a_sign_is_told_once(clinician, phone):
    first = answer(phone, "1", neck_lump=True)
    assert answer(phone, "1", neck_lump=True) == answer(phone, "2", neck_lump=False, smoking=True) == first
    assessment = clinician.settled(first)
    assert [each["answers"]["neck_lump"] for each in assessment["answer_sets"]] == [True, False]
    assert assessment["answers"]["neck_lump"] and told(clinician) == ["warning_sign"]


@pytest.mark.parametrize("body", [{}, {"sitting": "1"}, {"troubel_breathing": True}, {"vocal_effort": 11}])
def test_what_holds_no_answer_or_a_wrong_one_is_refused(phone, body):
    refused(phone.post("/v1/me/answers", json=body), 422)


def test_answers_keep_their_own_time_and_a_sitting_takes_its_recordings(clinician, phone):
    answered_at, recorded_at = now() - timedelta(minutes=1), now() - timedelta(hours=3)
    sitting = answer(phone, smoking=False, sitting="today", answered_at=answered_at.isoformat())
    assert told(clinician) == [] and clinician.items("/v1/assessments", worrying=True) == []
    assert phone.upload(voice=sounds.voice(), recorded_at=now() - timedelta(days=90)) != sitting
    assert phone.upload(voice=sounds.voice(seed=1), recorded_at=recorded_at, sitting="today") == sitting
    assessment = clinician.settled(sitting)
    assert datetime.fromisoformat(assessment["recorded_at"]) == recorded_at and assessment["revision"] == 1
    assert datetime.fromisoformat(assessment["answer_sets"][0]["answered_at"]) == answered_at


def test_an_impossible_date_loses_no_answer(clinician, phone):
    assessment = clinician.settled(answer(phone, smoking=True, answered_at="2999-01-01T00:00:00Z"))
    assert assessment["date_uncertain"] and assessment["answer_sets"][0]["answered_at"] is None


def test_a_sign_that_was_taken_back_and_reviewed_is_news_when_it_returns(clinician, phone):
    for breathless in (True, False, True, False):
        sitting = answer(phone, trouble_breathing=breathless, sitting="1")
    ok(clinician.review(clinician.settled(sitting), message="You tapped it by mistake."))
    assert told(clinician) == ["warning_sign"]
    answer(phone, trouble_breathing=True, sitting="1")
    assert [entry["priority"] for entry in clinician.items("/v1/assessments", worrying=True)] == ["urgent"]
    assert told(clinician) == ["warning_sign"] * 2


def test_a_warning_sign_is_not_buried_by_a_review(clinician, phone):
    seen = clinician.settled(phone.upload(voice=sounds.voice(), sitting="1"))
    answer(phone, coughing_blood=True, sitting="1")
    refused(clinician.review(seen, answers_seen=0), 409, "unseen_answers")
    ok(clinician.review(seen, answers_seen=1))
    answer(phone, coughing_blood=True, vocal_effort=3, sitting="1")
    assert clinician.settled(seen["id"])["reviewed"]
    answer(phone, trouble_breathing=True, sitting="1")
    assert [entry["priority"] for entry in clinician.items("/v1/assessments", worrying=True)] == ["urgent"]

    # Nor by an export that shows the earlier verdict as standing.
    report = ok(clinician.get(f"/v1/assessments/{seen['id']}/fhir"))["entry"][0]["resource"]
    (row,) = csv.DictReader(io.StringIO(clinician.get("/v1/exports/assessments.csv").text))
    assert (report["status"], row["reviewed"], row["verdict"]) == ("preliminary", "False", "")
    assert report["conclusion"].startswith("Not yet reviewed by a clinician. Urgent")
