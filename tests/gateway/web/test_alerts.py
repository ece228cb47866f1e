"""A schedule from the dashboard to the patient's page, and an alert from the server to the screen."""

import json
from datetime import timedelta

import pytest

from tests.gateway.web.visitors import THANKS
from tests.support import sounds
from tests.support.clinic import ok
from tests.support.deployment import eventually
from tests.support.push import Subscriber, zone_at
from tests.support.receivers import webhook_receiver
from voxscreen.runtime.fields import now

pytestmark = pytest.mark.slow
# Stands in for the browser's own push service, which a test must not reach.
SUBSCRIBING = """(given) => {
    const held = () => localStorage.pushKey ? {
        ...given,
        toJSON: () => given,
        options: {applicationServerKey: Uint8Array.fromBase64(localStorage.pushKey, {alphabet: "base64url"})},
        unsubscribe: async () => delete localStorage.pushKey,
    } : null;
    PushManager.prototype.getSubscription = async () => held();
    PushManager.prototype.subscribe = async ({applicationServerKey}) => {
        localStorage.pushKey = applicationServerKey;
        return held();
    };
}"""
AN_IPHONE = """delete window.PushManager; navigator.standalone = false;"""
SHOWN = "async () => (await (await navigator.serviceWorker.ready).getNotifications()).map((one) => one.title)"


def hands_over(phone, url, data):
    """As the push service would, once the browser has decrypted it."""
    devtools, registrations = phone.context.new_cdp_session(phone.page), []
    devtools.on(
        "ServiceWorker.workerRegistrationUpdated", lambda news: registrations.extend(news["registrations"])
    )
    devtools.send("ServiceWorker.enable")
    eventually(lambda: phone.page.evaluate("true") and registrations)
    push = {"origin": url, "registrationId": registrations[0]["registrationId"], "data": data}
    devtools.send("ServiceWorker.deliverPushMessage", push)


def test_an_overdue_patient_records_and_is_alerted_to_the_reply(visit, desk, clinic, clinician, patient):
    desk.logs_in(clinician, f"/#/patients/{patient}")
    desk.press("Set the schedule")
    desk.type("Next recording due on", str(now().date() - timedelta(days=3)))
    desk.closes_dialog_with("Save")
    desk.sees("Overdue by")
    desk.follow("Overdue 1")
    desk.sees("No device paired")
    desk.finds_it_accessible()

    phone = visit(viewport={"width": 320, "height": 640}, has_touch=True, timezone_id=zone_at(12))
    phone.context.grant_permissions(["notifications"])
    with webhook_receiver() as receiver:
        subscriber = Subscriber(receiver)
        phone.context.add_init_script(f"({SUBSCRIBING})({json.dumps(subscriber.subscription)})")
        phone.pairs(clinician.offer_pairing(patient)["pairing_url"])
        phone.sees("It is time to record")
        phone.sees("Turn on alerts")
        phone.goes_to_the_recorder()
        phone.sends_file(sounds.voice())
        phone.sees(THANKS)
        phone.sees("Your next recording is due on")
        assert clinician.items("/v1/overdue") == []
        phone.press("Turn on alerts")
        phone.sees("Alerts are on")
        ok(clinician.review(clinician.items("/v1/assessments")[0]))
        hands_over(phone, clinic.url, subscriber.decrypted(eventually(lambda: subscriber.calls)[0]))
    assert eventually(lambda: phone.page.evaluate(SHOWN)) == ["You have a new message."]

    phone.page.reload()
    phone.sees("Alerts are on")
    phone.finds_it_accessible()
    devtools = phone.context.new_cdp_session(phone.page)
    manifest = devtools.send("Page.getAppManifest")
    assert manifest["errors"] == [] and json.loads(manifest["data"])["display"] == "standalone"
    obstacles = devtools.send("Page.getInstallabilityErrors")["installabilityErrors"]
    assert {obstacle["errorId"] for obstacle in obstacles} <= {"in-incognito"}
    phone.press("Turn off alerts")
    phone.sees("Turn on alerts")

    phone.context.add_init_script(AN_IPHONE)
    phone.page.reload()
    phone.sees("Add to Home Screen")
