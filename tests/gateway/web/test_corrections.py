"""A duplicate patient is enrolled, gets somebody else's recording, and all is put right."""

from datetime import timedelta

from playwright.sync_api import expect

from tests.support import sounds
from tests.support.clinic import ok
from voxscreen.runtime.fields import new_id, now

ANN = {"name": "Ann Smith", "birth_date": "1960-03-01", "sex": "female"}


def test_mistakes_are_pointed_out_and_mended(desk, phone, clinic, clinician):
    desk.expects_failed_requests("409", "404", "422")
    ann, bea, number = clinician.enrol(**ANN), clinician.enrol("Bea Jones"), new_id()[:8]
    ok(clinician.put(f"/v1/patients/{bea}/care-team/{clinic.new_user(name='Dr Other').id}"))
    desk.logs_in(clinician, "/#/patients")
    desk.press("Enrol a patient")
    desk.type("Name", "Smith, Ann")
    desk.type("Date of birth", ANN["birth_date"])
    desk.page.get_by_label("Sex").select_option("Female")
    desk.type("Record number", number)
    desk.press("Enrol")
    desk.page.get_by_label("This is a different person").check()
    desk.press("Enrol")
    desk.is_at("Smith, Ann")
    duplicate = desk.page.url.rpartition("/")[2]
    file = {"voice": sounds.voice(hoarse=True, seed=7), "recorded_at": now() - timedelta(days=30)}
    twice, wrong = (clinician.upload(f"/v1/patients/{duplicate}/recordings", **file) for _ in range(2))
    ok(clinician.review(clinician.settled(wrong), "pathological", message="Rest your voice"), 201)
    phone.pairs(clinician.offer_pairing(duplicate)["pairing_url"])
    phone.sees("Rest your voice")

    desk.page.goto(f"/#/patients/{ann}")
    desk.is_at("Ann Smith")
    desk.press("They are the same person…")
    desk.page.get_by_role("radio", name=number).check()
    desk.type("Type MERGE to confirm", "merge")
    desk.closes_dialog_with("Merge for good")
    desk.page.goto(f"/#/patients/{duplicate}")
    desk.sees("has been merged into this one")
    desk.is_at("Ann Smith")

    desk.press("Correct the details")
    ok(clinician.put(f"/v1/patients/{ann}", json=ANN | {"name": "Anne Smith"}))
    desk.type("Date of birth", str(now().date()))
    desk.press("Save")
    desk.sees("changed after you opened it")
    desk.press("Save")
    desk.sees("is after their first recording")
    desk.type("Date of birth", "1961-03-01")
    desk.closes_dialog_with("Save")
    desk.is_at("Anne Smith")
    desk.sees(f"1 Mar 1961, female · MRN {number}")

    desk.page.goto(f"/#/assessments/{twice}")
    desk.sees("The very same file")
    desk.press("Withdraw…")
    desk.type("Reason", "Sent twice")
    desk.closes_dialog_with("Withdraw")
    desk.sees("Withdrawn: this assessment was entered in error")
    desk.does_not_see("Send to the patient")

    desk.page.goto(f"/#/assessments/{wrong}")
    desk.press("Add findings")
    desk.type("Diagnoses", "Nodules\nReflux")
    desk.type("Grade", "0")
    desk.type("Overall severity", "48.5")
    ok(clinician.put(f"/v1/assessments/{wrong}/findings", json={"vhi_10": 21, "diagnoses": ["Polyp"]}))
    desk.press("Save")
    desk.sees("yours would replace “Polyp”")
    expect(desk.page.get_by_label("VHI-10 total")).to_have_value("21")
    desk.finds_it_accessible()
    desk.closes_dialog_with("Save")
    desk.press("Move to another patient…")
    desk.page.get_by_role("radio", name="Bea Jones").check()
    desk.sees("Dr Other")
    desk.page.get_by_label("Give them access").check()
    desk.page.get_by_label("about them too").check()
    desk.type("Reason", "It is Bea's")
    desk.press("Move")
    desk.is_at("Bea Jones")
    desk.sees("Overall severity 48.5")
    desk.press("Correct the date…")
    desk.type("Recorded at", "2026-02-03T10:30")
    desk.type("Reason", "A wrong clock")
    desk.closes_dialog_with("Save")
    desk.sees("recorded 3 Feb 2026, 10:30")

    phone.hurry()
    phone.sees("Your clinic has taken back its message")
    phone.does_not_see("Rest your voice")
    desk.page.goto(f"/#/patients/{ann}")
    desk.sees("No recordings yet")
    desk.page.locator("section", has_text="Withdrawn assessments").get_by_role("link").first.click()
    desk.sees("are now in another assessment")
