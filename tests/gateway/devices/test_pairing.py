"""Pairing through lost replies, wrong codes and browsers that forget."""

from datetime import timedelta

import pytest
import sqlalchemy as sa

from tests.support import sounds
from tests.support.clinic import Caller, ok, refused
from tests.support.fixtures import IN_PROCESS
from voxscreen.clinic.tables import devices, guesses
from voxscreen.runtime.fields import now
from voxscreen.runtime.keys import new_secret

pytestmark = IN_PROCESS


@pytest.fixture
def browser(clinic):
    """Makes a caller with a cookie jar of its own."""
    yield lambda: Caller(clinic.url, transport=clinic.nobody.transport)
    with clinic.deployment.engine().begin() as connection:
        connection.execute(sa.delete(guesses))


@pytest.fixture
def offer(clinician, patient):
    return clinician.offer_pairing(patient)


def pair(caller, offer, **more):
    return caller.post(
        "/v1/devices/pair", json={"pairing_code": offer["pairing_code"], "consent": True} | more
    )


def token(caller, paired):
    credentials = {name: paired[name] for name in ("client_id", "client_secret")}
    return caller.post("/v1/auth/token", data={"grant_type": "client_credentials"} | credentials)


def set_device(clinic, device_id, **values):
    with clinic.deployment.engine().begin() as connection:
        connection.execute(sa.update(devices).filter_by(id=device_id), values)


def recall(caller):
    return ok(caller.post("/v1/devices/recall", json={}))["pairing"]


def test_a_lost_reply_is_given_again_only_to_the_same_secret(clinic, browser, offer):
    secret = new_secret()
    first = ok(pair(browser(), offer, client_secret=secret))
    set_device(clinic, offer["id"], pairing_expires_at=now() - timedelta(days=1))
    again = ok(pair(browser(), offer, client_secret=secret))
    assert (again["client_id"], again["client_secret"]) == (first["client_id"], secret)
    for other in [{}, {"client_secret": new_secret()}, {"browser": True, "move": True}]:
        refused(pair(browser(), offer, **other), 400, "bad_pairing_code")
    refused(pair(browser(), offer, client_secret="short"), 422)


def test_a_code_of_the_other_kind_stays_unspent(browser, clinician, patient):
    offer = clinician.offer_pairing(patient, "egg")
    refused(pair(browser(), offer, kind="phone"), 400, "wrong_kind")
    assert clinician.items(f"/v1/patients/{patient}/devices")[0]["consented_at"] is None
    ok(pair(browser(), offer, kind="egg"))


def test_a_pairing_moves_once_and_shuts_the_first_browser_out(clinic, browser, offer, clinician, patient):
    scanner, real = browser(), browser()
    first = ok(pair(scanner, offer, browser=True))
    refused(pair(real, offer), 400, "bad_pairing_code")
    refused(pair(real, offer, browser=True), 409, "paired_elsewhere")
    ok(token(scanner, first))
    moving = {"browser": True, "move": True, "client_secret": new_secret()}
    moved = ok(pair(real, offer, **moving))
    assert ok(pair(real, offer, **moving))["client_id"] == recall(real)["client_id"] == moved["client_id"]

    assert refused(token(scanner, first), 401, "unknown_device")["ending"] == "moved"
    refused(Caller(clinic.url, first["access_token"], scanner.transport).get("/v1/me"), 401)
    assert recall(scanner) is None
    refused(pair(scanner, offer, browser=True, move=True), 400, "bad_pairing_code")
    assert [device["ending"] for device in clinician.items(f"/v1/patients/{patient}/devices")] == [
        "moved",
        None,
    ]


def test_a_pairing_stops_being_movable(clinic, browser, offer):
    ok(pair(browser(), offer, browser=True))
    set_device(clinic, offer["id"], movable_until=now() - timedelta(seconds=1))
    refused(pair(browser(), offer, browser=True, move=True), 400, "bad_pairing_code")


def test_the_cookie_gives_the_pairing_back_to_our_page_and_admits_nothing(browser, phone):
    page, credentials = browser(), {"client_id": phone.id, "client_secret": phone.secret}
    assert recall(page) is None
    refused(page.post("/v1/devices/remember", json=credentials | {"client_secret": "wrong"}), 401)
    reply = page.post("/v1/devices/remember", json=credentials)
    assert {"HttpOnly", "SameSite=strict", "Max-Age=34560000"} < set(reply.headers["set-cookie"].split("; "))
    assert recall(page) == credentials | {"pairing_code": ""}
    refused(page.get("/v1/me"), 401)
    for route, body in [("recall", {}), ("remember", credentials)]:
        refused(page.post(f"/v1/devices/{route}", json=body, headers={"Sec-Fetch-Site": "same-site"}), 403)
    refused(page.post("/v1/devices/recall", content="{}", headers={"Content-Type": "text/plain"}), 403)
    assert ok(browser().post("/v1/devices/recall", json={}, headers={"Cookie": "phone=zz"})) == {
        "pairing": None
    }


def test_behind_tls_the_cookie_is_the_hosts_alone(clinic, browser, offer, monkeypatch):
    monkeypatch.setattr(type(clinic.deployment.context.settings), "site", "https://clinic.example")
    cookie = pair(browser(), offer, browser=True).headers["set-cookie"]
    assert cookie.startswith("__Host-") and {"Secure", "Path=/"} < set(cookie.split("; "))


def test_a_device_is_noted_as_seen_but_not_at_every_contact(clinic, browser, offer, clinician, patient):
    def seen():
        ok(token(browser(), paired))
        return clinician.items(f"/v1/patients/{patient}/devices")[0]["last_seen_at"]

    paired = ok(pair(browser(), offer))
    first = seen()
    assert first and seen() == first
    set_device(clinic, offer["id"], last_seen_at=now() - timedelta(days=9))
    assert seen() > first


def test_an_upload_whose_reply_was_lost_is_not_doubled_under_a_new_pairing(clinician, patient, phone):
    first = phone.upload(voice=sounds.voice(), key="1")
    ok(clinician.delete(f"/v1/devices/{phone.id}"))
    clinician.pair(clinician.enrol())
    anew = clinician.pair(patient)
    assert set(ok(anew.get("/v1/me"))["phone_ids"]) == {phone.id, anew.id}
    assert anew.upload(voice=sounds.voice(), key="1") == first
    assert anew.upload(voice=sounds.voice(seed=1), key="1") != first
