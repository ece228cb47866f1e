import json
from datetime import UTC, datetime, timedelta

import httpx
import sqlalchemy as sa
from standardwebhooks.webhooks import Webhook

from tests.support import sounds
from tests.support.clinic import ok, refused
from tests.support.deployment import eventually
from voxscreen.clinic.tables import notifications

NAME, BORN = "Unmistakable Patientname", "1957-03-29"


def mail_to(clinic, user):
    with httpx.Client(base_url=clinic.deployment.mailpit_url, trust_env=False) as mailpit:
        found = mailpit.get("/api/v1/search", params={"query": f"to:{user.email}"}).json()["messages"]
        return [mailpit.get(f"/api/v1/message/{message['ID']}").json() for message in found]


def kinds(clinician):
    return [notification["kind"] for notification in reversed(clinician.items("/v1/notifications"))]


def test_a_webhook_is_signed_retried_under_one_id_and_follows_no_redirect(clinic, clinician, receiver):
    phone = clinician.pair(clinician.enrol(NAME, BORN))
    receiver.replies += [(307, {"Location": "/elsewhere"}), 500]
    webhook = ok(clinic.admin.post("/v1/webhooks", json={"url": receiver.url}), 201)
    try:
        assessment = clinician.settled(phone.upload(voice=sounds.voice(hoarse=True)))
        eventually(lambda: len(receiver.calls) >= 3)
    finally:
        ok(clinic.admin.delete(f"/v1/webhooks/{webhook['id']}"), 204)
    assert {call.path for call in receiver.calls} == {"/hook"}
    ours = [(call.headers, call.body) for call in receiver.calls if assessment["id"].encode() in call.body]
    assert len({headers["webhook-id"] for headers, _ in ours}) == 1
    payload = Webhook(webhook["secret"]).verify(ours[-1][1], ours[-1][0])
    assert payload["type"] == "assessment.decision"
    told = (payload["data"]["outcome"], payload["data"]["probability"], payload["data"]["revision"])
    assert told == ("pathological", assessment["probability"], 1)
    assert not any(private in json.dumps(payload) for private in (NAME, BORN))
    assert payload["data"]["patient_id"] == assessment["patient_id"]


def test_a_webhook_is_paused_and_switched_off_as_it_asks_and_an_admin_brings_it_back(composed, receiver):
    admin, clinician = composed.admin, composed.new_user()
    receiver.replies += [(429, {"Retry-After": "600"}), 410]
    webhook = ok(admin.post("/v1/webhooks", json={"url": receiver.url}), 201)
    path = f"/v1/webhooks/{webhook['id']}"

    def comes_to_have(field):
        return eventually(
            lambda: [one for one in admin.items("/v1/webhooks") if one["id"] == webhook["id"] and one[field]]
        )

    try:
        ok(admin.post(f"{path}/test"), 204)
        comes_to_have("paused_until")
        clinician.pair(clinician.enrol()).upload(voice=sounds.voice(hoarse=True))
        comes_to_have("last_error")
        assert len(receiver.calls) == 1
        ok(admin.post(f"{path}/retry"), 204)
        comes_to_have("gone_at")
        ok(admin.post(f"{path}/retry"), 204)
        failures = ok(admin.get("/v1/status"))["failed_jobs"]["items"]
        failure = next(failure for failure in failures if failure["receiver"] == receiver.url)
        assert ok(admin.post(f"/v1/status/failed-jobs/{failure['id']}/retry")) == {"queued": 1}
        comes_to_have("accepted_at")
    finally:
        ok(admin.delete(path), 204)


def test_a_webhook_to_a_host_that_is_not_allowed_is_refused(clinic, receiver):
    url = receiver.url.replace("127.0.0.1", "localhost")
    for forbidden in (url, url.replace("http:", "https:")):
        refused(clinic.admin.post("/v1/webhooks", json={"url": forbidden}), 422, "forbidden_address")


def test_mail_has_the_decision_and_a_link_but_not_who(composed):
    clinician = composed.new_user()
    phone = clinician.pair(clinician.enrol(NAME, BORN))
    assessment = clinician.settled(phone.upload(voice=sounds.voice(hoarse=True)))
    (mail,) = eventually(lambda: mail_to(composed, clinician))
    assert "pathological" in mail["Subject"]
    assert f"{assessment['probability']:.2f}" in mail["Text"]
    assert f"/#/assessments/{assessment['id']}" in mail["Text"]
    assert not any(private in json.dumps(mail) for private in (*NAME.split(), BORN))


