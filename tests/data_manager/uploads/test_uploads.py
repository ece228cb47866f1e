from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta, timezone

import numpy as np
import pytest

from tests.support import sounds
from tests.support.clinic import ok, refused
from voxscreen.acoustics.audio.encoding import encode, wav_bytes

NOT_RECORDINGS = {
    "empty": (lambda: b"", 422, "empty"),
    "a web page": (lambda: b"<html><body>502 Bad Gateway</body></html>", 422, "audio"),
    "no samples": (lambda: wav_bytes(np.zeros(0, np.float32), 16_000), 422, "samples"),
    "too long": (lambda: encode(np.zeros(8000 * 900, np.float32), 8000, "flac"), 413, "120"),
    "too large": (lambda: sounds.voice() + bytes(50 * 2**20), 413, "50 MB"),
}


def ago(**span):
    return datetime.now(UTC) - timedelta(**span)


@pytest.mark.parametrize("kind", NOT_RECORDINGS)
def test_what_is_no_recording_is_refused_with_its_cause_and_nothing_is_stored(
    clinic, clinician, patient, phone, kind
):
    make, status, cause = NOT_RECORDINGS[kind]
    before = clinic.deployment.object_keys()
    problem = refused(phone.send_recording(egg=sounds.egg(), voice=make()), status)
    assert cause in problem["detail"]
    assert clinic.deployment.object_keys() <= before
    assert clinician.items("/v1/assessments", patient_id=patient) == []


def test_the_size_limit_holds_for_a_body_of_unstated_length(phone):
    def endless():
        yield b'--edge\r\nContent-Disposition: form-data; name="voice"; filename="a"\r\n\r\n'
        yield from [bytes(2**20)] * 60

    form = {"Content-Type": "multipart/form-data; boundary=edge"}
    refused(phone.post("/v1/recordings", content=endless(), headers=form), 413)
    refused(phone.post("/v1/auth/token", content=iter([bytes(2**20)]), headers=form), 413)


def test_a_form_that_would_lose_a_recording_is_refused(phone):
    voice = ("a.wav", sounds.voice())
    for files in (
        [("audio", voice)],
        [("voice", voice), ("eeg", voice)],
        [("voice", voice), ("voice", voice)],
    ):
        refused(phone.post("/v1/recordings", files=files), 422)
    refused(phone.post("/v1/recordings", json={}), 422, "no_recording")
    whole = phone.build_request("POST", "/v1/recordings", files={"voice": voice})
    form = {"Content-Type": whole.headers["content-type"]}
    refused(phone.post("/v1/recordings", content=whole.read()[:-9000], headers=form), 400)
    refused(phone.send_recording(voice=voice[1], answers={"trouble_breathng": True}), 422)
    refused(phone.post("/v1/recordings", files={"voice": voice}, data={"trouble_breathing": "true"}), 422)


def test_a_file_part_needs_no_file_name(clinician, phone):
    receipt = ok(
        phone.post("/v1/recordings", files={"voice": (None, sounds.voice()), "egg": (None, b"")}), 202
    )
    assert clinician.settled(receipt["assessment_id"])["channels"] == ["voice"]


def test_a_recording_cannot_be_older_than_its_patient(clinician):
    phone = clinician.pair(clinician.enrol(birth_date="2005-06-07"))
    assert (
        "birth"
        in refused(phone.send_recording(voice=sounds.voice(), recorded_at="2000-01-01T00:00:00Z"), 422)[
            "detail"
        ]
    )
    refused(clinician.post("/v1/patients", json={"name": "A", "birth_date": 0, "sex": "male"}), 422)


def test_recorded_at_needs_an_offset_and_cannot_be_in_the_future(clinician, phone):
    for moment in (
        "2020-01-01T10:00:00",
        ago(hours=-1),
        "yesterday",
        "0001-01-01T00:00:00+14:00",
        "20261231",
        "1970-01-01T00:05:00Z",
    ):
        assert (
            "recorded_at"
            in refused(phone.send_recording(voice=sounds.voice(), recorded_at=moment), 422)["detail"]
        )
    moment = ago(days=3).astimezone(timezone(timedelta(hours=5, minutes=30)))
    assessment = clinician.settled(phone.upload(voice=sounds.voice(), recorded_at=moment))
    assert datetime.fromisoformat(assessment["recorded_at"]) == moment


def test_a_retry_is_harmless_even_at_the_same_instant(clinician, patient, phone):
    with ThreadPoolExecutor(4) as threads:
        ids = set(threads.map(lambda _: phone.upload(voice=sounds.voice(), key="once"), range(4)))
    assert ids == {phone.upload(voice=sounds.voice(), key="once")}
    assert len(clinician.settled(ids.pop())["recordings"]) == 1
    refused(phone.send_recording(voice=sounds.voice(seed=1), key="once"), 422, "key_reused")
    refused(
        phone.send_recording(voice=sounds.voice(), key="once", answers={"neck_lump": True}), 422, "key_reused"
    )
    assert len(clinician.items("/v1/assessments", patient_id=patient)) == 1
    other = clinician.pair(clinician.enrol())
    assert clinician.settled(other.upload(voice=sounds.voice(), key="once"))["patient_id"] != patient


def test_voice_and_egg_at_the_same_instant_make_one_assessment(clinician, patient, phone):
    machine = clinician.pair(patient, "egg")
    for day in range(5):
        with ThreadPoolExecutor(2) as threads:
            voice = threads.submit(phone.upload, voice=sounds.voice(), recorded_at=ago(days=day))
            egg = threads.submit(machine.upload, egg=sounds.egg(), recorded_at=ago(days=day))
        assert voice.result() == egg.result()
        assessment = clinician.settled(voice.result())
        assert assessment["revision"] == 2
        assert assessment["report"]["scores"]["voice"] and assessment["report"]["scores"]["egg"]


def test_a_backlog_is_not_fused_across_days_and_a_late_half_reopens_its_review(clinician, phone):
    yesterday = phone.upload(voice=sounds.voice(), recorded_at=ago(days=1))
    today = phone.upload(egg=sounds.egg())
    assert today != yesterday
    ok(clinician.review(clinician.settled(today)), 201)
    assert phone.upload(voice=sounds.voice()) == today
    reopened = clinician.settled(today)
    assert (reopened["revision"], reopened["reviewed"]) == (2, False)


def test_a_retake_gives_advice_and_frees_its_slot(clinician, patient, phone):
    machine = clinician.pair(patient, "egg")
    assessment_id = phone.upload(voice=sounds.silence())
    assert clinician.settled(assessment_id)["report"]["outcome"] == "retake"
    assert machine.upload(egg=sounds.egg()) == assessment_id
    assert clinician.settled(assessment_id)["report"]["outcome"] != "retake"
    progress = phone.settled_for_device(assessment_id)
    assert progress["retake"] and progress["advice"]
    assert not machine.settled_for_device(assessment_id)["retake"]

    assert phone.upload(voice=sounds.voice()) == assessment_id
    decided = {"id": assessment_id, "status": "decided", "retake": False, "advice": [], "retakes": []}
    progress = phone.settled_for_device(assessment_id)
    assert progress == decided | {"received_at": progress["received_at"]}
    assessment = clinician.settled(assessment_id)
    assert (assessment["revision"], assessment["report"]["problems"]) == (3, [])
