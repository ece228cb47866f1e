"""What passes between the patient's page and the dashboard: warning signs, advice and withdrawn consent."""

from datetime import UTC, datetime, timedelta

from playwright.sync_api import expect

from tests.gateway.web.test_record_page import only_assessment
from tests.gateway.web.visitors import THANKS
from tests.support import sounds
from tests.support.clinic import ok
from tests.support.deployment import eventually


def test_a_warning_sign_goes_alone_and_the_clinician_sees_what_became_of_the_reply(
    phone, desk, clinician, patient
):
    phone.expects_failed_requests("401")
    phone.pairs(clinician.offer_pairing(patient)["pairing_url"])
    phone.press("Record my voice")
    phone.answers("trouble breathing", "Yes")
    phone.sees("Your clinic has this answer")
    desk.logs_in(clinician)
    desk.sees("Answers only")
    desk.follow("Test Patient")
    desk.sees("Urgent: trouble breathing")
    desk.reviews("Pathological", "Come in now.")
    desk.sees("It has not been seen to reach the phone")
    desk.finds_it_accessible()

    phone.press("Go on to the recording")
    phone.is_at("Hold an “aaah”")
    for heading in ("A few questions", "Your voice check"):
        phone.page.go_back()
        phone.is_at(heading)
    phone.press("Read the message")
    expect(phone.page.get_by_text("Come in now.")).to_be_in_viewport()
    desk.sees("Read on the patient’s phone")
    phone.press("What you have sent")
    phone.sees("Your clinician has replied")
    phone.finds_it_accessible()
    phone.press("Back")

    phone.press("Withdraw my consent")
    phone.press("Withdraw")
    phone.sees("You have withdrawn your consent")
    phone.page.reload()
    phone.is_at("Connect to your clinic")
    desk.sees("No phone is paired, so the patient is not told")
    desk.follow("Patient and trends")
    expect(desk.page.get_by_text("The patient withdrew their consent")).to_be_in_viewport()


def test_the_clinician_has_the_last_word_and_advice_stays_in_sight(phone, clinician, patient):
    def reviewed(assessment, *verdict, **words):
        ok(clinician.review(assessment, *verdict, **words))
        eventually(lambda: phone.hurry() or phone.page.get_by_text(words["message"]).count())

    phone.pairs(clinician.offer_pairing(patient)["pairing_url"])
    phone.goes_to_the_recorder()
    phone.sends_file(sounds.silence())
    phone.sees("Please record again")
    reviewed(only_assessment(clinician, patient), "pathological", message="Do not record again. Come in.")
    phone.does_not_see("Please record again")
    phone.goes_to_the_recorder()
    phone.sends_file(sounds.voice())
    phone.sees(THANKS)
    (entry,) = clinician.items("/v1/assessments", reviewed=False)
    reviewed(clinician.settled(entry["id"]), "retake", message="Once more, please.")
    phone.sees("Your clinician would like a new recording")
    phone.does_not_see(THANKS)

    for days in (7, 14, 21):
        made = {"voice": sounds.voice(seed=days), "recorded_at": datetime.now(UTC) - timedelta(days=days)}
        older = clinician.settled(clinician.upload(f"/v1/patients/{patient}/recordings", **made))
        reviewed(older, "healthy", message=f"Fine {days} days ago.")
    for message in phone.page.locator("article .typed").all():
        message.evaluate("(words) => words.scrollIntoView({block: 'center'})")
        phone.page.wait_for_timeout(200)
    phone.page.reload()
    phone.sees("Earlier messages")
    shown = phone.page.locator("article .typed").filter(visible=True)
    expect(shown).to_have_text(["Once more, please.", "Do not record again. Come in.", "Fine 7 days ago."])
