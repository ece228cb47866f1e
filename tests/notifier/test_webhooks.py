import time
from datetime import timedelta
from email.utils import format_datetime

import pytest
import sqlalchemy as sa
from standardwebhooks.webhooks import Webhook

from tests.support.clinic import Clinic, ok, refused
from tests.support.deployment import Embedded, eventually
from tests.support.receivers import HANG, TRICKLE, webhook_receiver
from voxscreen.clinic import tables
from voxscreen.clinic.assessments import open_assessment, tell_care_team
from voxscreen.clinic.jobs import CALL_WEBHOOK, POST_WEBHOOK
from voxscreen.notifier import calling
from voxscreen.runtime.context import Context
from voxscreen.runtime.fields import now
from voxscreen.runtime.settings import Settings


def add(clinic, receiver):
    return ok(clinic.admin.post("/v1/webhooks", json={"url": receiver.url}), 201)


def listed(clinic):
    (webhook,) = clinic.admin.items("/v1/webhooks")
    return webhook


def failures(clinic):
    return ok(clinic.admin.get("/v1/status"))["failed_jobs"]["items"]


def waits_s(clinic):
    owed = sa.select(tables.deliveries.c.waited_s).filter_by(kind="webhook")
    with clinic.deployment.engine().connect() as connection:
        return connection.scalars(owed.order_by(tables.deliveries.c.created_at)).all()


@pytest.mark.parametrize("stalling", [HANG, TRICKLE, "the look-up"])
def test_a_call_ends_at_its_deadline(mailing, news, receiver, monkeypatch, stalling):
    assert 15 <= calling.DEADLINE_S <= 30
    monkeypatch.setattr(calling, "DEADLINE_S", 0.3)
    if stalling == "the look-up":
        monkeypatch.setattr(calling, "permitted_addresses", lambda *_: receiver.released.wait())
    receiver.then = stalling
    add(mailing, receiver)
    news()
    assert (listed(mailing)["waiting"], listed(mailing)["last_error"]) == (
        1,
        "the webhook did not answer within 0.3 s",
    )


def test_410_switches_a_webhook_off_until_an_admin_retries_it(mailing, news, receiver):
    receiver.replies += [500, 410]
    path = f"/v1/webhooks/{add(mailing, receiver)['id']}"
    owed = {news(), news()}
    news()
    mailing.deployment.work(delayed=True)
    assert len(receiver.calls) == 2 and listed(mailing)["gone_at"]
    assert [failure["receiver"] for failure in failures(mailing)] == [receiver.url] * 2
    assert (listed(mailing)["waiting"], listed(mailing)["given_up"]) == (0, 2)

    ok(mailing.admin.post(f"{path}/retry"), 204)
    assert ok(mailing.admin.post("/v1/status/failed-jobs/retry")) == {"queued": 2}
    assert {call.payload["data"]["assessment_id"] for call in receiver.calls[2:]} == owed
    assert listed(mailing)["accepted_at"] and not listed(mailing)["gone_at"]


def test_a_removed_webhooks_failures_go_with_it(mailing, news, receiver):
    receiver.then = 410
    webhook = add(mailing, receiver)
    news()
    assert failures(mailing)
    ok(mailing.admin.delete(f"/v1/webhooks/{webhook['id']}"), 204)
    assert failures(mailing) == []
    for action in ("test", "retry"):
        refused(mailing.admin.post(f"/v1/webhooks/{webhook['id']}/{action}"), 404)


@pytest.mark.parametrize(
    ("status", "retry_after", "pause_s"),
    [
        (503, "120", 120),
        (429, timedelta(seconds=300), 300),
        (503, "9" * 30, 3600),
        (429, None, 5),
        (502, "soon", 5),
        (504, "-3", 5),
    ],
)
def test_a_pause_holds_back_all_of_a_receivers_calls(mailing, news, receiver, status, retry_after, pause_s):
    if isinstance(retry_after, timedelta):
        retry_after = format_datetime(now() + retry_after, usegmt=True)
    receiver.replies.append((status, {"Retry-After": retry_after} if retry_after else {}))
    webhook = add(mailing, receiver)
    news(), news()
    assert len(receiver.calls) == 1 and listed(mailing)["paused_until"]
    assert waits_s(mailing) == pytest.approx([pause_s] * 2, abs=3.5)
    ok(mailing.admin.post(f"/v1/webhooks/{webhook['id']}/retry"), 204)
    assert (len(receiver.calls), listed(mailing)["waiting"]) == (3, 0)


