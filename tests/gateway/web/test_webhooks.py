from tests.support.clinic import ok


def test_an_admin_chooses_a_webhooks_events(desk, clinic):
    def tick(*events):
        for box in desk.page.get_by_role("checkbox").all():
            box.set_checked(box.get_attribute("name") in events)

    desk.logs_in(clinic.admin)
    desk.follow("Webhooks")
    desk.press("Add a webhook")
    desk.type("Address", f"{clinic.url}/record")
    tick()
    desk.press("Add")
    desk.sees("Choose at least one event.")
    tick("assessment.review", "assessment.withdrawal")
    desk.finds_it_accessible()
    desk.press("Add")
    desk.sees("whsec_")
    desk.closes_dialog_with("Close")
    desk.sees("review, withdrawal")
    desk.sees("Gets the patient’s id")

    desk.press("Choose the events")
    desk.page.get_by_role("checkbox", name="correction").check()
    desk.closes_dialog_with("Save")
    desk.sees("review, correction, withdrawal")
    (webhook,) = clinic.admin.items("/v1/webhooks")
    ok(clinic.admin.delete(f"/v1/webhooks/{webhook['id']}"))
    assert len(webhook["events"]) == 3
