"""A patient who is erased, or whose care team the user leaves, leaves the browser too."""

from playwright.sync_api import expect

from tests.gateway.web.test_clinical_views import SET_HIDDEN, decided
from tests.support import sounds
from tests.support.clinic import ok
from tests.support.deployment import eventually

STORED = "JSON.stringify(sessionStorage)"


def test_leaving_a_care_team_clears_the_other_tabs_at_once(desk, clinic, clinician, patient):
    desk.expects_failed_requests("404")
    assessment = decided(clinician, patient, voice=sounds.silence())
    ok(clinician.put(f"/v1/patients/{patient}/care-team/{clinic.new_user(name='Stays').id}"))
    desk.logs_in(clinician, f"/#/patients/{patient}")
    tabs = []
    for path in (f"assessments/{assessment['id']}", f"patients/{patient}/audit", "patients"):
        tabs.append(tab := desk.context.new_page())
        tab.goto(f"/#/{path}")
        expect(tab.locator("main")).to_contain_text("Test Patient")
        tab.evaluate(SET_HIDDEN, True)
    tabs[0].get_by_label("Message to the patient").fill("A private word")
    desk.page.get_by_role("listitem").filter(has_text=clinician.email).get_by_role("button").click()
    desk.closes_dialog_with("Remove")
    for tab in tabs:
        expect(tab.locator("main")).not_to_contain_text("Test Patient")
    assert "private" not in tabs[0].evaluate(STORED)


def test_an_erasure_elsewhere_takes_the_screen_and_only_that_patient_s_draft(desk, clinician, patient):
    desk.expects_failed_requests("404")
    desk.logs_in(clinician)
    kept, shown = clinician.enrol(name="Kept"), clinician.enrol(name="Shown")
    for each, name in ((patient, "Test Patient"), (kept, "Kept")):
        desk.page.goto(f"/#/assessments/{decided(clinician, each, voice=sounds.silence())['id']}")
        desk.is_at(name)
        desk.type("Message to the patient", f"Dear {name}")
    desk.page.goto(f"/#/patients/{shown}")
    desk.is_at("Shown")
    for each in (patient, shown):
        ok(clinician.delete(f"/v1/patients/{each}"))
    desk.hurry()
    desk.is_at("Not found")
    eventually(lambda: "Dear Test Patient" not in desk.page.evaluate(STORED))
    assert "Dear Kept" in desk.page.evaluate(STORED)
