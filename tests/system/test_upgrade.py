"""What release 0.1.0 stored opens whole today: a clinic in either shape, its backup, and a trained model.

A migration extends this in two places: `fill` has the release store what the migration will meet, and
`check` says what must have become of it.
"""

import json
import threading
import time
from contextlib import ExitStack
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pyotp
import pytest
from standardwebhooks.webhooks import Webhook

from tests.support import sounds
from tests.support.clinic import PASSWORD, Caller, Clinic, ok, refused
from tests.support.compose import Composed
from tests.support.deployment import VOXSCREEN, Embedded, eventually
from tests.support.release import Release, run
from tests.support.service_clients import add_client, connect, follow

pytestmark = pytest.mark.slow

NAME = "Zoë O'Brien-Nguyễn"
SETTINGS = {"webhook_allowed_hosts": "127.0.0.1", "helpers": 1}
# The embedded shape cannot stop one service, so the release's own intake runs with no worker beside it.
UPLOAD_WHILE_STOPPED = """
import sys, types
from pathlib import Path
from voxscreen.data_manager import intake, sandboxed, upload_form
from voxscreen.runtime import callers, context, settings
data_dir, device, patient, file = sys.argv[1:]
sender, files = callers.Caller(device, "phone", patient_id=patient), {"voice": Path(file).read_bytes()}
upload = intake.Upload(sender, patient, None, upload_form.UploadFields(), files)
here = types.SimpleNamespace(call=lambda name, data: sandboxed.inspect(data))
print(intake.take_upload(context.Context(settings.Settings(data_dir=data_dir)), here, upload), end="")
"""


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    return Release(tmp_path_factory.mktemp("release"))


class Receiver(BaseHTTPRequestHandler):
    """A webhook's other end. It keeps the calls that it accepts."""

    def do_POST(self):
        body = self.rfile.read(int(self.headers["content-length"]))
        if accepting := self.server.accepting:
            self.server.calls.append((body, dict(self.headers)))
        self.send_response(204 if accepting else 500)
        self.end_headers()

    def log_message(self, *_):
        pass


def device(url, paired):
    grant = {"grant_type": "client_credentials", "client_id": paired.id, "client_secret": paired.secret}
    return Caller(url, ok(Caller(url).post("/v1/auth/token", data=grant))["access_token"])


def fill(deployment, receiver):
    """Uses the release through its API, and notes what it showed."""
    clinic = Clinic(deployment)
    clinician, guarded = clinic.new_user(), clinic.new_user(name="Has A Second Factor")
    totp = pyotp.TOTP(ok(guarded.post("/v1/account/second-factor", json={"password": PASSWORD}))["secret"])
    ok(guarded.post("/v1/account/second-factor/confirm", json={"otp": totp.now()}))
    changed = clinic.new_user(name="Chose A Password")
    ok(changed.post("/v1/account/password", json={"password": PASSWORD, "new_password": PASSWORD * 2}))
    mistyped = {"email": "x@clinic..example.", "name": "Mistyped", "password": PASSWORD, "role": "clinician"}
    ok(clinic.admin.post("/v1/users", json=mistyped))
    hook = {"url": f"http://127.0.0.1:{receiver.server_port}/hook"}
    webhook = ok(clinic.admin.post("/v1/webhooks", json=hook))
    twin = ok(clinic.admin.post("/v1/webhooks", json={"url": hook["url"].replace("http:", "HTTP:")}))
    reset_link = ok(clinic.admin.post(f"/v1/users/{clinic.new_user().id}/password-reset"))["url"]

    patient, other = clinician.enrol(NAME), clinician.enrol()
    phone, machine = clinician.pair(patient), clinician.pair(patient, "egg")
    revoked = clinician.pair(other)
    fused = phone.upload(key="once", voice=sounds.voice(hoarse=True), answers={"neck_lump": True})
    clinician.settled(fused)
    assert machine.upload(egg=sounds.egg(hoarse=True)) == fused
    ok(clinician.review(clinician.settled(fused), "pathological", message="Rest your voice."))
    retake = clinician.settled(revoked.upload(voice=sounds.silence()))["id"]
    ok(clinician.delete(f"/v1/devices/{revoked.id}"))
    eventually(lambda: phone.items("/v1/me/messages") and len(clinician.items("/v1/notifications")) >= 2)

    paths = [f"/v1/assessments/{fused}", f"/v1/assessments/{retake}", f"/v1/patients/{patient}"]
    paths += [f"/v1/patients/{patient}/devices", f"/v1/patients/{other}/devices"]
    shown = {path: ok(clinician.get(path)) for path in paths}
    for reading in shown[paths[0]]["readings"]:
        # That range came from trimmed files, and is no longer shown.
        if reading["measure"]["name"] == "phonation_s":
            reading |= {"limits": None, "position": None, "range_text": ""}
    inbox, audit = clinician.items("/v1/notifications"), clinic.admin.items("/v1/audit", limit=100)
    for news in inbox:
        # All of it came before the review.
        news["read"] = True
    queued = []
    return SimpleNamespace(**locals())


