"""What is stored has no words, and a patient is answered in their own."""

import json
import re

import sqlalchemy as sa

import voxscreen
from tests.support import sounds
from tests.support.clinic import ok, refused
from tests.support.fixtures import IN_PROCESS
from voxscreen.clinic.tables import recordings, revisions
from voxscreen.languages.words import languages, words_of
from voxscreen.results.report import Report, Subtype, without_words

GERMAN = {"Accept-Language": "de-DE,de;q=0.9,en;q=0.8"}
ENGLISH_WORDS, GERMAN_WORDS = words_of("en"), words_of("de")


@IN_PROCESS
def test_a_code_is_stored_and_worded_for_each_reader(clinic, clinician):
    phone = clinician.pair(clinician.enrol())
    phone.headers.update(GERMAN)
    receipt = ok(phone.send_recording(voice=sounds.silence(), answers={"trouble_breathing": True}))
    assert receipt["urgent_advice"].startswith("Bei Atemnot")
    sent = receipt["assessment_id"]
    assert phone.settled_for_device(sent)["advice"] == [GERMAN_WORDS["advice.voice.silence"]]
    del phone.headers["Accept-Language"]
    assert phone.settled_for_device(sent)["advice"] == [ENGLISH_WORDS["advice.voice.silence"]]
    assert clinician.settled(sent)["report"]["problems"] == [
        {"channel": "voice", "code": "silence", "message": ENGLISH_WORDS["advice.voice.silence"]}
    ]
    stored = sa.select(revisions.c.report, *recordings.c["result", "features"]).join(
        recordings, sa.and_(revisions.c.assessment_id == sent, recordings.c.assessment_id == sent)
    )
    with clinic.deployment.engine().connect() as connection:
        for held in map(str, connection.execute(stored).one()):
            assert "silence" in held and "silent" not in held


def test_a_report_comes_back_whole_from_its_codes():
    report = voxscreen.analyze(sounds.silence())
    report = report.model_copy(update={"subtype": Subtype(closer_to="nodules", accuracy=0.7)})
    assert "message" not in json.dumps(without_words(report))
    assert Report.model_validate(without_words(report)).model_dump() == report.model_dump()
    assert "closer to nodules than to edema" in report.subtype.message and "70%" in report.subtype.message


@IN_PROCESS
def test_refusals_are_german_and_keep_what_programs_read(clinic, clinician):
    phone = clinician.pair(clinician.enrol())
    phone.headers.update(GERMAN)
    unreadable = refused(phone.send_recording(speech=b"a photo"), 422, "unreadable_audio")
    assert unreadable["detail"] == "speech: " + GERMAN_WORDS["refusal.unreadable_audio"]
    undated = refused(phone.send_recording(voice=sounds.voice(), recorded_at="1601-01-01T00:00Z"), 422)
    assert undated["detail"] == "recorded_at: " + GERMAN_WORDS["refusal.invalid"]
    assert "nicht geklappt (no_recording)" in refused(phone.post("/v1/recordings"), 422)["detail"]
    wrong = phone.post("/v1/devices/pair", json={"pairing_code": "WRONG", "consent": True})
    assert refused(wrong, 400)["detail"] == GERMAN_WORDS["refusal.bad_pairing_code"]
    assert (wrong.headers["content-language"], wrong.headers["cache-control"]) == ("de", "no-store")

    ok(clinician.delete(f"/v1/devices/{phone.id}"))
    grant = {"grant_type": "client_credentials", "client_id": phone.id, "client_secret": phone.secret}
    revoked = refused(clinic.nobody.post("/v1/auth/token", data=grant, headers=GERMAN), 401)
    assert revoked["detail"] == GERMAN_WORDS["refusal.unknown_device"]


@IN_PROCESS
def test_a_clinician_with_a_german_browser_is_refused_in_english(clinic, clinician):
    grant = {"grant_type": "refresh_token", "refresh_token": "spent"}
    for ask in (
        lambda **more: clinic.nobody.post("/v1/auth/token", data=grant, **more),
        lambda **more: clinician.post("/v1/patients", json={}, **more),
    ):
        assert ask(headers=GERMAN).json()["detail"] == ask().json()["detail"]


def test_a_phone_is_never_told_of_an_egg():
    told = [
        text for tag in languages() for key, text in words_of(tag).items() if key.startswith("advice.voice.")
    ]
    assert told and not [text for text in told if re.search("EGG|cable|electrode", text)]
