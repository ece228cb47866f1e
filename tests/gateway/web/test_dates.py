"""Neither page guesses a date. The outbox's unit tests have the many ways in which a clock can change."""

from contextlib import suppress
from datetime import UTC, datetime, timedelta

import pytest
from playwright.sync_api import Error, expect

from tests.gateway.web.test_record_page import URGENT, only_assessment
from tests.gateway.web.visitors import THANKS
from tests.support import sounds
from tests.support.clinic import Clinic
from tests.support.deployment import Embedded, eventually
from tests.support.release import Release

LONG_AGO = datetime(2001, 2, 3, 12, tzinfo=UTC)


def age_of(assessment):
    return datetime.now(UTC) - datetime.fromisoformat(assessment["recorded_at"])


def records_offline(phone, modified_at):
    phone.expects_failed_requests("ERR_INTERNET_DISCONNECTED")
    phone.context.set_offline(True)
    phone.press("Record my voice")
    phone.answers("trouble breathing", "Yes")
    phone.sees(URGENT)
    phone.press("Go on to the recording")
    phone.chooses_file(phone.page.locator("[type=file]"), sounds.voice(), modified_at)
    phone.sees("Not sent yet")


def test_a_clock_corrected_before_sending_loses_nothing(phone, clinician, patient):
    phone.context.clock.set_system_time(datetime.now(UTC) + timedelta(days=2))
    phone.pairs(clinician.offer_pairing(patient)["pairing_url"])
    records_offline(phone, datetime.now(UTC) + timedelta(days=2))
    phone.context.clock.set_system_time(datetime.now(UTC))
    phone.context.set_offline(False)
    phone.sees(THANKS)
    assessment = only_assessment(clinician, patient)
    assert (assessment["priority"], assessment["date_uncertain"]) == ("urgent", False)
    assert abs(age_of(assessment)) < timedelta(minutes=3)


def test_the_patient_is_asked_about_an_old_file_and_the_clinician_sees_the_doubt(
    phone, desk, clinician, patient
):
    phone.pairs(clinician.offer_pairing(patient)["pairing_url"])
    phone.goes_to_the_recorder()
    phone.chooses_file(phone.page.locator("[type=file]"), sounds.voice(), LONG_AGO)
    phone.answers("It was recorded", "Earlier")
    phone.type("Day and time", f"{datetime.now().astimezone() - timedelta(days=3):%Y-%m-%dT%H:%M}")
    phone.finds_it_accessible()
    phone.press("Use this file")
    phone.sees(THANKS)
    assert age_of(only_assessment(clinician, patient)).days == 3
    phone.goes_to_the_recorder()
    phone.chooses_file(phone.page.locator("[type=file]"), sounds.voice(), LONG_AGO)
    phone.answers("It was recorded", "I am not sure")
    phone.press("Use this file")
    phone.sees("It was sent without a date")
    phone.finds_it_accessible()

    desk.logs_in(clinician, f"/#/patients/{patient}")
    desk.sees("Not compared: 1 because its date is uncertain")
    desk.finds_it_accessible()
    desk.follow("Date uncertain, received")
    desk.sees("The date of this recording is uncertain")
    desk.finds_it_accessible()


def test_the_dashboard_offers_only_a_date_that_it_can_believe(desk, clinician, patient):
    desk.logs_in(clinician, f"/#/patients/{patient}")
    desk.press("Upload a recording")
    picker, time = desk.page.get_by_label("Voice file"), desk.page.get_by_label("Recorded at")
    desk.chooses_file(picker, sounds.silence(), then := datetime.now().astimezone() - timedelta(days=3))
    desk.sees("Taken from the file")
    expect(time).to_have_value(f"{then:%Y-%m-%dT%H:%M}")
    desk.chooses_file(picker, sounds.silence(), LONG_AGO)
    desk.sees("Dated 3 Feb 2001")
    expect(time).to_have_value("")
    desk.press("Upload")
    desk.sees("Type when it was recorded")
    desk.finds_it_accessible()
    desk.page.get_by_label("The date is not known").check()
    desk.press("Upload")
    desk.sees("The date of this recording is uncertain")


def has_only_the_new_copy(phone):
    # The page reloads itself when it arrives.
    with suppress(Error):
        return phone.page.evaluate("caches.has('record').then((old) => !old)")


@pytest.mark.slow
def test_a_phone_of_the_first_release_comes_through_an_upgrade(visit, tmp_path_factory):
    release = Release(tmp_path_factory.mktemp("release"))
    with Embedded(tmp_path_factory.mktemp("upgraded"), release=release) as deployment:
        clinician = Clinic(deployment).new_user()
        patient, phone = clinician.enrol(), visit(deployment.url)
        phone.pairs(clinician.offer_pairing(patient)["pairing_url"])
        phone.page.evaluate("navigator.serviceWorker.ready.then(() => true)")
        records_offline(phone, datetime.now(UTC))
        phone.page.goto("about:blank")
        assert deployment.stop() == 0
        deployment.release, upgraded_at = None, datetime.now(UTC)
        deployment.start()

        phone.context.set_offline(False)
        phone.page.goto("/record")
        phone.sees(THANKS)
        assessment = only_assessment(clinician, patient)
        assert (assessment["priority"], assessment["date_uncertain"]) == ("urgent", False)
        assert datetime.fromisoformat(assessment["recorded_at"]) < upgraded_at
        eventually(lambda: has_only_the_new_copy(phone))
        icon = visit(deployment.url, storage_state={"cookies": phone.context.cookies(), "origins": []})
        icon.page.goto("/record")
        icon.sees("For Test Patient")
        icon.page.close()

        assert deployment.stop() == 0
        phone.expects_failed_requests("ERR_CONNECTION_REFUSED")
        phone.page.reload()
        phone.sees("For Test Patient")
        phone.sees(URGENT)
        assert phone.page.evaluate("performance.getEntriesByName(`${origin}/static/rules.js`).length") == 1
        phone.page.close()
