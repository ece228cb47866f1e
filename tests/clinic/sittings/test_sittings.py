"""A sitting of several recordings, from the upload to the exports."""

import csv
import io
import zipfile
from datetime import UTC, datetime, timedelta

import pytest

import voxscreen
from tests.support import sounds
from tests.support.clinic import ok, refused
from tests.support.fixtures import IN_PROCESS

pytestmark = IN_PROCESS
NOW = datetime.now(UTC)
DAY = timedelta(days=1)


def kinds_of_news(clinician, assessment_id):
    return [
        item["kind"]
        for item in clinician.items("/v1/notifications")
        if item["assessment_id"] == assessment_id
    ]


def test_a_sitting_sent_together_is_one_revision_one_notice_and_the_librarys_report(clinician, phone):
    files = {
        "voice": sounds.voice(hoarse=True),
        "speech": sounds.speech(hoarse=True),
        "phonation": sounds.phonation(),
    }
    assessment = clinician.settled(phone.upload(sitting="a", **files))
    assert (assessment["revision"], assessment["channels"]) == (1, ["voice", "speech", "phonation"])
    assert assessment["report"] == voxscreen.analyze(**files).model_dump(mode="json")
    assert assessment["report"]["indices"]["avqi"] > 0
    assert {recording["state"] for recording in assessment["recordings"]} == {"scored"}
    assert kinds_of_news(clinician, assessment["id"]) == ["decision"]
    for recording in assessment["recordings"]:
        assert ok(clinician.get(f"/v1/recordings/{recording['id']}/plots"))["vowel"]
        assert clinician.get(f"/v1/recordings/{recording['id']}/playback.wav").content.startswith(b"RIFF")


@pytest.mark.parametrize("order", [("voice", "speech"), ("speech", "voice")])
@pytest.mark.parametrize("paused", [False, True], ids=["decided between", "both pending"])
def test_parts_sent_days_apart_give_the_same_report(clinic, clinician, phone, monkeypatch, order, paused):
    files = {"voice": sounds.voice(), "speech": sounds.speech()}
    with monkeypatch.context() as patch:
        patch.setattr(clinic.deployment, "paused", paused)
        sent = {
            phone.upload(sitting="a", recorded_at=NOW - days * DAY, **{channel: files[channel]})
            for channel, days in zip(order, (3, 0), strict=True)
        }
    clinic.deployment.work()
    (assessment,) = map(clinician.settled, sent)
    assert assessment["report"] == voxscreen.analyze(**files).model_dump(mode="json")


def test_a_failed_part_is_retaken_alone(clinician, phone):
    sent = phone.upload(sitting="a", voice=sounds.voice(), speech=sounds.silence(3))
    assert [retake["channel"] for retake in phone.settled_for_device(sent)["retakes"]] == ["speech"]
    ok(clinician.review(clinician.settled(sent)), 201)
    assert phone.upload(sitting="a", speech=sounds.speech()) == sent
    assert not phone.settled_for_device(sent)["retake"]
    assessment = clinician.settled(sent)
    assert assessment["report"]["indices"] and not assessment["reviewed"]


def test_sittings_keep_apart_and_an_egg_machine_joins_by_time(clinician, patient, phone):
    machine = clinician.pair(patient, "egg")
    first = machine.upload(egg=sounds.egg())
    assert phone.upload(sitting="a", voice=sounds.voice()) == first
    second = phone.upload(sitting="b", speech=sounds.speech())
    assert second != first and machine.upload(egg=sounds.egg()) == second
    assert phone.upload(sitting="a", voice=sounds.voice(seed=1)) not in (first, second)
    assert clinician.pair(clinician.enrol()).upload(sitting="b", voice=sounds.voice()) != second


def test_a_recording_that_is_only_measured_is_no_retake_and_reaches_the_care_team(clinician, phone):
    for days in (2, 1):
        sent = phone.upload(phonation=sounds.phonation(), recorded_at=NOW - days * DAY)
    assessment = clinician.settled(sent)
    assert not assessment["repeated_retakes"] and not phone.settled_for_device(sent)["retake"]
    assert (assessment["outcome"], assessment["probability"]) == ("borderline", None)
    assert kinds_of_news(clinician, sent) == ["decision"]
    assert clinician.get(f"/v1/assessments/{sent}/report.pdf").content.startswith(b"%PDF")


