"""Files that crash or hang a worker. None is known, so the extractor is made to react to a marker."""

import json
from contextlib import suppress

import httpx
import pytest

from tests.support import sounds
from tests.support.clinic import Clinic, ok, refused
from tests.support.deployment import Embedded, answers, eventually

SABOTAGE = """
import os, signal, sys, time

if "--multiprocessing-fork" in sys.orig_argv:
    from voxscreen.signal_worker import sandboxed

    def features_of(data, channel, partner, extract=sandboxed.features_of):
        if not os.path.exists(os.path.join(os.path.dirname(__file__), "mended")):
            if data.endswith(b"crash"):
                os.kill(os.getpid(), signal.SIGSEGV)
            if data.endswith(b"hang"):
                time.sleep(600)
            if data.endswith(b"memory"):
                bytearray(2**31)
            if data.endswith(b"service"):
                os.killpg(0, signal.SIGKILL)
        return extract(data, channel, partner)

    sandboxed.features_of = features_of
"""


@pytest.fixture(scope="module")
def sabotaged(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sabotaged")
    (folder / "sitecustomize.py").write_text(SABOTAGE)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTHONPATH", str(folder))
        with Embedded(folder, helper_timeout_s=3) as deployment:
            clinic = Clinic(deployment)
            clinic.mended = folder / "mended"
            yield clinic


@pytest.mark.slow
def test_such_files_fail_in_the_clinicians_sight_hold_up_nobody_and_can_be_retried(sabotaged):
    clinician = sabotaged.new_user()
    phone = clinician.pair(clinician.enrol())
    hanging = phone.upload(voice=sounds.voice() + b"hang")
    refused(clinician.review({"id": hanging, "revision": 0}), 409, "pending")
    assert (
        clinician.settled(clinician.pair(clinician.enrol()).upload(voice=sounds.voice()))["status"]
        == "decided"
    )
    assert ok(clinician.get(f"/v1/assessments/{hanging}"))["status"] == "pending"

    marked = (sounds.voice() + marker for marker in (b"crash", b"memory"))
    failing = [hanging, *(clinician.pair(clinician.enrol()).upload(voice=voice) for voice in marked)]
    half = clinician.pair(clinician.enrol()).upload(voice=sounds.voice(), egg=sounds.egg() + b"crash")
    assert [clinician.settled(each)["status"] for each in (*failing, half)] == ["failed"] * 3 + ["decided"]
    assert {item["id"] for item in clinician.items("/v1/assessments", status="failed", worrying=True)} == set(
        failing
    )
    assert {item["id"] for item in clinician.items("/v1/assessments", worrying=True)} == {*failing, half}
    assert "could not be processed" in clinician.settled(half)["cautions"][0]
    assert phone.settled_for_device(hanging)["retake"]
    eventually(lambda: [item["kind"] for item in clinician.items("/v1/notifications")].count("failure") == 4)
    ok(clinician.review(clinician.settled(hanging), "retake"), 201)

    listed = sabotaged.deployment.run("jobs", "list", "--json").stdout.splitlines()
    causes = " ".join(json.loads(line)["cause"] for line in listed)
    assert len(listed) == 4 and all(cause in causes for cause in ("over 3 s", "crashed", "MemoryError"))
    sabotaged.mended.touch()
    assert sabotaged.deployment.run("jobs", "retry", "--all").stdout.count("queued") == 4
    assert [clinician.settled(each)["revision"] for each in (*failing, half)] == [1, 1, 1, 2]
    assert not clinician.settled(hanging)["reviewed"]
    assert not clinician.settled(half)["has_failure"]
    assert sabotaged.deployment.run("jobs", "list").stdout == ""
    sabotaged.mended.unlink()


@pytest.mark.slow
def test_a_job_that_kills_the_whole_service_is_given_up(sabotaged):
    clinician, process = sabotaged.new_user(), sabotaged.deployment.process
    patient = clinician.enrol()
    with suppress(httpx.TransportError):
        clinician.pair(patient).upload(voice=sounds.voice() + b"service")
    restarts = []

    def failed():
        if process.popen.poll() is not None:
            restarts.append(process.start())
        with suppress(httpx.TransportError):
            return answers(f"{sabotaged.url}/readyz") and clinician.items("/v1/assessments", status="failed")

    assert eventually(failed, timeout_s=200)[0]["patient_id"] == patient
    assert 2 <= len(restarts) <= 7
