import pytest
from playwright.sync_api import expect

from tests.support import sounds
from tests.support.clinic import PASSWORD, Clinic, ok
from tests.support.deployment import Embedded, eventually
from tests.support.receivers import mail_server, webhook_receiver

NOT_GETTING_OUT = "Your mail is not getting out."


def test_a_clinician_is_told_on_every_page_that_there_is_no_mail(desk, clinician, patient):
    desk.logs_in(clinician)
    for tab in ("Worklist", "Inbox", "Account", "Patients", "Test Patient"):
        desk.follow(tab)
        desk.is_at(tab)
        desk.sees("No mail reaches you: this clinic has no mail server.")


@pytest.mark.slow
def test_an_admin_sees_what_is_failing_and_mends_it_while_the_clinician_is_warned(visit, tmp_path):
    with (
        mail_server() as mail,
        webhook_receiver(410) as receiver,
        Embedded(tmp_path, webhook_allowed_hosts="127.0.0.1", helpers=1, **mail.settings) as deployment,
    ):
        clinic = Clinic(deployment)
        clinician = clinic.new_user()
        for old, new in ((PASSWORD, PASSWORD * 2), (PASSWORD * 2, PASSWORD)):
            ok(clinician.post("/v1/account/password", json={"password": old, "new_password": new}))
        ok(clinic.admin.post("/v1/webhooks", json={"url": receiver.url}))
        admin, desk = (visit(deployment.url, viewport={"width": 1280, "height": 800}) for _ in range(2))
        admin.logs_in(clinic.admin, "/#/status")
        admin.sees("None on record")

        def comes_to_see(text):
            eventually(lambda: admin.hurry() or admin.page.get_by_text(text).count(), every_s=0.5)

        mail.replies["MAIL"] = ["550 Not from you"]
        phone = clinician.pair(clinician.enrol("Unmistakable Patientname"))
        assessment_id = phone.upload(voice=sounds.silence(), answers={"trouble_breathing": True})
        comes_to_see("2 given up")
        for shown in ("the mail server refused the sender (550)", "Switched off"):
            comes_to_see(shown)
        assert not any(private in admin.page.content() for private in ("Unmistakable", assessment_id))
        admin.finds_it_accessible()
        desk.logs_in(clinician)
        desk.sees(NOT_GETTING_OUT)
        desk.finds_it_accessible()
        admin.page.set_viewport_size({"width": 360, "height": 720})
        admin.needs_no_sideways_scrolling()

        admin.press("Send me a test")
        comes_to_see(": accepted.")
        expect(admin.page.get_by_role("button", name="Send me a test")).to_be_focused()
        receiver.then = 204
        admin.press("Switch on")
        admin.does_not_see("Switched off")
        admin.press("Retry all")
        admin.sees("2 queued again.")
        eventually(lambda: len(mail.mails) == len(receiver.calls) == 2)
        eventually(lambda: ok(clinician.get("/v1/notifications"))["mail"] == "working")
        desk.hurry()
        desk.does_not_see(NOT_GETTING_OUT)
        for visitor in (admin, desk):
            visitor.page.close()