def test_a_lost_partner_costs_only_the_indices(clinic, clinician, phone):
    def audio():
        return {path for path in (clinic.deployment.data_dir / "objects").rglob("*") if path.is_file()}

    before, sent = audio(), phone.upload(sitting="a", voice=sounds.voice())
    (audio() - before).pop().write_bytes(b"damaged")
    phone.upload(sitting="a", speech=sounds.speech())
    assessment = clinician.settled(sent)
    assert assessment["report"]["speech_measures"] and not assessment["has_failure"]
    assert assessment["report"]["indices"] is None


def test_the_exports_carry_the_speech(clinic):
    clinician = clinic.new_user()
    assessment = clinician.settled(
        clinician.pair(clinician.enrol()).upload(voice=sounds.voice(), speech=sounds.speech())
    )
    ok(clinician.review(assessment), 201)
    avqi = round(assessment["report"]["indices"]["avqi"], 4)
    (row,) = csv.DictReader(io.StringIO(clinician.get("/v1/exports/assessments.csv").text))
    assert float(row["speech_avqi"]) == avqi
    resources = [
        entry["resource"] for entry in ok(clinician.get(f"/v1/assessments/{assessment['id']}/fhir"))["entry"]
    ]
    assert [r["valueQuantity"]["value"] for r in resources if "'speech.avqi'" in str(r.get("code"))] == [avqi]
    archive = zipfile.ZipFile(io.BytesIO(clinician.get("/v1/exports/training.zip").content))
    (entry,) = csv.DictReader(io.StringIO(archive.read("manifest.csv").decode()))
    assert archive.read(entry["speech"]) == sounds.speech()


def test_a_clinician_chooses_the_tasks(clinician, patient, phone):
    assert ok(phone.get("/v1/me"))["tasks"] == ["voice", "speech"]
    ok(clinician.put(f"/v1/patients/{patient}/tasks", json={"tasks": ["phonation", "voice"]}))
    assert ok(phone.get("/v1/me"))["tasks"] == ["voice", "phonation"]
    for tasks in ([], ["egg"]):
        refused(clinician.put(f"/v1/patients/{patient}/tasks", json={"tasks": tasks}), 422)


def test_what_joins_a_reviewed_sitting_is_unreviewed_at_once(clinic, clinician, phone, monkeypatch):
    sent = phone.upload(sitting="a", voice=sounds.voice())
    ok(clinician.review(clinician.settled(sent)), 201)
    monkeypatch.setattr(clinic.deployment, "paused", True)
    phone.upload(sitting="a", speech=sounds.speech(), answers={"trouble_breathing": True})
    assert sent in [item["id"] for item in clinician.items("/v1/assessments", worrying=True)]


def test_a_retake_that_was_asked_for_counts_in_the_trend(clinician, patient, phone):
    phone.upload(voice=sounds.voice(), recorded_at=NOW - DAY)
    sent = phone.upload(sitting="a", voice=sounds.silence())
    ok(clinician.review(clinician.settled(sent), "retake"), 201)
    assert phone.upload(sitting="a", voice=sounds.voice(hoarse=True)) == sent
    trend = ok(clinician.get(f"/v1/patients/{patient}/trend"))
    assert trend["worsened"] and trend["points"][-1]["verdict"] is None


@pytest.mark.parametrize("days", [(0, 800), (800, 0)])
def test_a_dated_and_an_undated_recording_stay_apart(phone, days):
    first = phone.upload(sitting="a", voice=sounds.voice(), recorded_at=NOW - days[0] * DAY)
    assert phone.upload(sitting="a", egg=sounds.egg(), recorded_at=NOW - days[1] * DAY) != first


def test_a_repeated_field_cannot_hide_a_warning_sign(phone):
    answers = ['{"trouble_breathing": true}', '{"smoking": false}']
    refused(phone.post("/v1/recordings", files={"voice": sounds.voice()}, data={"answers": answers}), 422)


@pytest.mark.parametrize(("more", "priority"), [({}, "routine"), ({"neck_lump": True}, "raised")])
def test_smoking_is_shown_and_is_no_warning_sign(clinician, phone, more, priority):
    assessment = clinician.settled(phone.upload(voice=sounds.voice(), answers={"smoking": True} | more))
    assert (assessment["priority"], assessment["answers"]["smoking"]) == (priority, True)
    assert ("warning_sign" in kinds_of_news(clinician, assessment["id"])) == bool(more)