def test_one_call_that_fails_holds_back_no_other(mailing, news, receiver):
    receiver.replies.append(500)
    add(mailing, receiver)
    news(), news()
    assert (len(receiver.calls), listed(mailing)["waiting"]) == (2, 1)


def test_a_test_call_is_signed_tried_once_and_names_no_assessment(mailing, receiver):
    receiver.replies.append(500)
    webhook, results = add(mailing, receiver), []
    for _ in range(2):
        ok(mailing.admin.post(f"/v1/webhooks/{webhook['id']}/test"), 204)
        mailing.deployment.work(delayed=True)
        results.append((listed(mailing)["test"]["state"], listed(mailing)["test"]["error"]))
    assert results == [("failed", "the webhook answered 500"), ("accepted", None)]
    _, call = receiver.calls
    payload = Webhook(webhook["secret"]).verify(call.body, call.headers)
    assert (payload["type"], payload["data"], failures(mailing)) == ("webhook.test", {}, [])


def test_an_address_is_taken_however_it_is_spelt(mailing):
    def adding(url):
        return mailing.admin.post("/v1/webhooks", json={"url": url})

    ok(adding("https://ehr.example/"), 201)
    for same in ("HTTPS://EHR.example", "https://ehr.example:443/#x", "https://ehr.example./a/../"):
        refused(adding(same), 409, "address_taken")
    for other in ("https://ehr.example/Hook", "https://ehr.example/hook", "https://ehr.example:8443/"):
        ok(adding(other), 201)


def test_a_call_that_the_first_release_queued_is_made_once(mailing, news, receiver):
    deployment = mailing.deployment
    receiver.replies.append(500)
    add(mailing, receiver)
    news()
    _, task = deployment.queues.delayed.pop()
    with deployment.context.database.write() as connection:
        connection.execute(sa.update(tables.deliveries), {"attempt": 0, "due_at": None})
        for _ in range(2):
            deployment.queues.enqueue(connection, CALL_WEBHOOK, task.key, attempt=37)
    deployment.work()
    assert (len(receiver.calls), waits_s(mailing)) == (2, [])


@pytest.mark.slow
def test_a_hanging_receiver_fills_only_its_share_and_urgent_news_goes_first_even_after_a_restart(tmp_path):
    with (
        Embedded(tmp_path, webhook_allowed_hosts="127.0.0.1") as deployment,
        webhook_receiver(TRICKLE) as hanging,
        webhook_receiver() as healthy,
    ):
        clinic, context = Clinic(deployment), Context(Settings(data_dir=deployment.data_dir))
        patient = clinic.new_user().enrol()
        add(clinic, hanging), add(clinic, healthy)

        def announce(count, priority):
            goal, started = len(healthy.calls) + count, time.monotonic()
            with context.database.write() as connection:
                about = {"patient_id": patient, "recorded_at": now(), "priority": priority}
                state = open_assessment(context, connection, **about)
                for _ in range(count):
                    tell_care_team(context, connection, state, "decision")
            eventually(lambda: len(healthy.calls) == goal)
            return time.monotonic() - started

        assert announce(40, "routine") + announce(1, "urgent") < calling.DEADLINE_S
        assert len(hanging.calls) == POST_WEBHOOK.share

        deployment.stop()
        hanging.calls.clear()
        deployment.start()
        eventually(lambda: len(hanging.calls) == POST_WEBHOOK.share)
        assert "urgent" in [call.payload["data"]["priority"] for call in hanging.calls]
        hanging.released.set()
        eventually(lambda: not waits_s(clinic))
        assert len({call.headers["webhook-id"] for call in hanging.calls}) == len(healthy.calls) == 41
        context.database.close()
