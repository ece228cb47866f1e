"""A phone over months: browsers that forget, connections that hang, and a pairing that ends."""

import select
import socket
import socketserver
import threading
import time
from contextlib import suppress
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from tests.gateway.web.test_record_page import only_assessment
from tests.gateway.web.visitors import THANKS
from tests.support import sounds
from tests.support.clinic import ok
from tests.support.deployment import eventually

LOSE_NEXT_REPLY = """() => {
    const real = fetch;
    window.fetch = async (...request) => {
        window.fetch = real;
        await real(...request);
        throw new TypeError("lost");
    };
}"""
COUNT_UPDATES = """() => {
    ServiceWorkerRegistration.prototype.update = async () => (window.updates = (window.updates ?? 0) + 1);
}"""
AS_SAFARI_15 = """
    delete AbortSignal.timeout;
    delete AbortSignal.any;
    delete HTMLFormElement.prototype.requestSubmit;
"""
SIGN_IN_PAGE = b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\nConnection: close\r\n\r\n<h1>Our Wi-Fi</h1>"


class Relay(socketserver.BaseRequestHandler):
    def handle(self):
        with socket.create_connection(self.server.target) as upstream, suppress(OSError):
            other = {self.request: upstream, upstream: self.request}
            while data := (ready := select.select(other, [], [])[0][0]).recv(2**16):
                while self.server.fault == "hang":
                    time.sleep(0.05)
                if self.server.fault and ready is self.request:
                    self.request.sendall(SIGN_IN_PAGE)
                    return
                other[ready].sendall(data)


@pytest.fixture
def signal(clinic):
    """A relay to the server. Given a `fault`, it hangs or answers as a sign-in page."""
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Relay) as relay:
        relay.daemon_threads, relay.fault = True, None
        relay.target = "127.0.0.1", urlsplit(clinic.url).port
        relay.url = f"http://127.0.0.1:{relay.server_address[1]}"
        relay.socket.listen(64)
        threading.Thread(target=relay.serve_forever).start()
        yield relay
        relay.fault = None
        relay.shutdown()


def test_a_pairing_outlives_a_scanner_a_lost_reply_and_the_loss_of_storage(visit, clinician, patient):
    scanner, url = visit(), clinician.offer_pairing(patient)["pairing_url"]
    scanner.expects_failed_requests("400", "401")
    scanner.page.goto(clinician.offer_pairing(patient, "egg")["pairing_url"])
    scanner.agrees()
    scanner.sees("for an EGG machine")
    scanner.page.goto(url)
    expect(scanner.page.get_by_label("Pairing code")).to_have_value(url.rpartition("=")[2])
    scanner.page.reload()
    scanner.is_at("Connect to your clinic")
    scanner.page.evaluate(LOSE_NEXT_REPLY)
    scanner.agrees()
    scanner.sees("cannot be reached")
    scanner.press("Agree and connect")
    scanner.sees("Did a scanner app open this page?")

    phone = visit()
    phone.expects_failed_requests("409")
    phone.page.goto(scanner.page.url)
    phone.agrees()
    phone.press("Use this browser")
    phone.sees("For Test Patient")
    assert "#" not in phone.page.url
    scanner.hurry()
    scanner.sees("has moved to another browser")
    listed = clinician.items(f"/v1/patients/{patient}/devices")
    assert [(bool(device["consented_at"]), device["ending"]) for device in listed] == [
        (True, "moved"),
        (False, None),
        (True, None),
    ]

    # As a home-screen icon, or as Safari after a week. The old link must not ask for a new pairing.
    icon = visit(storage_state={"cookies": phone.context.cookies(), "origins": []})
    icon.page.goto(url)
    icon.is_at("Your voice check")
    icon.sees("For Test Patient")


def test_a_page_that_is_left_open_takes_a_newer_copy_once_it_is_idle(phone, clinician, patient):
    def comes_back():
        phone.page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")

    phone.pairs(clinician.offer_pairing(patient)["pairing_url"])
    phone.has_its_offline_copy()
    phone.page.evaluate(COUNT_UPDATES)
    phone.press("Record my voice")
    phone.is_at("A few questions")
    comes_back()
    phone.page.evaluate("navigator.serviceWorker.dispatchEvent(new Event('controllerchange'))")
    phone.press("Back")
    phone.is_at("Your voice check")
    assert phone.page.evaluate("window.updates")
    with phone.page.expect_event("load"):
        comes_back()


def test_a_recording_outlives_a_revocation(phone, clinician, patient):
    phone.expects_failed_requests("401", "ERR_INTERNET_DISCONNECTED")
    offer = clinician.offer_pairing(patient)
    phone.pairs(offer["pairing_url"])
    phone.has_its_offline_copy()
    phone.goes_to_the_recorder()
    ok(clinician.delete(f"/v1/devices/{offer['id']}"))
    phone.sends_file(sounds.voice())
    phone.sees("A recording was not sent")
    phone.context.set_offline(True)
    phone.page.reload()
    phone.sees("This phone is no longer connected. Ask")
    assert phone.downloads("Save it as a file") == sounds.voice()
    phone.context.set_offline(False)
    phone.pairs(clinician.offer_pairing(patient)["pairing_url"])
    phone.sees(THANKS)
    assert only_assessment(clinician, patient)["revision"] == 1


@pytest.mark.slow
def test_an_old_iphone_opens_advises_and_records_on_a_bad_connection(visit, signal, clinician, patient):
    phone = visit(signal.url, permissions=["microphone"])
    phone.expects_failed_requests("ERR_")
    phone.context.add_init_script(AS_SAFARI_15)
    earlier = clinician.upload(f"/v1/patients/{patient}/recordings", voice=sounds.voice(), sitting="earlier")
    ok(clinician.review(clinician.settled(earlier), "pathological", therapy="Hum for five minutes."))
    phone.pairs(f"/record#code={clinician.offer_pairing(patient)['pairing_code']}")
    phone.sees("Hum for five minutes.")
    phone.has_its_offline_copy()
    for signal.fault in ("sign-in page", "hang"):
        phone.page.reload(wait_until="commit")
        phone.sees("Hum for five minutes.")
    phone.goes_to_the_recorder()
    phone.press("Start recording")
    phone.sees("Sending your recording")
    signal.fault = None
    phone.sees(THANKS)
    latest = eventually(lambda: clinician.items("/v1/assessments", patient_id=patient, reviewed=False))
    (recording,) = clinician.settled(latest[0]["id"])["recordings"]
    assert (recording["state"], recording["extension"].lstrip(".")) == ("scored", "flac")
    recorder = recording["recorder"]
    assert "Chrome" in recorder["browser"] and "Fake" in recorder["microphone"]
    assert recorder["settings"]["noiseSuppression"] is False and "deviceId" not in recorder["settings"]
