"""The patient's page in a browser that asks for German."""

import re

import pytest
from playwright.sync_api import expect

from tests.gateway.web.visitors import asked_for, wav
from tests.support import sounds
from tests.support.clinic import ok

pytestmark = pytest.mark.slow


def sends_file(phone, data):
    with phone.page.expect_file_chooser() as chooser:
        phone.press("Stattdessen eine Datei senden")
    chooser.value.set_files(wav(data))


def test_with_double_type_on_a_small_phone_what_is_to_be_read_is_in_sight(visit, clinician, patient):
    phone = visit(locale="de", viewport={"width": 320, "height": 568}, permissions=["microphone"])
    phone.expects_failed_requests("409")
    offer = clinician.offer_pairing(asked_for(clinician, patient, "speech"))
    scanned = {"pairing_code": offer["pairing_code"], "consent": True, "browser": True}
    ok(clinician.post("/v1/devices/pair", json=scanned))
    phone.page.goto(offer["pairing_url"])
    phone.page.evaluate("document.documentElement.style.fontSize = '200%'")
    phone.page.get_by_label("Ich bin einverstanden").check()
    phone.press("Zustimmen und verbinden")
    expect(phone.page.get_by_text("Lieber diesen Browser")).to_be_in_viewport(ratio=1)
    phone.press("Diesen Browser verwenden")
    phone.press("Meine Stimme aufnehmen")
    phone.answers("Haben Sie Atemnot?", "Ja")
    phone.press("Weiter zur Aufnahme")
    phone.press("Aufnahme starten")
    expect(phone.page.locator(".stage .sentences")).to_be_in_viewport(ratio=1)


def test_a_german_patient_reads_german_with_or_without_a_connection(visit, clinician, patient):
    phone = visit(locale="de-AT", viewport={"width": 320, "height": 640}, is_mobile=True, has_touch=True)
    phone.expects_failed_requests("ERR_INTERNET_DISCONNECTED", "ERR_FAILED")
    asked_for(clinician, patient, "voice", "speech")
    phone.page.goto(clinician.offer_pairing(patient)["pairing_url"])
    phone.page.get_by_label("Ich bin einverstanden").check()
    phone.press("Zustimmen und verbinden")
    phone.press("Meine Stimme aufnehmen")
    phone.finds_it_accessible()
    phone.press("Weiter zur Aufnahme")
    sends_file(phone, sounds.voice())
    phone.sees("Teil 2 von 2")
    phone.page.get_by_text("Den Text vorher ansehen").click()
    phone.sees("Guten Morgen, wie geht es Ihnen?")
    phone.needs_no_sideways_scrolling()
    phone.press("Diesen Teil auslassen")
    phone.press("Senden")
    phone.sees(re.compile(r"Aufgenommen am \d+\. \S+ \d{4}, \d+:\d\d$"))

    phone.page.evaluate("navigator.serviceWorker.ready")
    phone.context.set_offline(True)
    phone.page.reload()
    phone.press("Meine Stimme aufnehmen")
    phone.answers("Haben Sie Atemnot?", "Ja")
    phone.sees("Wählen Sie den Notruf")
    assert phone.page.evaluate("[document.documentElement.lang, document.title]") == ["de", "Ihr Stimmtest"]
