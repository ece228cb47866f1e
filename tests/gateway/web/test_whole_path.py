"""From enrolment and pairing, through the microphone and a review, to the patient's message."""

import re

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.gateway.web.visitors import MICROPHONE_VOWEL, THANKS
from tests.support import sounds
from tests.support.clinic import ok
from voxscreen.acoustics.audio.decoding import decode

HOSTILE = "<img src=x onerror=alert(1)><script>alert(2)</script>\"'&amp; ${x} \u202eمريض " + "W" * 90


def levels_db(wav):
    """Of each quarter of a second."""
    sound = decode(wav)
    size = sound.rate_hz // 4
    blocks = sound.sides[0, : sound.sides.shape[1] // size * size].reshape(-1, size)
    return 10 * np.log10((blocks**2).mean(axis=1) + 1e-12)


@pytest.mark.slow
def test_a_patient_records_a_clinician_reviews_and_the_patient_is_told(desk, phone, clinician, microphone):
    desk.logs_in(clinician)
    desk.follow("Patients")
    desk.press("Enrol a patient")
    desk.type("Name", "Zoë Test")
    desk.type("Date of birth", "1960-03-01")
    desk.page.get_by_label("Sex").select_option("Female")
    desk.press("Enrol")
    desk.is_at("Zoë Test")
    desk.press("Choose the tasks")
    desk.page.get_by_label("Read sentences").uncheck()
    desk.finds_it_accessible()
    desk.closes_dialog_with("Save")
    desk.does_not_see("Read sentences")
    desk.press("Pair a device")
    desk.press("Show the pairing code")
    expect(desk.page.get_by_alt_text("QR code")).to_be_visible()
    desk.finds_it_accessible()

    phone.context.grant_permissions(["microphone"])
    replies = []
    phone.page.on("response", lambda reply: "/v1/" in reply.url and replies.append(reply))
    phone.page.goto(desk.page.get_by_role("dialog").get_by_role("link").get_attribute("href"))
    phone.is_at("Connect to your clinic")
    phone.press("Agree and connect")
    phone.finds_it_accessible()
    assert not any("/pair" in reply.url for reply in replies), "nothing is paired without consent"
    phone.page.get_by_label("I agree").check()
    phone.press("Agree and connect")
    phone.sees("For Zoë Test")

    phone.press("Record my voice")
    phone.answers("hoarse for over four weeks", "Yes")
    phone.answers("smoke", "No")
    phone.page.get_by_label("How much effort").select_option("0")
    phone.finds_it_accessible()
    phone.press("Go on to the recording")
    phone.finds_it_accessible()
    desk.sees("Paired, with the patient’s consent")
    desk.closes_dialog_with("Close")
    desk.follow("Worklist")
    desk.sees("Answers only")
    phone.press("Start recording")
    phone.sees("Say “aaah”")
    phone.sees("We can hear you")
    phone.sees(THANKS)

    (entry,) = clinician.items("/v1/assessments")
    assessment = clinician.settled(entry["id"])
    answered = {name: answer for name, answer in assessment["answers"].items() if answer is not None}
    assert answered == {"hoarse_over_four_weeks": True, "smoking": False, "vocal_effort": 0}
    (recording,) = assessment["recordings"]
    assert recording["duration_s"] == pytest.approx(2 + 5, abs=0.001)
    assert assessment["report"]["voice_measures"]["f0_hz"] == pytest.approx(
        MICROPHONE_VOWEL["f0_hz"], rel=0.02
    )
    # Gain control or noise suppression would move the level of a steady vowel by several decibels.
    captured = levels_db(clinician.get(f"/v1/recordings/{recording['id']}/original").content)
    assert np.median(captured[-16:]) == pytest.approx(
        np.median(levels_db(microphone.read_bytes())[16:56]), abs=0.7
    )
    assert captured[0] < captured[-1] - 40, "it starts with the room"
    assert not re.search(r"(?i)pathological|borderline|healthy|probability", phone.page.content())
    assert not any("probability" in reply.text() for reply in replies if reply.status != 204)

    desk.follow("Zoë Test")
    desk.sees("Warning sign")
    desk.reviews("Pathological", "Please book a visit.", "Hum gently,\ntwice a day.")
    desk.sees("Supersede this review")
    phone.hurry()
    phone.sees("Your clinician thinks your voice needs care")
    phone.sees("Please book a visit.")
    assert phone.page.locator(".therapy p").inner_text() == "Hum gently,\ntwice a day."

    desk.page.get_by_text("Supersede this review").click()
    desk.reviews("Ask for a retake", "On second thoughts, record again.")
    desk.sees("Superseded reviews")
    phone.hurry()
    phone.sees("On second thoughts, record again.")
    phone.does_not_see("Please book a visit.")
    phone.page.get_by_text("Earlier messages").click()
    phone.sees("Replaced by a later message")
    phone.finds_it_accessible()


def test_a_failed_recording_and_repeated_retakes_stay_in_sight(desk, phone, clinic, clinician, patient):
    phone.pairs(clinician.offer_pairing(patient)["pairing_url"])
    desk.logs_in(clinician)
    phone.goes_to_the_recorder()
    phone.sends_file(sounds.voice() + b"doomed")
    phone.sees("Sent. Checking the sound")
    desk.hurry()
    desk.follow("Test Patient")
    desk.sees("The recording is being analysed")
    desk.does_not_see("Send to the patient")
    clinic.crash_doomed_files()
    phone.sees("This recording could not be analysed")
    desk.hurry()
    desk.sees("No recording could be analysed")
    desk.reviews("Ask for a retake")
    desk.sees("on revision 0")

    for _ in range(2):
        phone.press("Record again")
        phone.sends_file(sounds.silence())
        phone.is_at("Your voice check")
        phone.sees("The recording is silent")
    desk.follow("Worklist")
    for flag in ("Repeated retakes", "A recording failed", "Changed since review"):
        expect(desk.page.locator("tbody tr")).to_contain_text(flag)
    desk.follow("Test Patient")
    desk.sees("No channel passed the quality check")
    desk.sees("Voice: The recording is silent")
    expect(desk.page.get_by_role("img", name="Waveform")).to_have_count(3)


@pytest.mark.slow
def test_what_users_type_stays_text_on_every_screen(clinic, visit, phone):
    def shows_it_as_text(visitor, times):
        expect(visitor.page.locator("main").get_by_text(HOSTILE)).to_have_count(times)
        expect(visitor.page.locator("main img, body script")).to_have_count(0)
        assert "onerror" not in visitor.page.title() + visitor.page.url
        visitor.needs_no_sideways_scrolling()

    desk = visit(viewport={"width": 360, "height": 720})
    clinician = clinic.new_user(name=HOSTILE)
    patient = clinician.enrol(name=HOSTILE)
    offer = ok(clinician.post(f"/v1/patients/{patient}/devices", json={"kind": "phone", "name": HOSTILE}))
    assessment = clinician.settled(
        clinician.upload(f"/v1/patients/{patient}/recordings", voice=sounds.voice())
    )

    desk.logs_in(clinician, f"/#/assessments/{assessment['id']}")
    desk.type("Message to the patient", f"</textarea>{HOSTILE}")
    desk.page.reload()
    expect(desk.page.get_by_label("Message to the patient")).to_have_value(f"</textarea>{HOSTILE}")
    desk.reviews("Healthy", HOSTILE, HOSTILE)
    desk.sees("Supersede this review")
    shows_it_as_text(desk, 6)
    for path, heading, times in [
        ("/", "Worklist", 1),
        ("/patients", "Patients", 1),
        ("/inbox", "Inbox", 1),
        ("/account", "Account", 1),
        (f"/patients/{patient}", HOSTILE, 3),
    ]:
        desk.page.goto(f"/#{path}")
        desk.is_at(heading)
        shows_it_as_text(desk, times)
    desk.press("Correct the details")
    expect(desk.page.get_by_label("Name")).to_have_value(HOSTILE)
    desk.closes_dialog_with("Cancel")
    desk.follow("Audit trail")
    desk.is_at(f"Audit trail of {HOSTILE}")
    shows_it_as_text(desk, 1 + len(clinician.items(f"/v1/patients/{patient}/audit", lists=False)))
    desk.follow("Worklist")
    desk.is_at("Worklist")
    desk.type("Search by name", "%&q=# nobody")
    desk.sees("Nothing matches")
    desk.type("Search by name", HOSTILE)
    shows_it_as_text(desk, 1)

    phone.pairs(offer["pairing_url"])
    shows_it_as_text(phone, 3)
    expect(phone.page.get_by_role("banner")).to_contain_text(HOSTILE)
    phone.needs_no_sideways_scrolling()

    hook = ok(clinic.admin.post("/v1/webhooks", json={"url": f"{clinic.url}/<img>'\"&amp;"}))
    desk.expects_failed_requests("400", "401")
    desk.press("Log out")
    desk.is_at("Log in")
    desk.logs_in(clinic.admin)
    shows_it_as_text(desk, 1)
    desk.follow("Webhooks")
    desk.sees(hook["url"])
    ok(clinic.admin.delete(f"/v1/webhooks/{hook['id']}"))
