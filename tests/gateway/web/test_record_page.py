"""The patient's page when things go wrong."""

from datetime import UTC, datetime, timedelta

import pytest
from playwright.sync_api import expect

from tests.gateway.web.visitors import THANKS, asked_for, wav
from tests.support import sounds
from tests.support.deployment import eventually

URGENT = "Trouble breathing needs urgent care now"
# Until the next reload. Playwright's own routing misses some requests of a page with a service worker.
SPOIL_UPLOADS = """(how) => {
    const { prototype } = XMLHttpRequest;
    const { open } = prototype;
    if (how === "reply lost") Object.defineProperty(prototype, "status", { value: 0 });
    else prototype.open = function () { open.call(this, "GET", "/record") };
}"""


@pytest.fixture
def paired(phone, clinician, patient):
    phone.pairs(clinician.offer_pairing(patient)["pairing_url"])
    return phone


def only_assessment(clinician, patient):
    (entry,) = clinician.items("/v1/assessments", patient_id=patient)
    return clinician.settled(entry["id"])


def test_with_no_connection_the_page_opens_advises_and_keeps_the_recording(paired, clinician, patient):
    paired.expects_failed_requests("ERR_INTERNET_DISCONNECTED")
    paired.has_its_offline_copy()
    paired.context.set_offline(True)
    paired.page.reload()
    paired.sees("For Test Patient")
    paired.press("Record my voice")
    paired.does_not_see(URGENT)
    paired.answers("trouble breathing", "Yes")
    expect(paired.page.get_by_role("alert").filter(has_text=URGENT)).to_be_in_viewport()
    paired.press("Go on to the recording")
    paired.sends_file(sounds.voice())
    paired.sees("Not sent yet")
    recorded_by = datetime.now(UTC)
    paired.page.reload()
    paired.sees("Not sent yet")
    paired.sees(URGENT)
    paired.sees("Your clinic does not have this answer yet")
    paired.finds_it_accessible()
    assert clinician.items("/v1/assessments") == []

    paired.context.set_offline(False)
    paired.sees(THANKS)
    assessment = only_assessment(clinician, patient)
    assert assessment["priority"] == "urgent"
    assert datetime.fromisoformat(assessment["recorded_at"]) < recorded_by


def test_an_upload_whose_reply_is_lost_is_stored_once(paired, clinician, patient):
    paired.page.evaluate(SPOIL_UPLOADS, "reply lost")
    paired.goes_to_the_recorder()
    paired.sends_file(sounds.voice())
    paired.sees("Not sent yet")
    first = only_assessment(clinician, patient)
    paired.page.reload()
    paired.sees(THANKS)
    assert only_assessment(clinician, patient)["recordings"] == first["recordings"]


def test_a_shared_phone_sends_a_recording_only_under_its_own_pairing(paired, clinician, patient):
    paired.page.evaluate(SPOIL_UPLOADS, "sign-in page")
    paired.press("Record my voice")
    paired.answers("trouble breathing", "Yes")
    paired.press("Go on to the recording")
    paired.sends_file(sounds.voice(seed=1))
    paired.sees("Not sent yet")

    second = asked_for(clinician, clinician.enrol(name="Second Patient"), "voice")
    url = clinician.offer_pairing(second)["pairing_url"]
    paired.page.goto(url)
    paired.sees("already connected for Test Patient")
    paired.pairs(url)
    paired.sees("For Second Patient")
    paired.sees("A recording from an earlier connection is still to be sent")
    paired.does_not_see(URGENT)
    assert only_assessment(clinician, patient)["channels"] == []
    paired.page.reload()
    eventually(lambda: only_assessment(clinician, patient)["channels"])
    paired.is_at("Your voice check")
    paired.does_not_see("from an earlier connection")
    paired.does_not_see(THANKS)
    assert only_assessment(clinician, patient)["answers"]["trouble_breathing"] is True
    assert clinician.items("/v1/assessments", patient_id=second) == []

    paired.goes_to_the_recorder()
    paired.sends_file(sounds.voice(seed=2))
    paired.sees(THANKS)
    assert only_assessment(clinician, second)["priority"] == "routine"


