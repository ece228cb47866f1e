"""The dashboard on a bad connection, with slips of the hand, and while urgent work arrives."""

import re
from datetime import UTC, datetime

from playwright.sync_api import expect

from tests.gateway.web.visitors import wav
from tests.support import sounds


def loses_a_reply(desk, pattern):
    """The server does the next such write, and the page never hears of it."""

    def lose(route):
        route.fetch()
        route.abort()

    desk.page.route(pattern, lose, times=1)


def test_lost_replies_and_errors_at_their_fields(desk, clinician):
    page = desk.page
    desk.expects_failed_requests("422", "ERR_FAILED")
    desk.logs_in(clinician, "/#/patients")
    desk.press("Enrol a patient")
    desk.type("Name", "Ann\u00a0O’Lost\u200b")
    desk.type("Date of birth", "2999-01-01")
    page.get_by_label("Sex").select_option("female")
    desk.press("Enrol")
    born = page.get_by_label("Date of birth")
    expect(born).to_have_accessible_description("Must be between 1900 and today.")
    expect(born).to_be_focused()
    desk.finds_it_accessible()
    born.fill("1960-04-01")
    desk.does_not_see("Must be between")
    loses_a_reply(desk, "**/v1/patients")
    desk.press("Enrol")
    desk.sees("may or may not have been done")
    desk.press("Enrol")
    desk.is_at("Ann O’Lost")
    (patient,) = clinician.items("/v1/patients", q="lost")

    phone = clinician.pair(patient["id"])
    assessment = clinician.settled(phone.upload(voice=sounds.voice()))["id"]
    page.goto(f"/#/assessments/{assessment}")
    loses_a_reply(desk, "**/review")
    desk.reviews("Healthy", "Rest.\vHum 2\x1e3 times.")
    desk.sees("Your review of this assessment has been saved.")
    desk.press("Send to the patient")
    page.get_by_text("Supersede this review").click()
    expect(page.get_by_label("Message to the patient")).to_have_value("Rest.\nHum 2-3 times.")
    expect(page.get_by_role("radio", name="Healthy")).to_be_checked()
    assert len(clinician.settled(assessment)["reviews"]) == 1
    expect(page.get_by_role("link", name="Inbox")).to_have_text("Inbox")

    clinician.settled(phone.upload(egg=sounds.egg()))
    desk.hurry()
    desk.sees("has changed since its review")
    desk.follow("Inbox")
    desk.sees("A reviewed assessment has changed")
    desk.follow("Model")
    desk.sees("From 1 assessment by this model")
    desk.sees("Too few to say")
    desk.finds_it_accessible()


def test_paging_cancelling_and_urgent_work(desk, clinician, patient):
    page = desk.page
    desk.expects_failed_requests("ERR_FAILED")
    for number in range(25):
        clinician.enrol(f"Paged {number:02}")
    desk.logs_in(clinician, "/#/patients")
    page.route("**/v1/patients?*cursor=*", lambda route: route.abort(), times=1)
    desk.press("Next")
    desk.sees("That page cannot be shown.")
    desk.press("Next")
    desk.sees("Page 2")
    desk.follow("Test Patient")

    def starts_an_upload():
        desk.press("Upload a recording")
        page.get_by_label("Voice file").set_input_files(wav(sounds.voice()))
        desk.type("Recorded at", f"{datetime.now(UTC):%Y-%m}-01T00:00")
        desk.press("Upload")

    network = page.context.new_cdp_session(page)
    network.send("Network.enable")
    slow = {"offline": False, "latency": 0, "downloadThroughput": -1, "uploadThroughput": 20_000}
    network.send("Network.emulateNetworkConditions", slow)
    starts_an_upload()
    desk.sees(re.compile(r"^[1-9]\d?% sent$"))
    desk.closes_dialog_with("Cancel")
    desk.sees("Upload a recording: cancelled.")
    assert clinician.items("/v1/assessments") == []

    network.send("Network.emulateNetworkConditions", slow | {"uploadThroughput": -1, "latency": 2000})
    starts_an_upload()
    desk.sees("The server is checking it.")
    desk.closes_dialog_with("Cancel")
    desk.sees("too late to cancel")
    network.send("Network.emulateNetworkConditions", slow | {"uploadThroughput": -1})
    desk.is_at("Test Patient")
    assert len(clinician.items("/v1/assessments")) == 1

    breathless = clinician.pair(clinician.enrol("Breathless Patient"))
    breathless.upload(voice=sounds.voice(), answers={"trouble_breathing": True})
    desk.hurry()
    desk.sees("1 urgent assessment is waiting.")
    desk.follow("Open it")
    desk.is_at("Breathless Patient")
    desk.does_not_see("urgent assessment is waiting")
