"""Signing on through a real provider, and through one that misbehaves."""

import time
from datetime import timedelta

import httpx
import pytest
from pydantic import SecretStr

from tests.support.accounts import (
    actions_of,
    address,
    enrol_authenticator,
    invite,
    operator,
    own_user,
    recovery_codes,
    use_link,
)
from tests.support.clinic import PASSWORD, ok, refused
from tests.support.deployment import free_port
from voxscreen.errors import SettingsError
from voxscreen.gateway.profile import queries as profile
from voxscreen.gateway.sign_on import provider as client
from voxscreen.runtime.fields import now
from voxscreen.runtime.settings import load_settings


@pytest.fixture
def staff(hospital):
    """The subject of somebody who has been invited, and whom the provider knows."""
    return hospital.provider.employs(invite(hospital.clinic)["email"])


def refresh(clinic, user):
    grant = {"grant_type": "refresh_token", "refresh_token": user.refresh_token}
    return clinic.nobody.post("/v1/auth/token", data=grant)


def test_the_first_sign_on_goes_by_the_address_and_every_later_one_by_the_subject(hospital):
    clinic, provider = hospital.clinic, hospital.provider
    invited = invite(clinic)
    subject = provider.employs(invited["email"].upper(), role="admin", groups=["admin"])
    user = hospital.signs_on(subject)
    account = ok(user.get("/v1/account"))
    assert [account[name] for name in ("id", "role", "invited", "signs_on")] == [
        invited["id"],
        "clinician",
        False,
        True,
    ]
    user.enrol()
    ok(refresh(clinic, user))
    refused(use_link(clinic, invited["invitation"]["url"]), 400, "bad_reset_link")

    provider.employs(clinic.admin.email, subject)
    assert hospital.signs_on(subject).id == user.id
    successor = provider.employs(user.email)
    assert successor in refused(hospital.tries(successor), 403, "other_identity")["detail"]
    assert actions_of(clinic, user.id) == [
        "bind_sign_on",
        "sign_on",
        "enrol_patient",
        "sign_on",
        "failed_sign_on",
    ]

    operator(clinic, "unbind", user.email)
    refused(user.get("/v1/account"), 401)
    assert hospital.signs_on(successor).id == user.id


@pytest.mark.parametrize(
    ("verified", "trusted", "admitted"),
    [
        (False, [], False),
        ("false", ["clinic.example"], False),
        (False, ["clinic.example"], False),
        (None, [], False),
        (None, ["example", "other.example"], False),
        (None, ["Clinic.Example"], True),
        ("true", [], True),
    ],
)
def test_only_an_address_that_is_vouched_for_opens_an_account(hospital, verified, trusted, admitted):
    clinic, admin = hospital.clinic, own_user(hospital.clinic, "admin")
    clinic.set(oidc_trusted_domains=trusted)
    reply = hospital.tries(hospital.provider.employs(admin.email, email_verified=verified))
    if admitted:
        assert hospital.user_in(reply).id == admin.id
    else:
        refused(reply, 403, "email_not_verified")
        ok(admin.get("/v1/users"))


def test_the_provider_makes_no_account_and_a_lookalike_address_opens_none(hospital):
    before = len(hospital.clinic.admin.items("/v1/users"))
    refused(hospital.tries(hospital.provider.employs(address())), 403, "no_account")
    assert len(hospital.clinic.admin.items("/v1/users")) == before
    rest = invite(hospital.clinic, email=f"k{address()}")["email"][1:]
    refused(hospital.tries(hospital.provider.employs(f"\N{KELVIN SIGN}{rest}")), 403)


def test_the_operator_binds_somebody_whose_provider_sends_no_address(hospital, monkeypatch):
    subject, user = hospital.provider.employs(None, email_verified=None), own_user(hospital.clinic)
    assert subject in refused(hospital.tries(subject), 403, "email_not_verified")["detail"]
    run = hospital.clinic.deployment.run
    assert "OIDC_ISSUER is not set" in str(run("users", "bind", user.email, subject).exception)
    for name, value in hospital.provider.settings.items():
        monkeypatch.setenv(f"VOXSCREEN_{name.upper()}", value)
    operator(hospital.clinic, "bind", user.email, subject)
    assert hospital.signs_on(subject).id == user.id
    assert "Another account" in str(run("users", "bind", hospital.clinic.admin.email, subject).exception)


