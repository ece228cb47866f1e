"""Web Push, against a receiver on loopback that decrypts it as a browser would."""

import io
import time
import zipfile
from datetime import UTC, datetime, timedelta

import pytest
import sqlalchemy as sa

from tests.support import sounds
from tests.support.clinic import ok, refused
from tests.support.in_process import InProcess
from tests.support.push import Subscriber, verified_claims, zone_at
from tests.support.receivers import HANG
from voxscreen.backup.restoring import restore_backup
from voxscreen.clinic import tables
from voxscreen.notifier import calling
from voxscreen.notifier.alerting import until_morning_s
from voxscreen.runtime.fields import now

REPLY = {"title": "You have a new message.", "tag": "reply", "lang": "en"}


class Patient(Subscriber):
    def __init__(self, clinic, receiver):
        super().__init__(receiver)
        self.clinic, self.clinician = clinic, clinic.clinician
        self.id = self.clinician.enrol("Unmistakable Patientname")
        self.phone = self.clinician.pair(self.id)
        self.key = ok(self.phone.get("/v1/me/push"))["public_key"]
        ok(self.subscribes(), 204)

    def subscribes(self, language="en", **changes):
        body = self.subscription | {"time_zone": zone_at(12)} | changes
        return self.phone.put("/v1/me/push", json=body, headers={"Accept-Language": language})

    def gets_a_reply(self):
        sent = self.clinician.settled(self.phone.upload(voice=sounds.silence()))
        ok(self.clinician.review(sent, "retake", message="It may be a tumour."))
        return sent["id"]

    def is_due(self, days_ago):
        plan = {"every_days": 7, "next_due_on": str(now().date() - timedelta(days=days_ago))}
        ok(self.clinician.put(f"/v1/patients/{self.id}/schedule", json=plan))
        self.clinic.deployment.do_chores()

    def waits(self):
        self.clinic.deployment.work(delayed=True)


@pytest.fixture
def patient(mailing, receiver):
    return Patient(mailing, receiver)


def rows(clinic, table):
    with clinic.deployment.engine().connect() as connection:
        return connection.execute(sa.select(table)).all()


def status(clinic):
    return ok(clinic.admin.get("/v1/status"))


def test_a_reply_and_a_due_recording_each_alert_once_and_say_nothing_clinical(patient, mailing):
    patient.gets_a_reply()
    ok(patient.subscribes("de-DE"))
    patient.is_due(-2)
    assert patient.alerts == [REPLY]
    for _ in range(2):
        patient.is_due(1)
    patient.waits()
    assert patient.alerts == [
        REPLY,
        {"title": "Es ist Zeit für Ihre nächste Aufnahme.", "tag": "due", "lang": "de"},
    ]
    first, second = patient.calls
    assert len(first.body) == len(second.body)
    assert (first.headers["content-encoding"], first.headers["ttl"]) == ("aes128gcm", "259200")
    claims = verified_claims(first, patient.key)
    assert (claims["aud"], claims["sub"]) == (patient.origin, "mailto:voxscreen@clinic.example")
    assert 0 < claims["exp"] - time.time() < 86400

    secrets = patient.subscription["endpoint"], patient.subscription["keys"]["auth"], "PRIVATE KEY"
    archive = zipfile.ZipFile(
        io.BytesIO(patient.clinician.get(f"/v1/patients/{patient.id}/export.zip").content)
    )
    exported = archive.read("alerts.json").decode() + archive.read("schedule.json").decode()
    held = exported + str(rows(mailing, tables.subscriptions) + rows(mailing, tables.push_keys))
    assert "127.0.0.1" in exported and "every_days" in exported
    assert not [secret for secret in secrets if secret in held]


@pytest.mark.parametrize(
    ("utc", "hours"),
    [("2027-01-04T07:00", 0), ("2027-01-04T19:59", 0), ("2027-01-04T20:00", 11), ("2027-03-27T22:00", 8)],
)
def test_the_night_ends_at_eight_also_when_the_clocks_change(utc, hours):
    moment = datetime.fromisoformat(utc).replace(tzinfo=UTC)
    assert until_morning_s("Europe/Berlin", moment) == hours * 3600


