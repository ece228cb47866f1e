import base64
import json
import time

import pyotp
import pytest
from jose import jwt

from tests.support import sounds
from tests.support.clinic import PASSWORD, Caller, Clinic, ok, refused
from tests.support.deployment import Embedded


def refresh(clinic, token):
    return clinic.nobody.post("/v1/auth/token", data={"grant_type": "refresh_token", "refresh_token": token})


def works(clinic, token):
    return Caller(clinic.url, token).get("/v1/account").status_code == 200


def enrol_second_factor(user):
    codes = pyotp.TOTP(ok(user.post("/v1/account/second-factor", json={"password": PASSWORD}))["secret"])
    ok(user.post("/v1/account/second-factor/confirm", json={"otp": codes.now()}), 204)
    return codes


def test_only_our_own_unexpired_tokens_for_this_audience_work(embedded):
    user = embedded.new_user()
    key = (embedded.deployment.data_dir / "keys/token_keys").read_text().split()[0]
    claims, header = jwt.get_unverified_claims(user.token), jwt.get_unverified_header(user.token)
    assert claims["exp"] - claims["iat"] == 900

    def signed(key=key, algorithm="HS256", without=None, **changes):
        changed = {name: value for name, value in (claims | changes).items() if name != without}
        return jwt.encode(changed, key, algorithm, headers={"kid": header["kid"]})

    unsigned_header = (
        base64.urlsafe_b64encode(json.dumps(header | {"alg": "none"}).encode()).decode().rstrip("=")
    )
    assert works(embedded, signed())
    for token in (
        signed(exp=int(time.time()) - 5),
        signed(without="exp"),
        signed(aud="voxscreen-data-manager"),
        signed(without="aud"),
        signed(algorithm="HS512"),
        signed(key="another key" * 4),
        signed(sub=embedded.admin.id),
        f"{unsigned_header}.{user.token.split('.')[1]}.",
        "not a token",
    ):
        refused(Caller(embedded.url, token).get("/v1/account"), 401)


def test_a_refresh_token_works_once_and_its_reuse_ends_the_login(clinic):
    user = clinic.new_user()
    renewed = ok(refresh(clinic, user.refresh_token))
    assert works(clinic, renewed["access_token"])
    refused(refresh(clinic, user.refresh_token), 400)
    assert not works(clinic, renewed["access_token"])
    refused(refresh(clinic, renewed["refresh_token"]), 400)


def test_logging_out_or_changing_the_password_revokes_at_once(clinic):
    user = clinic.new_user()
    elsewhere = clinic.log_in(user.email)
    change = {"password": "not my password", "new_password": "quite another password"}
    refused(user.post("/v1/account/password", json=change), 403)
    ok(user.post("/v1/account/password", json=change | {"password": PASSWORD}), 204)
    assert works(clinic, user.token) and not works(clinic, elsewhere.token)
    refused(clinic.ask_token(user.email), 400)
    ok(clinic.ask_token(f" {user.email.upper()} ", "quite another password"))
    ok(user.post("/v1/auth/logout"), 204)
    assert not works(clinic, user.token)


def test_a_pairing_code_needs_consent_and_works_once_however_it_is_typed(clinic, clinician, patient):
    offer = clinician.offer_pairing(patient)
    assert offer["pairing_url"].endswith(f"/record#code={offer['pairing_code']}")
    typed = offer["pairing_code"].lower().replace("-", " ").replace("0", "o")

    def pair(consent):
        return clinic.nobody.post("/v1/devices/pair", json={"pairing_code": typed, "consent": consent})

    refused(pair(False), 422, "consent_required")
    assert ok(pair(True))["client_id"] == offer["id"]
    refused(pair(True), 400, "bad_pairing_code")
    assert clinician.items(f"/v1/patients/{patient}/devices")[0]["consented_at"]


def test_a_revoked_device_is_refused_at_once(clinic, clinician, phone):
    grant = {"grant_type": "client_credentials", "client_id": phone.id, "client_secret": phone.secret}
    ok(clinic.nobody.post("/v1/auth/token", data=grant))
    ok(
        clinic.nobody.post(
            "/v1/auth/token", data={"grant_type": grant["grant_type"]}, auth=(phone.id, phone.secret)
        )
    )
    refused(clinic.nobody.post("/v1/auth/token", data=grant | {"client_secret": "wrong"}), 401)
    ok(clinician.delete(f"/v1/devices/{phone.id}"), 204)
    refused(phone.send_recording(voice=sounds.voice()), 401)
    refused(clinic.nobody.post("/v1/auth/token", data=grant), 401, "unknown_device")


