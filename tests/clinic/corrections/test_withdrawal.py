from datetime import timedelta

import sqlalchemy as sa

from tests.support import sounds
from tests.support.clinic import ok, refused
from voxscreen.clinic import tables
from voxscreen.runtime.fields import now


def withdraw(clinician, assessment_id, reason="Somebody else's voice"):
    return ok(clinician.post(f"/v1/assessments/{assessment_id}/withdraw", json={"reason": reason}))


def test_it_counts_nowhere_but_can_be_found_and_opened(clinic, clinician, patient, phone):
    sent = {"voice": sounds.voice(hoarse=True), "answers": {"neck_lump": True}, "sitting": "one", "key": "k"}
    wrong = phone.upload(**sent)
    assert clinician.items("/v1/notifications")
    refused(clinician.post(f"/v1/assessments/{wrong}/withdraw", json={"reason": " "}), 422)
    withdrawn = withdraw(clinician, wrong)
    assert withdraw(clinician, wrong, "The reply was lost") == withdrawn == clinician.settled(wrong)
    assert [(each["kind"], each["reason"], each["clinician_id"]) for each in withdrawn["corrections"]] == [
        ("withdrawn", "Somebody else's voice", clinician.id)
    ]
    trail = [entry["action"] for entry in clinician.items(f"/v1/patients/{patient}/audit")]
    assert trail.count("withdraw_assessment") == 1

    colleague = clinic.new_user()
    ok(clinician.put(f"/v1/patients/{patient}/care-team/{colleague.id}"))
    clinic.deployment.do_chores()
    for member in (clinician, colleague):
        assert member.items("/v1/assessments") == member.items("/v1/notifications") == []
    with clinic.deployment.engine().connect() as connection:
        assert connection.scalar(sa.select(tables.assessments.c.escalate_at).filter_by(id=wrong)) is None
    assert wrong not in clinician.get("/v1/exports/assessments.csv").text
    refused(clinician.review(withdrawn), 409, "withdrawn")

    assert phone.upload(**sent) == wrong
    later = phone.upload(egg=sounds.egg(), sitting="one")
    assert [entry["id"] for entry in clinician.items("/v1/assessments")] == [later] != [wrong]
    withdraw(clinician, later)
    first = ok(clinician.get(f"/v1/patients/{patient}/withdrawn", params={"limit": 1}))
    rest = clinician.items(f"/v1/patients/{patient}/withdrawn", cursor=first["next_cursor"])
    assert [entry["id"] for entry in first["items"] + rest] == [later, wrong]


def test_one_that_is_still_being_scored_is_news_to_nobody(clinic, clinician, phone, monkeypatch):
    monkeypatch.setattr(clinic.deployment, "paused", True)
    wrong = phone.upload(voice=sounds.voice(hoarse=True), answers={"trouble_breathing": True})
    assert withdraw(clinician, wrong)["status"] == "pending"
    clinic.deployment.work()
    assert clinician.settled(wrong)["withdrawn_at"]
    assert clinician.items("/v1/assessments") == clinician.items("/v1/notifications") == []


def test_unsent_mail_is_not_sent(clinic, clinician, phone):
    wrong = phone.upload(voice=sounds.voice(hoarse=True))
    with clinic.deployment.engine().begin() as connection:
        event = connection.scalar(sa.select(tables.events.c.id).filter_by(assessment_id=wrong))
        connection.execute(sa.insert(tables.deliveries), {"kind": "mail", "event_id": event})
    withdraw(clinician, wrong)
    with clinic.deployment.engine().connect() as connection:
        assert not connection.execute(sa.select(tables.deliveries).filter_by(event_id=event)).all()


def test_advice_is_taken_back_and_the_patient_is_told_so(clinic, clinician, phone, monkeypatch):
    shown, unsent = (clinician.settled(phone.upload(voice=sounds.voice())) for _ in range(2))
    review = ok(clinician.review(shown, "pathological", message="Rest your voice"))
    monkeypatch.setattr(clinic.deployment, "paused", True)
    ok(clinician.review(unsent))
    for assessment in (shown, unsent):
        withdraw(clinician, assessment["id"])
    clinic.deployment.work()
    reply = phone.get("/v1/me/messages")
    assert reply.json()["items"] == [] and "Rest" not in reply.text
    assert [message["id"] for message in reply.json()["withdrawn"]] == [review["id"]]


def test_a_withdrawn_retake_is_not_one_of_several(clinician, phone):
    def retake(hours_ago):
        return phone.upload(voice=sounds.silence(), recorded_at=now() - timedelta(hours=hours_ago))

    first, second = retake(3), retake(2)
    assert clinician.settled(second)["repeated_retakes"]
    withdraw(clinician, first)
    assert not clinician.settled(second)["repeated_retakes"]
    assert not phone.settled_for_device(first)["retake"]
    withdraw(clinician, second)
    assert not clinician.settled(retake(1))["repeated_retakes"]


def test_its_audio_can_be_erased_and_no_other(clinician, phone, stored):
    kept = phone.upload(voice=sounds.voice())
    before = stored()
    wrong = phone.upload(voice=sounds.stereo())
    refused(clinician.delete(f"/v1/assessments/{wrong}/audio"), 409, "not_withdrawn")
    withdraw(clinician, wrong)
    for _ in range(2):
        ok(clinician.delete(f"/v1/assessments/{wrong}/audio"), 204)
    assert stored() == before and clinician.settled(kept)["recordings"][0]["has_audio"]
    erased = clinician.settled(wrong)
    assert [each["kind"] for each in erased["corrections"]] == ["withdrawn", "audio_erased"]
    refused(clinician.get(f"/v1/recordings/{erased['recordings'][0]['id']}/original"), 410)
