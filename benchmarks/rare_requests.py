"""Signing in, accounts, webhooks and a phone's own requests. Each round does all of them once."""

from collections import defaultdict
from functools import partial
from statistics import median

import pyotp

from benchmarks.measuring import elapsed_ms
from tests.support import sounds
from tests.support.accounts import address, invite, use_link
from tests.support.clinic import PASSWORD, ok
from tests.support.deployment import eventually
from tests.support.push import Subscriber

SETTINGS = {"webhook_allowed_hosts": "127.0.0.1", "push_allowed_hosts": "127.0.0.1"}


def _signing_in(timed, clinic, provider):
    post, subject = clinic.nobody.post, provider.employs(invite(clinic)["email"])
    started = timed("sign-on: start", post, "/v1/auth/sign-on/start", json={})
    back = provider.logs_in(started["url"], subject)
    finish = {"attempt": started["attempt"], "code": back["code"], "state": back["state"]}
    timed("sign-on: finish", post, "/v1/auth/sign-on/finish", json=finish)
    tokens = timed("log in with a password", clinic.ask_token, clinic.admin.email)
    grant = {"grant_type": "refresh_token", "refresh_token": tokens["refresh_token"]}
    timed("refresh a token", post, "/v1/auth/token", data=grant)


def _accounts(timed, clinic):
    admin, details = clinic.admin, {"email": address(), "name": "A Colleague", "role": "clinician"}
    invited = timed("invite a user", admin.post, "/v1/users", json=details)
    if link := invited["invitation"]["url"]:
        timed("choose a password from a link", use_link, clinic, link)
    user, factor = clinic.new_user(), "/v1/account/second-factor"
    # The password that they were made with has a cheap hash.
    ok(user.post("/v1/account/password", json={"password": PASSWORD, "new_password": PASSWORD * 2}))
    proof = {"password": PASSWORD * 2}
    timed("set a preference", user.patch, "/v1/account", json={"healthy_results": "daily_digest"})
    codes = pyotp.TOTP(timed("second factor: offer", user.post, factor, json=proof)["secret"])
    timed("second factor: confirm", user.post, f"{factor}/confirm", json={"otp": codes.now()})
    timed("make recovery codes", user.post, f"{factor}/recovery-codes", json=proof)
    timed("change a password", user.post, "/v1/account/password", json=proof | {"new_password": PASSWORD})
    timed("correct a user", admin.patch, f"/v1/users/{user.id}", json={"name": "Another Name"})
    for act in ("suspend", "activate", "deactivate"):
        timed(f"{act} a user", admin.post, f"/v1/users/{user.id}/{act}")


def _webhooks(timed, admin, receiver):
    path = (
        "/v1/webhooks/" + timed("webhook: add", admin.post, "/v1/webhooks", json={"url": receiver.url})["id"]
    )
    timed("webhook: choose events", admin.patch, path, json={"events": ["assessment.review"]})
    timed("webhook: test", admin.post, f"{path}/test")
    timed("webhook: remove", admin.delete, path)


def _phone(timed, clinician, receiver):
    patient, device = clinician.enrol(), {"kind": "phone", "name": "Phone"}
    offer = timed("offer a pairing", clinician.post, f"/v1/patients/{patient}/devices", json=device)
    pairing = {"pairing_code": offer["pairing_code"], "consent": True}
    timed("pair", clinician.post, "/v1/devices/pair", json=pairing)
    phone = clinician.pair(patient)
    timed("push: the clinic's key", phone.get, "/v1/me/push")
    timed("push: subscribe", phone.put, "/v1/me/push", json=Subscriber(receiver).subscription)
    timed("push: unsubscribe", phone.delete, "/v1/me/push")
    decided = clinician.settled(phone.upload(voice=sounds.voice()))
    timed("review", clinician.review, decided)
    (message,) = eventually(partial(phone.items, "/v1/me/messages"))
    for part in ("", "/assessments", "/messages", "/schedule"):
        timed(f"phone: /v1/me{part}", phone.get, f"/v1/me{part}")
    timed("phone: one result", phone.get, f"/v1/me/assessments/{decided['id']}")
    timed("phone: mark a message read", phone.post, f"/v1/me/messages/{message['id']}/read")
    timed("a progress report", clinician.get, f"/v1/patients/{patient}/progress.pdf")
    timed("phone: disconnect", phone.post, "/v1/me/disconnect", json={})


def rare_requests(clinic, provider, receiver, rounds=6):
    """Each one's name, its first time after a start, and the median of the others."""
    times, clinician = defaultdict(list), clinic.new_user()

    def timed(name, ask, *arguments, **options):
        replies = []
        times[name].append(elapsed_ms(lambda: replies.append(ask(*arguments, **options))))
        reply = replies[0].raise_for_status()
        return reply.json() if reply.content.startswith(b"{") else None

    for _ in range(rounds):
        _signing_in(timed, clinic, provider)
        _accounts(timed, clinic)
        _webhooks(timed, clinic.admin, receiver)
        _phone(timed, clinician, receiver)
    return [(name, first, median(later)) for name, (first, *later) in times.items()]