def test_a_second_factor_is_asked_for_once_enrolled_and_a_code_works_once(clinic):
    user = clinic.new_user()
    code = enrol_second_factor(user).at(int(time.time()) + 30)
    refused(clinic.ask_token(user.email), 400, "otp_required")
    refused(clinic.ask_token(user.email, otp="12345x"), 400, "wrong_otp")
    ok(clinic.ask_token(user.email, otp=code))
    refused(clinic.ask_token(user.email, otp=code), 400, "wrong_otp")
    assert clinic.deployment.run("users", "remove-second-factor", user.email).returncode == 0
    ok(clinic.ask_token(user.email))


def test_a_reset_link_works_once_and_keeps_the_second_factor(embedded):
    user = embedded.new_user()
    codes = enrol_second_factor(user)
    link = ok(embedded.admin.post(f"/v1/users/{user.id}/password-reset"), 201)["url"]
    reset = {"token": link.rpartition("/")[2], "password": "a brand new password"}
    ok(embedded.nobody.post("/v1/auth/password-reset", json=reset), 204)
    refused(embedded.nobody.post("/v1/auth/password-reset", json=reset), 400)
    assert not works(embedded, user.token)
    refused(embedded.ask_token(user.email, reset["password"]), 400, "otp_required")
    ok(embedded.ask_token(user.email, reset["password"], otp=codes.at(int(time.time()) + 30)))


def test_guessing_a_password_is_throttled(clinic):
    user = clinic.new_user()
    for _ in range(5):
        refused(clinic.ask_token(user.email, "a wrong guess"), 400, "wrong_password")
    throttled = clinic.ask_token(user.email)
    refused(throttled, 429)
    assert 0 < int(throttled.headers["retry-after"]) <= 300


def test_the_data_manager_accepts_only_what_the_gateway_has_signed(composed):
    clinician = composed.new_user()
    address = composed.deployment.processes["gateway"].env["VOXSCREEN_DATA_MANAGER_URL"]
    direct = Caller(address, clinician.token)
    ok(direct.get("/healthz"))
    refused(direct.get("/v1/patients"), 401)
    refused(direct.get("/v1/patients", headers={"X-Voxscreen-Caller": clinician.token}), 401)


@pytest.fixture(scope="module")
def strict(tmp_path_factory):
    with Embedded(
        tmp_path_factory.mktemp("strict"), uploads_per_minute=2, pairing_code_lifetime_s=3
    ) as deployment:
        yield Clinic(deployment)


def test_one_devices_uploads_are_limited_and_anothers_are_not(strict):
    clinician = strict.new_user()
    patient = clinician.enrol()
    phone = clinician.pair(patient)
    assert [phone.send_recording(voice=sounds.voice()).status_code for _ in range(3)] == [202, 202, 429]
    clinician.pair(patient).upload(voice=sounds.voice())


def test_pairing_codes_expire_and_guessing_them_is_throttled(strict):
    clinician = strict.new_user()
    pairing = {"pairing_code": clinician.offer_pairing(clinician.enrol())["pairing_code"], "consent": True}
    time.sleep(3)
    statuses = [strict.nobody.post("/v1/devices/pair", json=pairing).status_code for _ in range(11)]
    assert statuses == [400] * 10 + [429]


def test_keys_rotate_while_serving(strict):
    user = strict.new_user()
    assert strict.deployment.run("secrets", "rotate").returncode == 0
    renewed = ok(refresh(strict, user.refresh_token))
    assert jwt.get_unverified_header(renewed["access_token"]) != jwt.get_unverified_header(user.token)
    ok(user.get("/v1/patients"))
    assert strict.deployment.run("secrets", "rotate", "--revoke").returncode == 0
    assert not works(strict, user.token) and not works(strict, renewed["access_token"])
    strict.admin = strict.log_in(strict.admin.email)


@pytest.mark.slow
def test_tokens_survive_a_restart_and_the_operator_can_require_a_second_factor(strict):
    user = strict.new_user()
    assert strict.deployment.stop() == 0
    strict.deployment.settings["require_second_factor"] = "true"
    strict.deployment.start()
    refused(user.get("/v1/patients"), 403, "enrol_second_factor")
    enrol_second_factor(user)
    ok(user.get("/v1/patients"))
    refused(user.post("/v1/account/second-factor/remove", json={"password": PASSWORD}), 409)
