"""`voxscreen demo`, run as a visitor runs it."""

import re
import signal
import socket
import subprocess
from contextlib import contextmanager

import pytest

from tests.support.clinic import Caller, ok, refused
from tests.support.deployment import VOXSCREEN, Process, answers, environment, free_port
from voxscreen.acoustics.encoder.weights import load_encoder, weights_path


def command(folder, port):
    return [VOXSCREEN, "demo", "--data-dir", str(folder), "--port", str(port)]


@contextmanager
def running_demo(tmp_path, port, stopped_by, **settings):
    """Yields what it printed."""
    output = tmp_path / f"{stopped_by.name}.txt"
    demo = Process(command(tmp_path / "demo", port), environment(**settings), output)
    demo.start()
    try:
        demo.wait_until(lambda: "Serving." in output.read_text(), timeout_s=240)
        yield output.read_text()
        demo.popen.send_signal(stopped_by)
        assert demo.popen.wait(30) == 0
        assert not answers(f"http://127.0.0.1:{port}/healthz")
        assert "stopped" in (tmp_path / "demo" / "serve.log").read_text().splitlines()[-1]
    finally:
        demo.kill()


def ask_token(printed, who):
    address = re.search(r"Dashboard: (\S+)", printed)[1]
    email, password = re.search(rf"({who}@\S+) +password (\S+)", printed).groups()
    return address, Caller(address).post("/v1/auth/token", data={"username": email, "password": password})


def log_in(printed, who):
    address, reply = ask_token(printed, who)
    return Caller(address, ok(reply)["access_token"])


@pytest.mark.slow
def test_the_demo_fills_a_synthetic_clinic_and_starts_again(tmp_path, monkeypatch):
    port, encoder_dir, has_encoder = free_port(), weights_path().parent, bool(load_encoder())
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "no encoder here"))
    # Settings meant for a real deployment. If the demo used them, it could not start.
    real = {"database_url": "not a database", "secrets_dir": tmp_path / "absent"}
    with running_demo(tmp_path, port, signal.SIGINT, encoder_dir=encoder_dir, **real) as first:
        clinician = log_in(first, "clinician")
        entries = clinician.items("/v1/assessments")
        assert {entry["status"] for entry in entries} == {"decided"}
        assert len(re.findall(r"(?m)^Synthetic patient \d +\d{4}-", first)) == len(entries)
        assert all(entry["probability_text"] in first for entry in entries if entry["probability"])
        assert {entry["outcome"] for entry in entries} >= {"pathological", "retake"}
        assert {entry["priority"] for entry in entries} == {"routine", "raised", "urgent"}
        assert {entry["verdict"] for entry in entries} == {None, "healthy", "pathological", "retake"}
        assert any(entry["repeated_retakes"] for entry in entries)
        assessments = [clinician.settled(entry["id"]) for entry in entries]
        assert any(len(one["revisions"]) == 2 and one["report"]["scores"]["egg"] for one in assessments)
        sittings = [one["report"] for one in assessments if "phonation" in one["channels"]]
        assert sittings[0]["indices"]["avqi"] and sittings[0]["phonation_measures"]["longest_s"] > 8
        assert bool(sittings[0]["scores"]["speech"]) == has_encoder
        assert any(one["cautions"] for one in assessments)
        assert any(len(one["reviews"]) == 2 for one in assessments)

        patients = clinician.items("/v1/patients")
        assert all(patient["name"].startswith("Synthetic patient") for patient in patients)
        assert ok(clinician.get(f"/v1/patients/{patients[0]['id']}/trend"))["worsened"]
        assert re.search(r"voice\+speech\+phonation  [a-z]", first)
        (operated,) = clinician.items("/v1/patients", q="SYN0002")
        assert len(clinician.items(f"/v1/patients/{operated['id']}/milestones")) == 2
        assert ok(clinician.get("/v1/performance"))["confirmed"]["missed"]["total"] == 1
        assert [each["patient_name"] for each in clinician.items("/v1/overdue")] == ["Synthetic patient 5"]
        assert 0 < len(log_in(first, "colleague").items("/v1/patients")) < len(patients)
        assert len(log_in(first, "admin").items("/v1/users")) == 3
        pairing = {"pairing_code": re.search(r"#code=(\S+)", first)[1], "consent": True}
        phone = Caller(
            clinician.base_url, ok(clinician.post("/v1/devices/pair", json=pairing))["access_token"]
        )
        messages = phone.items("/v1/me/messages")
        assert messages
        assert all(message["message"].startswith("Synthetic example") for message in messages)
        visitor_s_own = clinician.enrol()

    with running_demo(tmp_path, port, signal.SIGTERM) as second:
        refused(ask_token(first, "clinician")[1], 400)
        clinician = log_in(second, "clinician")
        assert {entry["id"] for entry in clinician.items("/v1/assessments")} == {one["id"] for one in entries}
        ok(clinician.get(f"/v1/patients/{visitor_s_own}"))


def test_the_demo_leaves_a_folder_that_is_not_its_own_untouched(tmp_path):
    database = tmp_path / "voxscreen.sqlite"
    database.write_bytes(b"real patients")
    result = subprocess.run(command(tmp_path, free_port()), capture_output=True, text=True)
    assert result.returncode == 1
    assert "holds something that the demo did not make" in result.stderr
    assert (list(tmp_path.iterdir()), database.read_bytes()) == ([database], b"real patients")


def test_the_demo_names_a_port_that_is_taken(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as other:
        port = other.getsockname()[1]
        result = subprocess.run(command(tmp_path, port), capture_output=True, text=True)
    assert result.returncode == 1
    assert f"Cannot listen on port {port}" in result.stderr