def test_answers_reach_the_clinic_when_the_recording_needs_a_retake(paired, clinician, patient):
    paired.press("Record my voice")
    paired.answers("coughed up blood", "Yes")
    paired.press("Go on to the recording")
    paired.sends_file(sounds.silence())
    paired.sees("Please record again")
    assessment = only_assessment(clinician, patient)
    assert (assessment["outcome"], assessment["answers"]["coughing_blood"]) == ("retake", True)
    paired.page.reload()
    paired.sees(assessment["report"]["problems"][0]["message"])

    paired.press("Record again")
    paired.sends_file(sounds.voice())
    paired.sees(THANKS)
    paired.does_not_see("Please record again")


def test_a_refused_microphone_and_a_file_that_is_not_audio_are_explained(paired, clinician, patient):
    paired.expects_failed_requests("422")
    paired.context.grant_permissions([])
    paired.press("Record my voice")
    paired.answers("lump in your neck", "Yes")
    paired.press("Go on to the recording")
    paired.press("Start recording")
    paired.sees("This page is not allowed to use the microphone")
    paired.finds_it_accessible()
    paired.page.locator("[type=file]").set_input_files(wav(b"a photo") | {"mimeType": "image/jpeg"})
    paired.sees("That is a picture")
    paired.sends_file(b"")
    paired.sees("That file is empty")
    paired.sends_file(b"a shopping list")
    paired.sees("A recording was not sent")
    paired.sees("voice.wav")
    eventually(lambda: [entry["priority"] for entry in clinician.items("/v1/assessments")] == ["raised"])
    assert paired.downloads("Save it as a file") == b"a shopping list"

    paired.press("Record again")
    paired.sends_file(sounds.voice())
    paired.sees(THANKS)
    paired.does_not_see("was not sent")
    assert only_assessment(clinician, patient)["answers"]["neck_lump"] is True


def test_cancelling_releases_the_microphone_and_sends_nothing(paired, clinician):
    paired.context.grant_permissions(["microphone"])
    paired.page.evaluate("""() => {
        const open = navigator.mediaDevices.getUserMedia.bind(navigator.mediaDevices);
        navigator.mediaDevices.getUserMedia = async (wanted) => (window.opened = await open(wanted));
    }""")
    paired.goes_to_the_recorder()
    paired.press("Start recording")
    paired.sees("Start when you hear the beep")
    paired.press("Cancel")
    paired.is_at("Hold an “aaah”")
    assert paired.page.evaluate("opened.getTracks().map((track) => track.readyState)") == ["ended"]
    assert clinician.items("/v1/assessments") == []


def test_a_phone_with_a_wrong_clock_still_sends_the_right_time(phone, clinician, patient):
    phone.context.clock.set_system_time(datetime.now(UTC) + timedelta(hours=5))
    phone.pairs(clinician.offer_pairing(patient)["pairing_url"])
    phone.goes_to_the_recorder()
    made_at = datetime.now(UTC) + timedelta(hours=5)
    phone.chooses_file(phone.page.locator("[type=file]"), sounds.silence(0.4), made_at)
    phone.sees("Please record again")
    recorded_at = datetime.fromisoformat(only_assessment(clinician, patient)["recorded_at"])
    assert abs(datetime.now(UTC) - recorded_at) < timedelta(minutes=2)


def test_a_code_can_be_typed_and_the_phone_disconnected(phone, clinician, patient):
    phone.expects_failed_requests("400", "401")
    offer = clinician.offer_pairing(patient)
    phone.page.goto("/record")
    phone.page.get_by_label("I agree").check()
    phone.type("Pairing code", "0000-0000-0000")
    phone.press("Agree and connect")
    phone.sees("This pairing code is wrong")
    phone.type("Pairing code", offer["pairing_code"].lower().replace("-", " "))
    phone.press("Agree and connect")
    phone.sees("No messages yet")

    phone.press("Not you? Disconnect this phone")
    phone.press("Disconnect")
    phone.sees("This phone is disconnected")
    phone.page.reload()
    phone.is_at("Connect to your clinic")
    assert clinician.items(f"/v1/patients/{patient}/devices")[0]["ending"] == "disconnected"