def test_an_alert_waits_for_the_morning_and_is_dropped_if_it_no_longer_holds(patient, mailing):
    ok(patient.subscribes(time_zone=zone_at(2)))
    patient.gets_a_reply()
    withdrawn = patient.gets_a_reply()
    patient.gets_a_reply()
    patient.is_due(1)
    patient.waits()
    assert patient.alerts == [] and len(rows(mailing, tables.deliveries)) == 4
    assert status(mailing)["mail"]["waiting"] == 0
    ok(patient.clinician.post(f"/v1/assessments/{withdrawn}/withdraw", json={"reason": "Not theirs"}))
    patient.phone.upload(voice=sounds.voice())
    ok(patient.phone.post(f"/v1/me/messages/{patient.phone.items('/v1/me/messages')[0]['id']}/read"))
    ok(patient.subscribes(time_zone="Etc/Unknown"))
    patient.waits()
    assert patient.alerts == [REPLY] and rows(mailing, tables.deliveries) == []


def test_a_service_that_hangs_or_is_busy_is_tried_again(patient, mailing, receiver, monkeypatch):
    monkeypatch.setattr(calling, "DEADLINE_S", 0.3)
    receiver.replies += [HANG, (429, {"Retry-After": "90"})]
    patient.gets_a_reply()
    assert rows(mailing, tables.deliveries)[0].last_error == "the push service did not answer within 0.3 s"
    patient.waits()
    assert rows(mailing, tables.deliveries)[0].waited_s > 90
    patient.waits()
    assert patient.alerts == [REPLY] * 3 and rows(mailing, tables.deliveries) == []


@pytest.mark.parametrize(("answer", "kept"), [(404, 0), (410, 0), (403, 1), ((307, {"Location": "/b"}), 1)])
def test_a_gone_subscription_is_forgotten_and_a_refusal_goes_to_the_admin(
    patient, mailing, receiver, answer, kept
):
    receiver.then = answer
    patient.gets_a_reply()
    patient.waits()
    assert len(receiver.calls) == 1
    assert len(rows(mailing, tables.subscriptions)) == status(mailing)["failed_jobs"]["count"] == kept


@pytest.mark.parametrize("ending", ["revoked", "left", "turned off", "erased", "paired with another patient"])
def test_nothing_follows_the_end_of_a_subscription(patient, mailing, receiver, ending):
    receiver.replies.append(503)
    patient.gets_a_reply()
    if ending == "paired with another patient":
        ok(Patient(mailing, receiver).subscribes(**patient.subscription))
    elif ending == "left":
        ok(patient.phone.post("/v1/me/disconnect", json={"withdraw_consent": True}))
    elif ending == "turned off":
        ok(patient.phone.delete("/v1/me/push"))
    else:
        path = f"/v1/devices/{patient.phone.id}" if ending == "revoked" else f"/v1/patients/{patient.id}"
        ok(patient.clinician.delete(path))
    patient.waits()
    assert len(receiver.calls) == 1
    assert patient.phone.id not in [row.device_id for row in rows(mailing, tables.subscriptions)]


def test_a_private_address_is_refused_when_given_and_when_called(patient, mailing, receiver):
    for start in ("http://localhost", "https://localhost", "http://me:secret@127.0.0.1"):
        refused(patient.subscribes(endpoint=f"{start}:{receiver.server_port}/a"), 422, "forbidden_address")
    off_the_curve = patient.subscription["keys"] | {"p256dh": "B" + "A" * 86}
    assert "P-256" in refused(patient.subscribes(keys=off_the_curve), 422)["detail"]
    allowed = mailing.deployment.context.settings.push_allowed_hosts
    host = allowed.pop()
    try:
        patient.gets_a_reply()
    finally:
        allowed.append(host)
    assert receiver.calls == []
    assert "public HTTPS" in status(mailing)["failed_jobs"]["items"][0]["cause"]


def test_a_key_that_is_lost_is_replaced(patient, mailing):
    with mailing.deployment.engine().begin() as connection:
        connection.execute(sa.update(tables.push_keys), {"private_key": "sealed:under another key"})
    assert ok(patient.phone.get("/v1/me/push"))["public_key"] != patient.key
    assert rows(mailing, tables.subscriptions) == []


def test_a_backup_holds_the_key_the_subscription_and_what_is_owed(patient, mailing, receiver, tmp_path):
    receiver.replies.append(503)
    patient.gets_a_reply()
    made = mailing.deployment.run("backup", tmp_path / "backup", "--plain")
    assert made.returncode == 0, made.output
    with InProcess(tmp_path, push_allowed_hosts=["127.0.0.1"]) as restored:
        with (tmp_path / "backup").open("rb") as backup:
            restore_backup(restored.context, backup)
        restored.work()
    assert patient.alerts == [REPLY] * 2
    assert verified_claims(patient.calls[1], patient.key)
