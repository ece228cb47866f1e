"""How a user comes by a password that nobody else knows."""

from uuid import uuid4

from tests.support.clinic import PASSWORD, ok, refused
from tests.support.fixtures import IN_PROCESS

pytestmark = IN_PROCESS


def standing(user):
    account = ok(user.get("/v1/account"))
    return account["invited"], account["must_change_password"]


def use(clinic, link):
    chosen = {"token": link["url"].rpartition("/")[2], "password": PASSWORD}
    return clinic.nobody.post("/v1/auth/password-reset", json=chosen)


def test_an_invited_user_has_no_password_until_they_choose_one(clinic):
    details = {"email": f"{uuid4().hex}@clinic.example", "name": "Invited", "role": "clinician"}
    invited = ok(clinic.admin.post("/v1/users", json=details), 201)
    assert invited["invited"]
    refused(clinic.admin.post("/v1/users", json=details), 409, "email_taken")
    for guess in ("", PASSWORD):
        refused(clinic.ask_token(details["email"], guess), 400, "wrong_password")
    ok(use(clinic, invited["invitation"]))
    assert standing(clinic.log_in(details["email"])) == (False, False)
    refused(use(clinic, invited["invitation"]), 400, "bad_reset_link")


def test_a_password_from_an_admin_is_marked_until_it_is_really_changed(clinic):
    user = clinic.new_user()
    as_the_admin_might = clinic.log_in(user.email)
    user.enrol()
    same = {"password": PASSWORD, "new_password": PASSWORD}
    refused(user.post("/v1/account/password", json=same), 422, "same_password")
    assert standing(user) == (False, True)
    ok(user.post("/v1/account/password", json=same | {"new_password": PASSWORD * 2}))
    assert standing(user) == (False, False)
    refused(as_the_admin_might.get("/v1/account"), 401)


def test_a_reset_or_the_operator_lifts_the_mark(clinic):
    reset, recovered = clinic.new_user(), clinic.new_user()
    ok(use(clinic, ok(clinic.admin.post(f"/v1/users/{reset.id}/password-reset"))))
    clinic.deployment.run("users", "set-password", recovered.email, "--password-stdin", input=PASSWORD)
    for user in (reset, recovered, clinic.admin):
        assert standing(clinic.log_in(user.email)) == (False, False)