def leave_work_queued(old, release, folder):
    """Also stops the services. Beside these jobs, every call of the webhook is still owed."""
    deployment, clinician = old.deployment, old.clinician
    if deployment.shape == "compose":
        for worker in ("ml-worker", "signal-worker"):
            assert deployment.processes[worker].stop() == 0
            old.queued.append(clinician.pair(clinician.enrol()).upload(voice=sounds.voice(hoarse=True)))
            with deployment.engine().connect() as connection:
                extracted = "SELECT count(*) FROM recordings WHERE state = 'pending' AND features IS NOT NULL"
                eventually(lambda: connection.exec_driver_sql(extracted).scalar())  # noqa: B023
        return
    phone = clinician.pair(patient := clinician.enrol())
    (file := folder / "ah.wav").write_bytes(sounds.voice(hoarse=True))
    assert deployment.stop() == 0
    arguments = deployment.data_dir, phone.id, patient, file
    old.queued.append(run(release.python, "-c", UPLOAD_WHILE_STOPPED, *arguments, cwd=folder))


@pytest.fixture(scope="module", params=[Embedded, Composed], ids=["sqlite", "postgresql"])
def old(request, release, tmp_path_factory):
    """A clinic on the release, stopped with work in its queues, and its backup."""
    folder = tmp_path_factory.mktemp("old")
    with ExitStack() as stack:
        receiver = stack.enter_context(ThreadingHTTPServer(("127.0.0.1", 0), Receiver))
        receiver.accepting, receiver.calls = False, []
        threading.Thread(target=receiver.serve_forever, daemon=True).start()
        stack.callback(receiver.shutdown)
        deployment = stack.enter_context(request.param(folder, release=release, **SETTINGS))
        old = fill(deployment, receiver)
        leave_work_queued(old, release, folder)
        old.backup = folder / "clinic.tar"
        made = deployment.run("backup", old.backup)
        assert made.returncode == 0, made.stderr
        assert deployment.stop() == 0
        yield old


def kept(then, now):
    """Today's reply, without the fields that have been added since."""
    if isinstance(then, dict) and isinstance(now, dict):
        return {name: kept(then[name], value) for name, value in now.items() if name in then}
    if isinstance(then, list) and isinstance(now, list) and len(then) == len(now):
        return [kept(*pair) for pair in zip(then, now, strict=True)]
    return now


