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


def test_a_reviewed_assessment_is_closed(clinician, phone):
    first = send(phone, "voice", 0)
    ok(clinician.review(clinician.settled(first)))
    assert send(phone, "egg", 1) != first


def test_another_patients_assessment_is_never_joined(clinician, phone):
    assert send(phone, "voice", 0) != send(clinician.pair(clinician.enrol()), "egg", 0)


def test_a_recording_that_is_still_pending_fills_its_slot(clinic, phone, monkeypatch):
    monkeypatch.setattr(clinic.deployment, "paused", True)
    assert send(phone, "silence", 0) != send(phone, "voice", 1)
