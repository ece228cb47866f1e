"""A sitting of several parts, on the patient's phone and with the clinic's microphone."""

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.gateway.web.test_record_page import only_assessment
from tests.gateway.web.visitors import THANKS, after_silence, asked_for, wav
from tests.support import sounds
from tests.support.deployment import eventually
from voxscreen.acoustics.audio.encoding import wav_bytes

pytestmark = pytest.mark.slow
VOWEL, SENTENCES, LONGEST = "Hold an “aaah”", "Read some sentences", "Your longest “aaah”"


def records(visitor, microphone, sound, *, beep_s, for_s=None):
    """With `for_s`, the visitor ends the recording."""
    microphone.write_bytes(after_silence(sound, beep_s + 1))
    visitor.press("Start recording")
    if for_s:
        visitor.sees("I have finished")
        visitor.page.wait_for_timeout(1000 * for_s)
        visitor.needs_no_sideways_scrolling()
        visitor.press("I have finished")


def states(assessment):
    return sorted((recording["channel"], recording["state"]) for recording in assessment["recordings"])


def test_a_whole_sitting_outlives_a_reload_and_goes_as_one(phone, clinician, patient, microphone):
    asked_for(clinician, patient, "voice", "speech", "phonation")
    phone.context.grant_permissions(["microphone"])
    phone.pairs(clinician.offer_pairing(patient)["pairing_url"])
    phone.goes_to_the_recorder()
    microphone.write_bytes(wav_bytes(0.03 * np.random.default_rng(0).standard_normal(160_000), 16_000))
    phone.press("Start recording")
    phone.sees("The room is loud")
    records(phone, microphone, sounds.voice(duration_s=4), beep_s=3)
    phone.sees("Keep it steady")
    assert "It ends by itself" not in phone.page.inner_text("main")
    phone.is_at(SENTENCES)
    phone.finds_it_accessible()
    phone.press("Start recording")
    phone.press("Cancel")
    phone.page.reload()
    phone.sees("Recorded, but not sent")

    phone.press("Go on with the recording")
    records(phone, microphone, sounds.speech(), beep_s=3, for_s=4)
    phone.is_at(LONGEST)
    records(phone, microphone, sounds.phonation((2.0,)), beep_s=0, for_s=4)
    phone.is_at("Ready to send")
    phone.finds_it_accessible()
    assert clinician.items("/v1/assessments") == []
    phone.press("Send")
    phone.sees(THANKS)
    assessment = only_assessment(clinician, patient)
    assert states(assessment) == [("phonation", "scored"), ("speech", "scored"), ("voice", "scored")]
    assert assessment["report"]["indices"] and assessment["revision"] == 1
    assert len(clinician.items("/v1/notifications")) == 1


def test_parts_are_skipped_redone_refused_and_retaken_alone(phone, clinician, patient):
    phone.expects_failed_requests("422")
    asked_for(clinician, patient, "voice", "speech", "phonation")
    phone.pairs(clinician.offer_pairing(patient)["pairing_url"])
    phone.goes_to_the_recorder()
    phone.sends_file(sounds.silence())
    phone.press("Redo it")
    phone.sends_file(sounds.voice())
    phone.is_at(SENTENCES)
    phone.sends_file(b"a shopping list")
    phone.is_at(LONGEST)
    phone.press("Skip this part")
    phone.press("Send")
    phone.sees("Your clinic has the rest")
    assert phone.downloads("Save it as a file") == b"a shopping list"
    assert states(only_assessment(clinician, patient)) == [("voice", "scored")]

    for sound, outcome in [(sounds.silence(), "The recording is silent"), (sounds.speech(), THANKS)]:
        phone.press("Record again")
        phone.is_at(SENTENCES)
        phone.sends_file(sound)
        phone.is_at("Your voice check")
        phone.sees(outcome)
    assessment = only_assessment(clinician, patient)
    assert states(assessment) == [("speech", "retake"), ("speech", "scored"), ("voice", "scored")]

    phone.press("Record my voice")
    phone.answers("trouble breathing", "Yes")
    phone.press("Go on to the recording")
    phone.sends_file(sounds.voice(seed=1))
    phone.is_at(SENTENCES)
    eventually(lambda: "urgent" in [entry["priority"] for entry in clinician.items("/v1/assessments")])


def test_the_clinic_records_a_sitting_and_retakes_a_part_alone(desk, clinician, microphone):
    patient = clinician.enrol()
    desk.context.grant_permissions(["microphone"])
    desk.logs_in(clinician, f"/#/patients/{patient}")
    desk.follow("Record a sitting")
    desk.is_at(VOWEL)
    records(desk, microphone, sounds.voice(duration_s=4), beep_s=3)
    desk.is_at(SENTENCES)
    desk.page.go_back()
    desk.follow("Record a sitting")
    desk.is_at(SENTENCES)
    desk.finds_it_accessible()
    records(desk, microphone, sounds.silence(), beep_s=3, for_s=1)
    held = []
    desk.page.route("**/recordings", lambda route: held.append(route), times=2)
    desk.page.set_viewport_size({"width": 1280, "height": 450})
    for cancelled in (True, False):
        desk.press("Send")
        expect(desk.page.get_by_role("progressbar")).to_be_in_viewport()
        # The upload outlives its view, and the next one shows it.
        desk.page.go_back()
        desk.follow("Record a sitting")
        desk.is_at("Sending…")
        if cancelled:
            desk.press("Cancel")
            desk.sees("Cancelled. The recordings are still here.")
    held[-1].continue_()
    desk.sees("Only what could not be used is asked for again")
    desk.is_at(SENTENCES)
    records(desk, microphone, sounds.speech(), beep_s=3, for_s=4)
    desk.sees("Voice profile")
    desk.sees("AVQI")
    assessment = only_assessment(clinician, patient)
    assert states(assessment) == [("speech", "retake"), ("speech", "scored"), ("voice", "scored")]

    desk.follow("Patient and trends")
    desk.press("Upload a recording")
    desk.page.get_by_label("Longest phonation file").set_input_files(wav(sounds.phonation()))
    desk.press("Upload")
    desk.sees("Longest phonation recording")
