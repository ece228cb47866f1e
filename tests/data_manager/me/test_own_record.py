"""A patient's messages, their history, and their leaving."""

import io
import zipfile
from datetime import timedelta

from tests.support import sounds
from tests.support.clinic import ok, refused
from tests.support.fixtures import IN_PROCESS
from voxscreen.runtime.fields import now

pytestmark = IN_PROCESS


def sent(clinician, phone, days_ago, sound=None):
    recorded_at = now() - timedelta(days=days_ago)
    return clinician.settled(phone.upload(voice=sound or sounds.voice(), recorded_at=recorded_at))


def test_messages_follow_their_recordings_and_say_which_still_ask(clinician, phone):
    def asking():
        return [(message["message"], message["asks"]) for message in phone.items("/v1/me/messages")]

    today, *older = [sent(clinician, phone, days) for days in (0, 7, 14, 21)]
    ok(clinician.review(today, "pathological", message="wait"))
    ok(clinician.review(today, "pathological", message="come in"))
    ok(clinician.review(older[2], "healthy", message="hum", therapy="Hum."))
    ok(clinician.review(older[0], "healthy", message="fine"))
    ok(clinician.review(older[1], "retake", message="again"))
    assert asking() == [("come in", True), ("wait", False), ("fine", False), ("again", True), ("hum", True)]
    sent(clinician, phone, 0)
    assert ("again", False) in asking()


def test_the_clinician_sees_whether_advice_can_arrive_and_whether_it_has(clinician, patient):
    def delivery():
        return {name for name, value in clinician.settled(assessment["id"])["delivery"].items() if value}

    assessment = clinician.settled(
        clinician.upload(f"/v1/patients/{patient}/recordings", voice=sounds.voice())
    )
    review = ok(clinician.review(assessment))
    clinician.offer_pairing(patient)
    clinician.pair(patient, "egg")
    assert delivery() == set()
    phone, reachable = clinician.pair(patient), {"has_phone", "phone_seen_at"}
    assert delivery() == reachable
    phone.items("/v1/me/messages")
    assert delivery() == reachable | {"delivered_at"}
    read = f"/v1/me/messages/{review['id']}/read"
    refused(clinician.pair(clinician.enrol()).post(read), 404)
    ok(phone.post(read), 204)
    first = phone.items("/v1/me/messages")
    ok(phone.post(read), 204)
    assert phone.items("/v1/me/messages") == first and delivery() == reachable | {"delivered_at", "read_at"}
    ok(clinician.review(assessment, "retake"))
    assert delivery() == reachable


def test_the_history_pages_and_holds_no_score(clinician, phone):
    ok(clinician.review(sent(clinician, phone, 9)))
    sent(clinician, phone, 5, sounds.silence())
    ok(phone.post("/v1/me/answers", json={"smoking": False}))
    first = ok(phone.get("/v1/me/assessments", params={"limit": 2}))
    items = first["items"] + phone.items("/v1/me/assessments", cursor=first["next_cursor"])
    assert [
        [item[name] for name in ("channels", "has_answers", "unusable", "reviewed")] for item in items
    ] == [
        [[], True, False, False],
        [["voice"], False, True, False],
        [["voice"], False, False, True],
    ]
    assert not {"outcome", "probability"} & set(items[0])


def test_disconnecting_ends_only_this_phone(clinician, patient, phone):
    other = clinician.pair(patient)
    ok(phone.post("/v1/me/disconnect", json={}), 204)
    refused(phone.get("/v1/me"), 401)
    ok(other.get("/v1/me"))
    ok(clinician.delete(f"/v1/devices/{phone.id}"), 204)
    listed = clinician.items(f"/v1/patients/{patient}/devices")
    assert [device["ending"] for device in listed] == ["disconnected", None]


def test_withdrawn_consent_ends_every_device_and_is_told_until_the_patient_agrees_again(clinic):
    def in_training_set():
        archive = zipfile.ZipFile(io.BytesIO(clinician.get("/v1/exports/training.zip").content))
        return any(name.endswith(".wav") for name in archive.namelist())

    clinician = clinic.new_user()
    patient = clinician.enrol()
    phone, egg = clinician.pair(patient), clinician.pair(patient, "egg")
    clinician.offer_pairing(patient)
    assessment = sent(clinician, phone, 0)
    ok(clinician.review(assessment))
    assert in_training_set()
    ok(phone.post("/v1/me/disconnect", json={"withdraw_consent": True}), 204)
    refused(egg.send_recording(egg=sounds.voice()), 401)
    listed = clinician.items(f"/v1/patients/{patient}/devices")
    assert [device["ending"] for device in listed] == ["consent_withdrawn"] * 3
    assert clinician.items("/v1/notifications")[0]["kind"] == "consent_withdrawn"
    assert clinician.settled(assessment["id"])["delivery"]["consent_withdrawn"] and not in_training_set()
    clinician.pair(patient)
    assert not clinician.settled(assessment["id"])["delivery"]["consent_withdrawn"]


def test_news_of_withdrawn_consent_outlasts_a_review_and_a_withdrawal_of_the_latest_assessment(clinic):
    clinician = clinic.new_user()
    phone = clinician.pair(clinician.enrol())
    assessment = sent(clinician, phone, 0)
    ok(phone.post("/v1/me/disconnect", json={"withdraw_consent": True}), 204)
    ok(clinician.review(assessment))
    ok(clinician.post(f"/v1/assessments/{assessment['id']}/withdraw", json={"reason": "They asked"}))
    assert [each["kind"] for each in clinician.items("/v1/notifications", unread=True)] == [
        "consent_withdrawn"
    ]
