"""`voxscreen device`, as a real process against a real server."""

import json
import os
import socket
import subprocess
import time
from datetime import datetime

import pytest

from tests.support import sounds
from tests.support.clinic import ok
from tests.support.deployment import VOXSCREEN, Process, environment
from voxscreen.acoustics.audio.encoding import encode
from voxscreen.acoustics.audio.synthesis import synthesise


class Machine:
    def __init__(self, folder, clinician):
        self.folder, self.clinician = folder / "recordings", clinician
        self.folder.mkdir()
        self.env = environment(device_dir=folder / "state")
        command = [VOXSCREEN, "device", "upload", "--watch", str(self.folder), "--settle", "0.2"]
        self.watcher = Process(command, self.env, folder / "watch.log")

    def run(self, *arguments):
        command = [VOXSCREEN, "device", *map(str, arguments)]
        return subprocess.run(command, env=self.env, capture_output=True, text=True)

    def pair_with_new_patient(self):
        patient = self.clinician.enrol()
        self.offer = self.clinician.offer_pairing(patient, "egg")
        paired = self.run("pair", self.offer["pairing_url"], "--consent")
        assert paired.returncode == 0, paired.stderr
        return patient

    def record(self, name, data):
        (self.folder / name).write_bytes(data)
        return self.folder / name

    def upload(self, *arguments):
        return self.run("upload", "--settle", "0.05", *arguments)

    def await_line(self, text, times=1):
        self.watcher.wait_until(lambda: self.watcher.log.read_text().count(text) >= times, 60)

    def assessments(self, patient):
        items = self.clinician.items("/v1/assessments")
        return [self.clinician.settled(item["id"]) for item in items if item["patient_id"] == patient]


@pytest.fixture
def machine(embedded, tmp_path):
    machine = Machine(tmp_path, embedded.new_user())
    yield machine
    machine.watcher.stop()


def test_a_stereo_file_is_one_fused_assessment_however_often_it_is_sent(machine, tmp_path):
    patient = machine.pair_with_new_patient()
    take = machine.record("take.wav", sounds.stereo())
    an_hour_ago = round(time.time()) - 3600
    os.utime(take, (an_hour_ago, an_hour_ago))

    first = machine.upload(take)
    assert (first.returncode, "with the clinic" in first.stdout) == (0, True), first
    (tmp_path / "state/spool.sqlite3").unlink()
    assert machine.upload(take).returncode == 0

    (assessment,) = machine.assessments(patient)
    assert assessment["channels"] == ["voice", "egg"]
    assert datetime.fromisoformat(assessment["recorded_at"]).timestamp() == an_hour_ago


def test_a_refusal_and_a_retake_are_explained(machine):
    patient = machine.pair_with_new_patient()
    result = machine.upload(machine.record("a.wav", b"<html>"), machine.record("b.wav", sounds.silence()))

    (assessment,) = machine.assessments(patient)
    assert result.returncode == 1
    assert "a.wav was refused" in result.stdout
    assert f"b.wav: please record again. {assessment['report']['problems'][0]['message']}" in result.stdout
    assert machine.upload().stdout == "Nothing is waiting to be sent.\n"


def test_a_used_code_and_a_revoked_device_get_a_message(machine):
    machine.pair_with_new_patient()
    again = machine.run("pair", machine.offer["pairing_url"], "--consent")
    assert (again.returncode, "refused the pairing code" in again.stderr) == (1, True), again

    ok(machine.clinician.delete(f"/v1/devices/{machine.offer['id']}"), 204)
    revoked = machine.upload(machine.record("take.wav", sounds.egg()))
    assert (revoked.returncode, "no longer accepts this device" in revoked.stderr) == (1, True), revoked


def test_a_watcher_gives_each_patient_only_their_own_recordings(machine):
    machine.record("nobody knows whose.wav", sounds.egg(seed=1))
    first = machine.pair_with_new_patient()
    machine.watcher.start()
    vowel = synthesise(duration_s=1.2)
    machine.record("X.nsp", encode(vowel.voice, vowel.rate_hz, "nsp"))
    machine.record("X-egg.egg", encode(vowel.egg, vowel.rate_hz, "nsp"))
    machine.await_line("X.nsp + X-egg.egg is with the clinic")

    second = machine.pair_with_new_patient()
    machine.record("next.wav", sounds.egg(seed=2))
    machine.await_line("next.wav is with the clinic")

    assert [assessment["channels"] for assessment in machine.assessments(first)] == [["voice", "egg"]]
    assert [assessment["channels"] for assessment in machine.assessments(second)] == [["egg"]]
    assert len(list(machine.folder.iterdir())) == 4


def test_a_recording_outlives_an_outage_a_killed_uploader_and_its_own_file(machine, tmp_path):
    patient = machine.pair_with_new_patient()
    pairing = tmp_path / "state/pairing.json"
    reachable = pairing.read_text()
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        pairing.write_text(
            json.dumps(json.loads(reachable) | {"server": f"http://127.0.0.1:{deaf.getsockname()[1]}"})
        )
        machine.watcher.start()
        take = machine.record("take.wav", sounds.egg())
        machine.await_line("take.wav is kept", times=2)
        machine.watcher.kill()
    take.unlink()
    pairing.write_text(reachable)

    assert machine.upload().returncode == 0
    (assessment,) = machine.assessments(patient)
    assert assessment["report"]["scores"]["egg"]
