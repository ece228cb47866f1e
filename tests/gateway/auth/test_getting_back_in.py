"""A lost authenticator, a locked account and a dead link, and what failed logins leave in the trail."""

from datetime import timedelta

import pytest
import sqlalchemy as sa

from tests.support.accounts import (
    actions_of,
    enrol_authenticator,
    operator,
    own_user,
    recovery_codes,
    token_in,
    use_link,
)
from tests.support.clinic import PASSWORD, ok, refused
from tests.support.service_clients import add_client
from voxscreen.clinic import tables
from voxscreen.clinic.notices import password_resets
from voxscreen.gateway.auth import throttles
from voxscreen.runtime.fields import now

NEW = "quite another password"


@pytest.fixture
def clinic(lenient):
    return lenient


def link_for(clinic, user):
    return ok(clinic.admin.post(f"/v1/users/{user.id}/password-reset"))["url"]


def stored(clinic, *names):
    with clinic.deployment.engine().connect() as connection:
        return str([connection.execute(sa.select(getattr(tables, name))).all() for name in names])


def test_a_recovery_code_works_once_for_its_owner_with_the_password(clinic):
    user, other = own_user(clinic), own_user(clinic)
    refused(user.post("/v1/account/second-factor/recovery-codes", json={"password": PASSWORD}), 409)
    for each in (user, other):
        enrol_authenticator(each)
    refused(user.post("/v1/account/second-factor/recovery-codes", json={}), 403, "wrong_password")
    replaced, codes = recovery_codes(user), recovery_codes(user)
    assert len(set(codes)) == 10 and codes[0].replace("-", "") not in stored(clinic, "recovery_codes")
    refused(clinic.ask_token(user.email, "a wrong guess", otp=codes[0]), 400, "wrong_password")
    refused(clinic.ask_token(other.email, otp=codes[0]), 400, "wrong_otp")
    refused(clinic.ask_token(user.email, otp=replaced[0]), 400, "wrong_otp")
    again = clinic.log_in(user.email, otp=codes[0].lower().replace("-", " ").replace("0", "o"))
    assert ok(again.get("/v1/account"))["recovery_codes_left"] == 9
    refused(clinic.ask_token(user.email, otp=codes[0]), 400, "wrong_otp")
    assert actions_of(clinic, user.id)[-3:] == ["use_recovery_code", "log_in", "failed_second_factor"]


@pytest.mark.parametrize("by", ["user", "operator"])
def test_recovery_codes_go_with_their_authenticator(clinic, by):
    user = own_user(clinic)
    enrol_authenticator(user)
    recovery_codes(user)
    if by == "user":
        ok(user.post("/v1/account/second-factor/remove", json={"password": PASSWORD}))
    else:
        operator(clinic, "remove-second-factor", user.email)
    assert ok(clinic.log_in(user.email).get("/v1/account"))["recovery_codes_left"] == 0


@pytest.mark.parametrize("by", ["link", "operator"])
def test_a_new_password_lifts_the_lock(clinic, by):
    user = own_user(clinic)
    assert [clinic.ask_token(user.email, "a wrong guess").status_code for _ in range(6)] == [400] * 5 + [429]
    link = link_for(clinic, user)
    refused(clinic.ask_token(user.email), 429)
    if by == "link":
        ok(use_link(clinic, link, NEW))
    else:
        operator(clinic, "set-password", user.email, "--password-stdin", input=NEW)
    ok(clinic.ask_token(user.email, NEW))


def test_resets_buy_no_more_guesses_at_the_second_factor(clinic):
    user, statuses = own_user(clinic), []
    enrol_authenticator(user)
    for _ in range(5):
        ok(use_link(clinic, link_for(clinic, user)))
        statuses += [clinic.ask_token(user.email, otp="no code").status_code for _ in range(5)]
    assert statuses == [400] * 20 + [429] * 5


def test_a_link_can_be_checked_without_using_it_up(clinic, monkeypatch):
    def check(link):
        return clinic.nobody.post("/v1/auth/password-reset/check", json={"token": token_in(link)})

    user = own_user(clinic)
    replaced, link = link_for(clinic, user), link_for(clinic, user)
    assert ok(check(link)) == {"email": user.email}
    ok(use_link(clinic, link))
    refused(check(link), 400, "bad_reset_link")
    expired = link_for(clinic, user)
    monkeypatch.setattr(password_resets, "now", lambda: now() + timedelta(hours=25))
    for dead in (replaced, expired, "made-up"):
        refused(check(dead), 400, "bad_reset_link")


def test_failed_logins_are_recorded_without_what_was_typed_and_within_a_bound(clinic, monkeypatch):
    monkeypatch.setattr(throttles, "GUESSES_AT_ACCOUNT_FROM_ADDRESS", throttles.Limit(100, minutes=5))
    user = own_user(clinic)
    since = now().isoformat()
    for attempt in range(14):
        refused(clinic.ask_token(user.email, "a wrong guess"), 400)
        refused(clinic.ask_token(f"my secret password {attempt}", ""), 400)
    entries = clinic.admin.items("/v1/audit", since=since)[::-1]
    for kind in ("clinician", "nobody"):
        actions = [entry["action"] for entry in entries if entry["actor_kind"] == kind]
        assert actions == ["failed_login"] * 10 + ["more_failed_logins"]
    assert "secret password" not in stored(clinic, "audit", "guesses")
    monkeypatch.setattr(throttles, "now", lambda: now() + timedelta(minutes=61))
    refused(clinic.ask_token(user.email, "a wrong guess"), 400)
    assert actions_of(clinic, user.id).count("more_failed_logins") == 2


def test_a_service_clients_wrong_secret_is_recorded_under_its_name(clinic):
    client_id = add_client(clinic)["client_id"]
    grant = {"grant_type": "client_credentials", "client_id": client_id, "client_secret": "wrong"}
    refused(clinic.nobody.post("/v1/auth/token", data=grant), 401)
    (entry,) = clinic.admin.items("/v1/audit", actor_id=client_id)
    assert (entry["action"], entry["actor_kind"]) == ("failed_login", "service_client") and entry[
        "actor_name"
    ]