def check(old, deployment):
    with deployment.engine().connect() as connection:
        held = str(
            [connection.exec_driver_sql(f"SELECT * FROM {name}").all() for name in ("users", "webhooks")]
        )
    assert old.guarded.email in held and old.totp.secret not in held and "whsec_" not in held
    clinic = Clinic.__new__(Clinic)
    clinic.deployment, clinic.url, clinic.nobody = deployment, deployment.url, Caller(deployment.url)
    clinician, admin = clinic.log_in(old.clinician.email), clinic.log_in(old.clinic.admin.email)
    refused(clinic.ask_token(old.guarded.email), 400, "otp_required")
    clinic.log_in(old.guarded.email, otp=old.totp.at(time.time() + 30))

    must_change = {user["id"]: user["must_change_password"] for user in admin.items("/v1/users")}
    assert [must_change[user.id] for user in (clinician, old.changed, admin)] == [True, False, False]
    mistyped = clinic.log_in(old.mistyped["email"])
    ok(admin.patch(f"/v1/users/{mistyped.id}", json={"email": "x@clinic.example"}))
    clinic.log_in("x@clinic.example")
    assert not any(item["date_uncertain"] for item in clinician.items("/v1/assessments"))

    for path, then in old.shown.items():
        assert kept(then, ok(clinician.get(path))) == then, path
    for then, now in (
        (old.inbox, clinician.items("/v1/notifications")),
        (old.audit, admin.items("/v1/audit", limit=200)),
    ):
        by_id = {item["id"]: item for item in now}
        assert then and kept(then, [by_id[item["id"]] for item in then]) == then
    for search in ("nguyen", "brien", "zoe ng"):
        assert [found["id"] for found in clinician.items("/v1/patients", q=search)] == [old.patient]
    used = {"model_version": old.shown[old.paths[0]]["report"]["model_version"]}
    assert ok(clinician.get("/v1/performance", params=used))["verdicts"]["agreed"]["count"] == 1
    originals = {
        clinician.get(f"/v1/recordings/{recording['id']}/original").content
        for recording in clinician.settled(old.fused)["recordings"]
    }
    assert originals == {sounds.voice(hoarse=True), sounds.egg(hoarse=True)}
    assert clinician.get(f"/v1/assessments/{old.fused}/report.pdf").content.startswith(b"%PDF")
    ok(clinician.get(f"/v1/assessments/{old.fused}/fhir"))

    for assessment_id in old.queued:
        assert clinician.settled(assessment_id)["report"]["outcome"] == "pathological"
    assert {item["id"] for item in clinician.items("/v1/assessments")} == {old.fused, old.retake, *old.queued}

    phone = device(deployment.url, old.phone)
    assert [told["message"] for told in phone.items("/v1/me/messages")] == ["Rest your voice."]
    assert phone.upload(key="once", voice=sounds.voice(hoarse=True), answers={"neck_lump": True}) == old.fused
    assert clinician.settled(phone.upload(voice=sounds.voice()))["status"] == "decided"
    assert ok(phone.get("/v1/me"))["tasks"] == ["voice", "speech"]
    sitting = clinician.settled(phone.upload(sitting="a", voice=sounds.voice(), speech=sounds.speech()))
    assert sitting["report"]["indices"]
    points = ok(clinician.get(f"/v1/patients/{old.patient}/trend"))["points"]
    assert len(points) == 3 and len({point["lines"]["voice"] for point in points}) == 1
    with pytest.raises(AssertionError, match="unknown_device"):
        device(deployment.url, old.revoked)

    (webhook,) = admin.items("/v1/webhooks")
    assert webhook["id"] == old.twin["id"]
    assert len(webhook["events"]) == 6 and "assessment.review" not in webhook["events"]
    listed, _ = follow(connect(clinic, add_client(clinic, "changes:read")))
    assert {(change["type"], change["assessment_id"] or change["patient_id"]) for change in listed} >= {
        ("patient.enrolment", old.patient),
        ("assessment.review", old.fused),
        ("assessment.update", old.retake),
    }
    if old.reset_link:
        reset = {"token": old.reset_link.rpartition("/")[2], "password": PASSWORD}
        ok(clinic.nobody.post("/v1/auth/password-reset", json=reset), 204)

    def announced():
        secrets = old.webhook["secret"], old.twin["secret"]
        verified = [Webhook(secret).verify(*call) for call in old.receiver.calls for secret in secrets]
        return all(wanted in json.dumps(verified) for wanted in (old.fused, *old.queued))

    eventually(announced, timeout_s=150)


def test_a_clinic_upgrades_in_place(old):
    old.receiver.accepting, old.receiver.calls = True, []
    old.deployment.release = None
    old.deployment.start()
    ok(old.clinician.get("/v1/account"))
    ok(old.phone.get("/v1/me/messages"))
    check(old, old.deployment)
    assert old.deployment.stop() == 0


def test_its_backup_restores_into_a_running_deployment(old, tmp_path):
    old.receiver.accepting, old.receiver.calls = True, []
    with type(old.deployment)(tmp_path, **SETTINGS) as deployment:
        done = deployment.run("restore", old.backup)
        assert done.returncode == 0, done.stderr
        check(old, deployment)


def test_a_model_that_it_trained_gives_what_it_gave(release, tmp_path):
    lines = ["recording,speaker,label,voice"]
    for seed in range(12):
        (tmp_path / f"{seed}.wav").write_bytes(sounds.voice(hoarse=seed % 2, seed=seed, duration_s=1.2))
        lines.append(f"{seed},{seed},{('healthy', 'pathological')[seed % 2]},{seed}.wav")
    (tmp_path / "manifest.csv").write_text("\n".join(lines[:-2]))
    run(release.voxscreen, "train", "manifest.csv", "--out", "model.npz", cwd=tmp_path)

    def screened(voxscreen):
        unseen = "analyze", "10.wav", "11.wav", "--model", "model.npz", "--json"
        return [json.loads(line) for line in run(voxscreen, *unseen, cwd=tmp_path).splitlines()]

    then, now = screened(release.voxscreen), screened(VOXSCREEN)
    assert then[0]["probability"] < 0.5 < then[1]["probability"]
    for before, after in zip(then, now, strict=True):
        assert (after["outcome"], after["model_version"]) == (before["outcome"], before["model_version"])
        assert after["probability"] == pytest.approx(before["probability"], abs=0.02)
