from tests.support import sounds
from tests.support.clinic import ok, refused
from voxscreen.clinic import tables
from voxscreen.clinic.integration.webhook_events import EVENTS
from voxscreen.notifier import calling


def add(clinic, url, **more):
    return ok(clinic.admin.post("/v1/webhooks", json={"url": url, **more}), 201)


def types(receiver, path="/hook"):
    return [call.payload["type"].removeprefix("assessment.") for call in receiver.calls if call.path == path]


def review_and_withdraw(clinician):
    patient = clinician.enrol()
    assessment = clinician.settled(clinician.pair(patient).upload(voice=sounds.voice()))
    ok(clinician.review(assessment, "retake", message="Private advice"), 201)
    for _ in range(2):
        ok(clinician.post(f"/v1/assessments/{assessment['id']}/withdraw", json={"reason": "Private reason"}))
    return assessment


def test_every_kind_of_event_can_be_chosen():
    assert {f"assessment.{kind}" for kind in tables.events.c.kind.type.enums} == set(EVENTS)


def test_a_review_and_a_withdrawal_reach_webhooks_alone_and_say_nothing_of_the_clinicians(mailing, receiver):
    assert add(mailing, receiver.url)["gets_patient_id"]
    assessment = review_and_withdraw(mailing.clinician)
    assert types(receiver) == ["decision", "review", "withdrawal"]
    expected = {name: assessment[name] for name in ("patient_id", "revision", "outcome", "probability")}
    expected |= {"assessment_id": assessment["id"], "priority": "routine"}
    for call in receiver.calls:
        assert call.payload["data"].pop("url").endswith(assessment["id"])
        assert call.payload["data"] == expected
    assert len(mailing.mail.mails) == 1 and mailing.clinician.items("/v1/notifications") == []


def test_a_webhook_gets_only_what_was_chosen_for_it(mailing, receiver):
    path = f"/v1/webhooks/{add(mailing, receiver.url, events=['assessment.review'] * 2)['id']}"
    add(mailing, f"{receiver.url}/other", events=["assessment.decision"])
    review_and_withdraw(mailing.clinician)
    for events in ([], ["review"], None):
        refused(mailing.admin.patch(path, json={"events": events}), 422, "invalid")
    changed = ok(mailing.admin.patch(path, json={"events": ["assessment.withdrawal"]}))
    assert changed["events"] == ["assessment.withdrawal"] and "secret" not in changed
    review_and_withdraw(mailing.clinician)
    assert (types(receiver), types(receiver, "/hook/other")) == (["review", "withdrawal"], ["decision"] * 2)


def test_a_host_that_only_an_admin_has_chosen_gets_no_patients_id(mailing, receiver, monkeypatch):
    add(mailing, receiver.url)
    # The receiver stands in for a public host, which needs no word from the operator.
    context = mailing.deployment.context
    monkeypatch.setattr(
        context, "settings", context.settings.model_copy(update={"webhook_allowed_hosts": []})
    )
    monkeypatch.setattr(calling, "permitted_addresses", lambda *_: ["127.0.0.1"])
    patient = review_and_withdraw(mailing.clinician)["patient_id"]
    assert [call.payload["data"]["patient_id"] for call in receiver.calls] == [None] * 3
    assert not any(patient.encode() in call.body for call in receiver.calls)
    assert not mailing.admin.items("/v1/webhooks")[0]["gets_patient_id"]
