"""Which assessment an upload joins, in worked cases. Times are in minutes from an hour ago."""

from datetime import UTC, datetime, timedelta

import pytest

from tests.support import sounds
from tests.support.clinic import ok
from tests.support.fixtures import IN_PROCESS

pytestmark = IN_PROCESS
START = datetime.now(UTC) - timedelta(hours=1)
FILES = {
    "voice": lambda: {"voice": sounds.voice()},
    "egg": lambda: {"egg": sounds.egg()},
    "silence": lambda: {"voice": sounds.silence()},
    "stereo": lambda: {"egg": sounds.stereo()},
}


def send(device, kind, minutes):
    return device.upload(recorded_at=START + timedelta(minutes=minutes), **FILES[kind]())


@pytest.mark.parametrize(
    ("uploads", "groups"),
    [
        pytest.param([("voice", 0), ("egg", 10)], "AA", id="ten minutes later"),
        pytest.param([("voice", 0), ("egg", -10)], "AA", id="ten minutes earlier"),
        pytest.param([("voice", 0), ("egg", 10.02)], "AB", id="a second too late"),
        pytest.param([("voice", 0), ("voice", 1)], "AB", id="the slot is full"),
        pytest.param([("silence", 0), ("voice", 1), ("voice", 2)], "AAB", id="a retake frees the slot"),
        pytest.param([("voice", 0), ("voice", 6), ("egg", 4)], "ABB", id="the nearer of two"),
        pytest.param([("voice", 0), ("voice", 6), ("egg", 3)], "ABA", id="the older of two as near"),
        pytest.param(
            [("voice", 0), ("voice", 6), ("egg", 4), ("egg", 5)], "ABBA", id="the nearest with room"
        ),
        pytest.param([("silence", 0), ("stereo", 1)], "AB", id="two channels open their own"),
        pytest.param([("silence", 0), ("silence", 8), ("voice", 16)], "AAB", id="the window does not slide"),
    ],
)
def test_uploads_are_grouped(phone, uploads, groups):
    ids = [send(phone, *upload) for upload in uploads]
    assert [ids.index(each) for each in ids] == [groups.index(group) for group in groups]


@pytest.mark.parametrize(("earlier", "late"), [("voice", "egg"), ("egg", "voice")])
def test_the_other_sensor_joins_after_a_review_and_the_clinician_is_told(clinician, phone, earlier, late):
    first = send(phone, earlier, 0)
    ok(clinician.review(clinician.settled(first)))
    assert send(phone, late, 1) == first
    joined = clinician.settled(first)
    assert (joined["revision"], joined["reviewed"], joined["verdict"]) == (2, False, "healthy")
    news = clinician.items("/v1/notifications", unread=True)[0]
    same = joined["revisions"][0]["report"]["outcome"] == joined["outcome"]
    assert (news["assessment_id"], news["revision"]) == (first, 2)
    assert news["kind"] == ("changed_after_review" if same else "changed_outcome")


def test_the_same_sensor_starts_afresh_after_a_review(clinician, phone):
    first = send(phone, "silence", 0)
    ok(clinician.review(clinician.settled(first)))
    assert send(phone, "voice", 1) != first


def test_answers_alone_reopen_no_review(clinician, phone):
    first = phone.upload(voice=sounds.voice())
    ok(clinician.review(clinician.settled(first)))
    assert ok(phone.post("/v1/me/answers", json={"neck_lump": True}))["assessment_id"] != first


def test_what_was_sent_back_takes_only_what_had_been_recorded_by_then(clinician, phone):
    before = datetime.now(UTC)
    first = phone.upload(voice=sounds.voice())
    ok(clinician.review(clinician.settled(first), "retake"))
    assert phone.upload(egg=sounds.egg()) != first
    assert phone.upload(egg=sounds.egg(), recorded_at=before) == first


def test_another_patients_assessment_is_never_joined(clinician, phone):
    assert send(phone, "voice", 0) != send(clinician.pair(clinician.enrol()), "egg", 0)


def test_a_recording_that_is_still_pending_fills_its_slot(clinic, phone, monkeypatch):
    monkeypatch.setattr(clinic.deployment, "paused", True)
    assert send(phone, "silence", 0) != send(phone, "voice", 1)
