"""The worklist, an assessment and a patient, as a clinician uses them."""

import io
import json
import zipfile
from datetime import UTC, datetime, timedelta

from playwright.sync_api import expect

from tests.gateway.web.visitors import wav
from tests.support import sounds
from tests.support.clinic import ok, refused
from voxscreen.acoustics.audio.encoding import encode
from voxscreen.acoustics.audio.synthesis import synthesise

SET_HIDDEN = """(hidden) => {
    Object.defineProperty(document, "hidden", {value: hidden, configurable: true});
    document.dispatchEvent(new Event("visibilitychange"));
}"""


def decided(clinician, patient, **upload):
    return clinician.settled(clinician.upload(f"/v1/patients/{patient}/recordings", **upload))


def test_the_worklist_polls_cheaply_keeps_the_focus_and_rests_when_hidden(desk, clinician):
    decided(clinician, clinician.enrol(name="Quiet Patient"), voice=sounds.silence())
    desk.context.clock.install()
    desk.logs_in(clinician)
    focused = desk.page.get_by_role("link", name="Quiet Patient")
    focused.focus()
    with desk.page.expect_response("**/v1/assessments?*") as polled:
        desk.context.clock.fast_forward(5000)
    assert polled.value.status == 304

    urgent = clinician.enrol(name="Breathless Patient")
    decided(clinician, urgent, voice=sounds.voice(), answers={"trouble_breathing": True})
    desk.context.clock.fast_forward(5000)
    rows = desk.page.locator("tbody tr")
    expect(rows).to_contain_text(["Urgent: trouble breathing", "Quiet Patient"])
    expect(focused).to_be_focused()
    desk.finds_it_accessible()

    desk.page.evaluate(SET_HIDDEN, True)
    polls = []
    desk.page.on("request", lambda request: polls.append(request.url))
    desk.context.clock.run_for(60_000)
    desk.page.wait_for_timeout(300)
    assert polls == []
    with desk.page.expect_request("**/v1/assessments?*"):
        desk.page.evaluate(SET_HIDDEN, False)

    desk.page.get_by_label("Screening").select_option("Retake")
    expect(rows).to_have_count(1)
    exported = desk.downloads("Export this list (CSV)").decode()
    assert "Quiet Patient" in exported
    assert "Breathless Patient" not in exported
    desk.page.get_by_label("Screening").select_option("Any")
    desk.page.get_by_label("Show").select_option("Worrying and unreviewed")
    expect(rows).to_contain_text(["Breathless Patient"])
    desk.type("Search by name", "qui")
    desk.sees("Nothing matches these filters")


def test_lists_turn_pages_and_say_when_they_are_out_of_date(desk, clinician):
    for number in range(27):
        clinician.enrol(name=f"Patient {number:02}")
    desk.logs_in(clinician, "/#/patients")
    desk.press("Next")
    expect(desk.page.locator("tbody tr")).to_contain_text(["Patient 25", "Patient 26"])
    desk.press("Previous")
    expect(desk.page.locator("tbody tr")).to_have_count(25)

    desk.expects_failed_requests("ERR_INTERNET_DISCONNECTED")
    desk.follow("Worklist")
    desk.is_at("Worklist")
    desk.context.set_offline(True)
    desk.hurry()
    desk.sees("This list may be out of date")
    desk.context.set_offline(False)
    desk.does_not_see("This list may be out of date")


def test_an_assessment_shows_all_that_a_review_rests_on(desk, clinician):
    man = clinician.enrol(sex="male")
    vowel = synthesise(**sounds.HOARSE, duration_s=1.5)
    desk.logs_in(clinician, f"/#/patients/{man}")
    desk.press("Upload a recording")
    desk.press("Upload")
    desk.sees("Choose at least one file")
    # No browser plays NSP by itself.
    desk.page.get_by_label("Voice file").set_input_files(wav(encode(vowel.voice, vowel.rate_hz, "nsp")))
    desk.page.get_by_label("EGG file").set_input_files(wav(encode(vowel.egg, vowel.rate_hz, "nsp")))
    desk.press("Upload")

    expect(desk.page.get_by_role("row", name="Fused")).to_be_visible()
    (entry,) = clinician.items("/v1/assessments")
    assessment = clinician.settled(entry["id"])
    report = assessment["report"]
    model = ok(clinician.get(f"/v1/models/{report['model_version']}"))
    desk.sees(assessment["summary"]["error_rates"])
    desk.sees(assessment["summary"]["explanation"])
    expect(desk.page.get_by_role("img", name="Voice profile. Worse than the healthy range")).to_be_visible()
    desk.does_not_see("Co-occurrence")
    assert assessment["thresholds"] == model["fused_thresholds"]
    shown = float(desk.page.locator(".result strong").inner_text().lstrip("<>"))
    assert abs(shown - report["probability"]) <= 0.01
    upper = float(desk.page.get_by_text("Pathological from").inner_text().split()[-1])
    assert abs(upper - model["fused_thresholds"]["pathological_from"]) <= 0.0051
    (cpps,) = (reading for reading in assessment["readings"] if reading["measure"]["name"] == "cpps_db")
    expected = ["CPPS", f"{report['voice_measures']['cpps_db']:.1f} dB", cpps["range_text"], "Low"]
    desk.sees("The ranges are of healthy men")
    expect(desk.page.get_by_role("row", name="CPPS").get_by_role("cell")).to_have_text(expected)
    for plot, count in {"Waveform": 2, "Spectrogram": 2, "Correntropy": 2, "EGG cycles": 1}.items():
        drawn = desk.page.get_by_role("img", name=plot).filter(has=desk.page.locator("> polyline, > image"))
        expect(drawn).to_have_count(count)
    desk.press("Listen")
    expect(desk.page.locator("audio")).to_have_js_property("duration", 1.5)
    desk.finds_it_accessible()

    assert desk.downloads("PDF report").startswith(b"%PDF")
    assert json.loads(desk.downloads("FHIR"))["resourceType"] == "Bundle"
    assert desk.downloads("Download original") == encode(vowel.voice, vowel.rate_hz, "nsp")
    desk.reviews("Pathological")
    desk.press("Open the next to review")
    desk.is_at("Worklist")
    desk.sees("Nothing is left to review")
    training = zipfile.ZipFile(io.BytesIO(desk.downloads("Export reviewed recordings for training")))
    assert any(name.endswith("manifest.csv") for name in training.namelist())
    desk.follow("Patients")
    expect(desk.page.locator("#toast")).to_be_empty(timeout=1000)