def test_a_code_works_once_and_only_in_the_browser_that_asked_for_it(hospital, staff):
    started = ok(hospital.step("start", afresh=True))
    asked = httpx.URL(started["url"]).params
    assert (asked["code_challenge_method"], asked["prompt"]) == ("S256", "login") and asked["nonce"]
    assert started["attempt"] not in started["url"]
    assert "prompt" not in ok(hospital.step("start"))["url"]

    theirs, mine = hospital.comes_back(staff), hospital.comes_back(staff)
    for taken in (["code", "state"], ["code"]):
        refused(
            hospital.step("finish", **mine | {name: theirs[name] for name in taken}), 400, "sign_on_failed"
        )
    refused(hospital.step("finish", **mine | {"state": theirs["state"]}), 400, "sign_on_failed")
    ok(hospital.step("finish", **mine))
    refused(hospital.step("finish", **mine), 400, "sign_on_failed")


@pytest.mark.parametrize(
    "forge",
    [
        {"signer": "none"},
        {"signer": "stranger"},
        {"claims": {"aud": "another client"}},
        {"claims": {"iss": "http://127.0.0.1:1"}},
        {"claims": {"nonce": "of another attempt"}},
        {"claims": {"sub": "not the one whose address is given"}},
    ],
    ids=str,
)
def test_a_token_that_is_not_the_providers_word_on_this_attempt_is_refused(hospital, staff, forge):
    hospital.provider.behaves(forge=forge)
    refused(hospital.tries(staff), 400, "sign_on_failed")


@pytest.mark.parametrize(("error_s", "admitted"), [(240, True), (-240, True), (3600, False), (-3600, False)])
def test_a_clock_that_is_a_little_off_is_borne_and_one_far_off_is_named(hospital, staff, error_s, admitted):
    issued = int(time.time()) + error_s
    hospital.provider.behaves(forge={"claims": {"iat": issued, "exp": issued + 60}})
    assert hospital.tries(staff).json().get("code") == (None if admitted else "wrong_clock")


def test_new_keys_work_at_once_and_so_do_a_providers_other_habits(hospital, staff):
    user = hospital.signs_on(staff)
    newcomer = hospital.provider.employs(invite(hospital.clinic)["email"])
    for habits, subject in (({"method": "client_secret_post", "emailInToken": True}, newcomer), ({}, staff)):
        hospital.provider.behaves(restart=habits, failAt="/me" if habits else None)
        assert (hospital.signs_on(subject).id == user.id) == (subject == staff)


@pytest.mark.parametrize("fault", ["hangAt", "failAt"])
@pytest.mark.parametrize("place", ["/.well-known", "/token", "/jwks", "/me"])
def test_a_provider_that_hangs_or_fails_is_named_and_ends_no_login(
    hospital, staff, monkeypatch, fault, place
):
    user, back = hospital.signs_on(staff), hospital.comes_back(staff)
    hospital.provider.behaves(**{fault: place})
    monkeypatch.setattr(client, "_PATIENCE_S", 0.2)
    refused(hospital.step("finish", **back), 503, "provider_unavailable")
    ok(refresh(hospital.clinic, user))


def test_wrong_settings_are_explained_in_the_log_without_the_secret(hospital, staff, caplog):
    hospital.clinic.set(oidc_client_secret=SecretStr("a mistyped secret"))
    refused(hospital.tries(staff), 400, "sign_on_failed")
    hospital.clinic.set(oidc_issuer=f"{hospital.provider.url}/")
    refused(hospital.step("start"), 400, "sign_on_failed")
    hospital.clinic.set(oidc_issuer=f"http://127.0.0.1:{free_port()}")
    refused(hospital.step("start"), 503, "provider_unavailable")
    assert all(cause in caplog.text for cause in ("invalid_client", "does not match", "ConnectError"))
    assert "mistyped" not in caplog.text


@pytest.mark.parametrize("step", ["deactivate", "suspend"])
def test_being_shut_out_ends_access_at_once_whatever_the_provider_says(hospital, staff, step):
    user = hospital.signs_on(staff)
    ok(hospital.clinic.admin.post(f"/v1/users/{user.id}/{step}"))
    refused(user.get("/v1/patients"), 401)
    refused(refresh(hospital.clinic, user), 400)
    refused(hospital.tries(staff), 403, "inactive")


