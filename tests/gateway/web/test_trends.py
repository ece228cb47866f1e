"""Following one patient through treatment."""

from datetime import UTC, datetime, timedelta

import pypdfium2
from playwright.sync_api import expect

from tests.support import sounds
from tests.support.clinic import ok


def test_charts_milestones_a_live_relapse_and_two_visits(desk, clinician, patient):
    def records(days_ago, path=f"/v1/patients/{patient}/recordings", sender=clinician, **files):
        when = datetime.now(UTC) - timedelta(days=days_ago)
        return clinician.settled(sender.upload(path, recorded_at=when, **files))

    for days_ago in (70, 60, 50, 35, 25, 15):
        assessment = records(days_ago, voice=sounds.voice(days_ago > 40, seed=days_ago))
    ok(clinician.review(assessment))
    records(20, egg=sounds.egg())
    records(10, "/v1/recordings", clinician.pair(patient), voice=sounds.voice())
    # A short page makes the charts go back for the rest.
    desk.page.route("**/trend*", lambda route: route.continue_(url=with_limit(route.request.url)))
    desk.logs_in(clinician, f"/#/patients/{patient}")
    desk.sees("The latest visit is not compared, since it had another device")
    cpps = desk.page.get_by_role("group", name="CPPS, dB")
    expect(cpps.get_by_role("link")).to_have_count(7)
    expect(desk.page.get_by_role("link", name="not compared: it is an EGG alone")).to_have_count(1)

    desk.press("Add a milestone")
    desk.type("Date", str((datetime.now(UTC) - timedelta(days=42)).date()))
    desk.type("Note", "<b>Left fold</b>")
    desk.page.get_by_label("Baseline", exact=True).select_option("after")
    desk.closes_dialog_with("Save")
    desk.sees("<b>Left fold</b>")
    expect(cpps.locator(".milestone")).to_have_count(1)
    desk.page.locator(".milestone-actions").get_by_role("button", name="Change").click()
    (added,) = clinician.items(milestones := f"/v1/patients/{patient}/milestones")
    theirs = {"day": added["day"], "kind": "injection", "note": added["note"], "baseline": "after"}
    ok(clinician.put(f"{milestones}/{added['id']}", json=theirs))
    desk.expects_failed_requests("409")
    desk.type("Note", "Right fold")
    desk.press("Save")
    desk.sees("this was changed after you opened it")
    desk.closes_dialog_with("Save")
    assert [(each["kind"], each["note"]) for each in clinician.items(milestones)] == [
        ("injection", "Right fold")
    ]
    desk.page.get_by_text("Choose the charts").click()
    desk.page.get_by_role("checkbox", name="Harmonics-to-noise ratio").check()
    expect(desk.page.get_by_role("group", name="Harmonics-to-noise ratio, dB")).to_be_visible()

    relapse = records(1, voice=sounds.voice(hoarse=True))
    desk.hurry()
    desk.sees("This voice has worsened")
    desk.sees("Worsened")
    expect(cpps.get_by_role("link")).to_have_count(8)
    desk.finds_it_accessible()

    desk.follow("Compare and print")
    desk.page.get_by_label("One visit").select_option(assessment["id"])
    expect(desk.page.get_by_role("row", name="Probability of pathology")).to_contain_text(
        assessment["probability_text"] + relapse["probability_text"]
    )
    heading = desk.page.get_by_role("columnheader", name="Difference")
    assert heading.bounding_box()["x"] == desk.page.locator("td:last-child").first.bounding_box()["x"]
    for playing in (1, 2):
        desk.press("Listen")
        expect(desk.page.locator("audio")).to_have_count(playing)
    desk.finds_it_accessible()
    pages = pypdfium2.PdfDocument(desk.downloads("Progress report (PDF)"))
    assert "Harmonics-to-noise ratio, dB" in pages[0].get_textpage().get_text_range()
    desk.page.set_viewport_size({"width": 360, "height": 720})
    desk.needs_no_sideways_scrolling()


def with_limit(url):
    return f"{url}{'&' if '?' in url else '?'}limit=5"