def test_a_minor_and_an_unscored_recording_get_no_thresholds(desk, clinician, patient):
    child = clinician.enrol(birth_date=f"{datetime.now(UTC).year - 9}-01-01")
    minor = decided(clinician, child, voice=sounds.voice(hoarse=True))
    desk.logs_in(clinician, f"/#/assessments/{minor['id']}")
    desk.sees("A minor’s voice gets no definite outcome")
    for adults_only in ("Pathological from", "Voice profile", minor["summary"]["error_rates"]):
        desk.does_not_see(adults_only)
    desk.page.goto(f"/#/assessments/{decided(clinician, patient, phonation=sounds.phonation())['id']}")
    desk.sees("was measured, but not scored")
    desk.does_not_see("probability of pathology")


def test_a_review_is_bound_to_the_revision_on_screen_and_keeps_its_text(desk, clinician, patient):
    desk.expects_failed_requests("409")
    assessment = decided(clinician, patient, voice=sounds.voice())
    desk.logs_in(clinician, f"/#/assessments/{assessment['id']}")
    message = desk.page.get_by_label("Message to the patient")
    message.fill("Half a sent")
    assert decided(clinician, patient, egg=sounds.egg())["revision"] == 2
    desk.hurry()
    desk.sees("This assessment has changed since you opened it")
    desk.sees("Revision 1, by model")
    expect(message).to_be_focused()
    expect(message).to_have_value("Half a sent")

    desk.reviews("Healthy", "Half a sentence.")
    desk.sees("Not sent. The assessment is now at revision 2")
    assert clinician.settled(assessment["id"])["reviews"] == []
    desk.press("Show the latest")
    desk.sees("Earlier revisions")
    expect(message).to_have_value("Half a sentence.")
    expect(desk.page.get_by_role("radio", checked=True)).to_have_count(0)
    desk.page.get_by_role("radio", name="Healthy").check()
    desk.page.get_by_role("button", name="Send to the patient").dblclick()
    desk.sees("Supersede this review")
    (review,) = clinician.settled(assessment["id"])["reviews"]
    assert (review["revision"], review["message"]) == (2, "Half a sentence.")

    desk.follow("Inbox")
    desk.sees("New screening result: healthy")
    desk.finds_it_accessible()
    desk.press("Mark all as read")
    desk.does_not_see("Unread")


def test_a_patient_s_trend_devices_team_audit_export_and_erasure(visit, clinic, clinician, patient):
    for days_ago, hoarse in [(20, False), (10, False), (1, True)]:
        when = datetime.now(UTC) - timedelta(days=days_ago)
        assessment = decided(clinician, patient, voice=sounds.voice(hoarse, seed=days_ago), recorded_at=when)
    ok(clinician.review(assessment, "pathological"))
    device, colleague = clinician.pair(patient), clinic.new_user(name="Test Colleague")
    # West of Greenwich, a birth date read as an instant falls on the day before.
    desk = visit(timezone_id="America/Los_Angeles")
    desk.logs_in(clinician, f"/#/patients/{patient}")
    desk.sees("Born 1 Jan 1970")
    desk.sees("This voice has worsened")
    desk.sees(f"to {assessment['probability_text']}; ordinary variation")
    for measure in ("Probability of pathology", "CPPS", "Fundamental frequency"):
        trend = desk.page.get_by_role("group", name=measure)
        expect(trend.get_by_role("link")).to_have_count(3)
        expect(trend.get_by_role("link", name="reviewed as pathological")).to_have_count(1)
    desk.finds_it_accessible()

    desk.press("Revoke")
    desk.closes_dialog_with("Revoke")
    refused(device.get("/v1/me/messages"), 401)
    desk.press("Add a colleague")
    desk.page.get_by_label("Clinician").select_option(colleague.id)
    desk.closes_dialog_with("Add")
    ok(colleague.get(f"/v1/patients/{patient}"))
    desk.press("Correct the details")
    desk.type("Name", "Corrected Patient")
    desk.closes_dialog_with("Save")
    desk.is_at("Corrected Patient")

    exported = zipfile.ZipFile(io.BytesIO(desk.downloads("Export their record")))
    assert sum(name.endswith(".wav") for name in exported.namelist()) == 3
    desk.follow("Audit trail")
    expect(
        desk.page.get_by_role("row", name="Test Colleague").filter(has_text="read patient")
    ).to_be_visible()
    desk.follow("Back to the patient")
    desk.press("Erase this patient…")
    desk.press("Erase for good")
    ok(clinician.get(f"/v1/patients/{patient}"))
    desk.type("Type ERASE to confirm", "ERASE")
    desk.press("Erase for good")
    desk.sees("You have no patients yet")
    desk.expects_failed_requests("404")
    desk.page.go_back()
    desk.is_at("Not found")