def test_an_authenticator_is_asked_for_unless_the_provider_checked_one_for_a_known_identity(hospital):
    clinic, user = hospital.clinic, own_user(hospital.clinic)
    code, spare = enrol_authenticator(user), recovery_codes(user)
    subject = hospital.provider.employs(user.email, amr=["pwd", "mfa"])
    first = ok(hospital.tries(subject))
    assert first["tokens"] is None and not ok(user.get("/v1/account"))["signs_on"]
    refused(clinic.nobody.get("/v1/account", headers={"Authorization": f"Bearer {first['ticket']}"}), 401)
    refused(hospital.step("second-factor", ticket=user.token, otp=code), 400, "sign_on_failed")
    refused(hospital.step("second-factor", ticket=first["ticket"], otp="000000x"), 400, "wrong_otp")
    assert ok(hospital.step("second-factor", ticket=first["ticket"], otp=code))["password_ended"]
    hospital.signs_on(subject)

    hospital.provider.employs(user.email, subject, amr=["pwd"])
    ticket = ok(hospital.tries(subject))["ticket"]
    assert hospital.user_in(hospital.step("second-factor", ticket=ticket, otp=spare[0])).id == user.id
    ok(clinic.admin.post(f"/v1/users/{user.id}/deactivate"))
    refused(hospital.step("second-factor", ticket=ticket, otp=spare[1]), 403, "inactive")


def test_a_required_second_factor_is_the_providers_or_else_one_enrolled_here(hospital, staff, monkeypatch):
    checked = hospital.provider.employs(invite(hospital.clinic)["email"], amr=["mfa"])
    hospital.clinic.set(require_second_factor=True)
    ok(hospital.signs_on(checked).get("/v1/patients"))
    user = hospital.signs_on(staff)
    refused(user.get("/v1/patients"), 403, "enrol_second_factor")
    enrol_authenticator(user, password="")
    ok(user.get("/v1/patients"))
    refused(user.post("/v1/account/password", json={"new_password": PASSWORD}), 409, "signs_on")
    monkeypatch.setattr(profile, "now", lambda: now() + timedelta(minutes=11))
    refused(user.post("/v1/account/second-factor", json={}), 403, "sign_on_again")


def test_switching_local_login_off_and_the_way_back_in(hospital):
    clinic, local = hospital.clinic, own_user(hospital.clinic)
    link = ok(clinic.admin.post(f"/v1/users/{local.id}/password-reset"))["url"]
    subject = hospital.provider.employs(invite(clinic, "admin")["email"])
    clinic.set(local_login=False)
    assert ok(clinic.nobody.get("/v1/auth/methods")) == {"password": False, "sign_on": "your work account"}
    refused(local.get("/v1/account"), 401)
    refused(refresh(clinic, local), 400, "login_ended")
    refused(clinic.ask_token(local.email), 400, "local_login_off")
    refused(use_link(clinic, link), 400, "local_login_off")

    admin = hospital.signs_on(subject)
    refused(admin.post(f"/v1/users/{local.id}/password-reset"), 409, "local_login_off")
    new = {"email": address(), "name": "New", "role": "clinician"}
    refused(admin.post("/v1/users", json=new | {"password": PASSWORD}), 409, "local_login_off")
    assert ok(admin.post("/v1/users", json=new))["invitation"] is None
    hospital.signs_on(hospital.provider.employs(new["email"]))

    clinic.set(local_login=True)
    operator(clinic, "set-password", admin.email, "--password-stdin", input=PASSWORD)
    ok(clinic.log_in(admin.email).get("/v1/users"))


def test_where_everybody_signs_on_the_first_admin_needs_no_password(hospital, monkeypatch):
    for name, value in (hospital.provider.settings | {"local_login": "false"}).items():
        monkeypatch.setenv(f"VOXSCREEN_{name.upper()}", value)
    operator(hospital.clinic, "add", (email := address()), "--role", "admin")
    ok(hospital.signs_on(hospital.provider.employs(email)).get("/v1/users"))


def test_without_the_provider_its_logins_end_and_its_users_can_be_sent_a_link(hospital, staff):
    clinic, user = hospital.clinic, hospital.signs_on(staff)
    refused(clinic.admin.post(f"/v1/users/{user.id}/password-reset"), 409, "signs_on")
    clinic.set(oidc_issuer=None)
    refused(user.get("/v1/account"), 401)
    refused(hospital.step("start"), 409, "sign_on_off")
    ok(use_link(clinic, ok(clinic.admin.post(f"/v1/users/{user.id}/password-reset"))["url"]))
    assert not ok(clinic.log_in(user.email).get("/v1/account"))["signs_on"]


@pytest.mark.parametrize(
    ("settings", "named"),
    [
        ({"local_login": False}, "OIDC_ISSUER must be set"),
        ({"oidc_issuer": "https://id.clinic.example"}, "OIDC_CLIENT_ID must be too"),
        ({"oidc_issuer": "http://id.clinic.example", "oidc_client_id": "a"}, "use https"),
        ({"oidc_issuer": "https://id.example/.well-known/openid-configuration"}, "the part before"),
    ],
)
def test_settings_that_would_lock_everybody_out_or_be_unsafe_stop_the_start(settings, named):
    with pytest.raises(SettingsError, match=named):
        load_settings(**settings)