def test_a_digest_gathers_healthy_results_and_holds_back_nothing_else(composed):
    clinician = composed.new_user()
    ok(clinician.patch("/v1/account", json={"healthy_results": "daily_digest"}))
    phone = clinician.pair(clinician.enrol())
    healthy = [phone.upload(voice=sounds.voice()) for _ in range(2)]
    phone.upload(voice=sounds.voice(hoarse=True))
    eventually(lambda: len(kinds(clinician)) == 3)
    (mail,) = eventually(lambda: mail_to(composed, clinician))
    assert "pathological" in mail["Subject"]

    held = (
        sa.update(notifications)
        .filter_by(user_id=clinician.id)
        .where(notifications.c.held_since.is_not(None))
    )
    with composed.deployment.engine().begin() as connection:
        connection.execute(held, {"held_since": datetime.now(UTC) - timedelta(days=1)})
    (digest,) = eventually(
        lambda: [mail for mail in mail_to(composed, clinician) if "digest" in mail["Subject"]]
    )
    assert all(assessment_id in digest["Text"] for assessment_id in healthy)


def test_the_bundled_mailpit_takes_a_test_mail_and_is_not_taken_for_a_mail_server(composed):
    admin, clinician = composed.new_user("admin"), composed.new_user()
    ok(admin.post("/v1/status/mail/test"), 204)
    eventually(lambda: ok(admin.get("/v1/status"))["mail"]["test"]["state"] == "accepted")
    assert [mail["Subject"] for mail in mail_to(composed, admin)] == ["[voxscreen] Test mail"]
    assert ok(clinician.get("/v1/notifications"))["mail"] == "trapped"
    assert ok(admin.post(f"/v1/users/{clinician.id}/password-reset"), 201)["url"]


def test_one_retake_is_no_news_but_repeated_ones_are(clinic):
    clinician = clinic.new_user()
    phone = clinician.pair(clinician.enrol())
    assert not clinician.settled(phone.upload(voice=sounds.silence()))["repeated_retakes"]
    for _ in range(2):
        assert clinician.settled(phone.upload(voice=sounds.silence()))["repeated_retakes"]
    assert len(clinician.items("/v1/assessments", worrying=True)) == 1
    eventually(lambda: kinds(clinician))
    assert not clinician.settled(phone.upload(voice=sounds.voice()))["repeated_retakes"]
    eventually(lambda: "decision" in kinds(clinician))
    assert kinds(clinician) == ["repeated_retakes", "decision"]


def test_a_changed_outcome_is_told_with_its_revision(clinic):
    clinician = clinic.new_user()
    phone = clinician.pair(clinician.enrol())
    assert clinician.settled(phone.upload(egg=sounds.egg()))["outcome"] != "pathological"
    phone.upload(voice=sounds.voice(hoarse=True))
    eventually(lambda: len(kinds(clinician)) == 2)
    inbox = ok(clinician.get("/v1/notifications"))
    changed = next(item for item in inbox["items"] if item["kind"] == "changed_outcome")
    assert (changed["revision"], changed["outcome"], inbox["unread"]) == (2, "pathological", 2)
    ok(clinician.post("/v1/notifications/read", json={"up_to": inbox["items"][0]["id"]}), 204)
    assert clinician.items("/v1/notifications", unread=True) == []


def test_a_warning_sign_is_told_at_once_and_escalated_while_unreviewed(clinic):
    clinician = clinic.new_user()
    phone = clinician.pair(clinician.enrol())
    assessment_id = phone.upload(voice=sounds.silence(), answers={"trouble_breathing": True})
    eventually(lambda: "escalation" in kinds(clinician))
    assert sorted(kinds(clinician)) == ["escalation", "warning_sign"]
    phone.upload(voice=sounds.voice(hoarse=True), answers={"trouble_breathing": True, "neck_lump": True})
    eventually(lambda: sorted(kinds(clinician)) == ["decision", *["escalation"] * 2, *["warning_sign"] * 2])
    assessment = clinician.settled(assessment_id)
    assert assessment["escalated"]
    ok(clinician.review(assessment, "retake"), 201)
    assert not clinician.settled(assessment_id)["escalated"]
