"""Each chain of steps by which an admin might reach a clinician's patients. docs/security.md lists them."""

import pytest

from tests.notifier.conftest import _mailing, mailing  # noqa: F401
from tests.support.accounts import (
    address,
    enrol_authenticator,
    invite,
    name_deputy,
    operator,
    own_user,
    use_link,
)
from tests.support.clinic import PASSWORD, ok, refused

STOLEN = "the admin's own choice"


@pytest.fixture
def clinic(lenient):
    """With no mail server, so that links are shown to the admin."""
    return lenient


@pytest.fixture
def mailed(lenient, mailing):  # noqa: F811
    return mailing


def with_a_patient(clinic):
    clinician = own_user(clinic)
    clinician.patient = f"/v1/patients/{clinician.enrol()}"
    return clinician


def correct(clinic, user_id, **changes):
    return clinic.admin.patch(f"/v1/users/{user_id}", json=changes)


def reset(clinic, user_id):
    return clinic.admin.post(f"/v1/users/{user_id}/password-reset")


def hand_over(clinic, leaver, successor):
    return clinic.admin.post(f"/v1/users/{leaver.id}/deactivate", json={"handover_to": successor.id})


def test_changing_the_address_and_then_resetting(mailed):
    victim, admins = with_a_patient(mailed), address()
    for before in (None, "suspend"):
        if before:
            ok(mailed.admin.post(f"/v1/users/{victim.id}/{before}"))
        assert ok(correct(mailed, victim.id, email=admins))["email"] == victim.email
        ok(mailed.admin.post(f"/v1/users/{victim.id}/activate"))
        assert ok(reset(mailed, victim.id))["url"] is None
        assert mailed.mail.mails[-1]["To"] == victim.email


def test_borrowing_the_address_of_one_who_has_no_patients_yet(mailed):
    victim, admins = own_user(mailed), address()
    ok(correct(mailed, victim.id, email=admins))
    ok(reset(mailed, victim.id))
    assert mailed.mail.mails[-1]["To"] == admins
    ok(correct(mailed, victim.id, email=victim.email))
    mailed.log_in(victim.email).enrol()
    refused(use_link(mailed, mailed.mail.mails[-1].get_content(), STOLEN), 400, "bad_reset_link")


def test_swapping_the_address_that_a_clinician_is_about_to_accept(clinic):
    victim, right = with_a_patient(clinic), address()
    for email in (right, address()):
        ok(correct(clinic, victim.id, email=email))
    seen = {"email": right, "password": PASSWORD}
    refused(victim.post("/v1/account/proposed-email/accept", json=seen), 409, "not_proposed")


def test_changing_the_address_and_then_signing_on(hospital):
    clinic, admins = hospital.clinic, address()
    busy = with_a_patient(clinic)
    idle = hospital.signs_on(hospital.provider.employs(invite(clinic)["email"]))
    for victim in (busy, idle):
        assert ok(correct(clinic, victim.id, email=admins))["email"] == victim.email
    refused(hospital.tries(hospital.provider.employs(admins)), 403, "no_account")


@pytest.mark.parametrize("planted", ["first password", "invitation"])
def test_planting_a_password_and_a_deputy_in_the_account_of_one_who_signs_on(hospital, planted):
    clinic = hospital.clinic
    as_the_admin = clinic.new_user() if planted == "first password" else own_user(clinic)
    puppet = own_user(clinic)
    ok(name_deputy(as_the_admin, puppet))
    victim = hospital.signs_on(hospital.provider.employs(as_the_admin.email))
    victim.enrol()
    refused(as_the_admin.get("/v1/patients"), 401)
    refused(clinic.ask_token(victim.email), 400, "wrong_password")
    refused(reset(clinic, victim.id), 409, "signs_on")
    refused(hand_over(clinic, victim, puppet), 409, "operator_needed")


def test_being_shown_a_reset_link_now_or_keeping_one_for_later(clinic):
    victim = own_user(clinic)
    kept = ok(reset(clinic, victim.id))["url"]
    victim.enrol()
    refused(use_link(clinic, kept, STOLEN), 400, "bad_reset_link")
    assert (
        f"users set-password {victim.email}"
        in refused(reset(clinic, victim.id), 409, "operator_needed")["detail"]
    )
    ok(victim.get("/v1/patients"))


def test_inviting_again_one_who_is_already_in_a_care_team(clinic):
    colleague, invited = with_a_patient(clinic), invite(clinic)
    ok(colleague.put(f"{colleague.patient}/care-team/{invited['id']}"))
    assert ok(correct(clinic, invited["id"], email=address()))["email"] == invited["email"]
    refused(reset(clinic, invited["id"]), 409, "operator_needed")
    refused(use_link(clinic, invited["invitation"]["url"], STOLEN), 400, "bad_reset_link")


def test_changing_ones_own_role_or_having_it_changed(clinic):
    victim, accomplice = with_a_patient(clinic), own_user(clinic, "admin")
    refused(correct(clinic, clinic.admin.id, role="clinician"), 409, "own_account")
    ok(correct(clinic, accomplice.id, role="clinician"))
    refused(accomplice.get("/v1/users"), 401)
    accomplice = clinic.log_in(accomplice.email)
    refused(hand_over(clinic, victim, accomplice), 409, "operator_needed")
    refused(accomplice.get(victim.patient), 404)


def test_making_a_clinician_an_admin_to_reset_them_as_one(clinic):
    victim = with_a_patient(clinic)
    refused(correct(clinic, victim.id, role="admin", email=address()), 409, "has_patients")
    ok(victim.get(victim.patient))


def test_handing_over_to_an_account_of_ones_own(clinic):
    victim, puppet = with_a_patient(clinic), with_a_patient(clinic)
    # Neither sharing a patient with the leaver nor naming them as deputy is the leaver's choice.
    ok(puppet.put(f"{puppet.patient}/care-team/{victim.id}"))
    ok(name_deputy(puppet, victim))
    for deputy in (None, own_user(clinic)):
        ok(name_deputy(victim, deputy))
        refused(hand_over(clinic, victim, puppet), 409, "operator_needed")
        ok(victim.get(victim.patient))
    ok(clinic.admin.post(f"/v1/users/{victim.id}/suspend"))
    refused(hand_over(clinic, victim, puppet), 409, "operator_needed")
    refused(puppet.get(victim.patient), 404)


def test_taking_the_deputys_account_and_then_handing_over(clinic):
    victim, deputy = with_a_patient(clinic), own_user(clinic)
    kept = ok(reset(clinic, deputy.id))["url"]
    ok(name_deputy(victim, deputy))
    refused(use_link(clinic, kept, STOLEN), 400, "bad_reset_link")
    refused(reset(clinic, deputy.id), 409, "operator_needed")
    assert ok(correct(clinic, deputy.id, email=address()))["email"] == deputy.email
    refused(correct(clinic, deputy.id, role="admin"), 409, "has_patients")
    # Deactivation frees the account, and so it ends the deputyship.
    for step in ("deactivate", "activate"):
        ok(clinic.admin.post(f"/v1/users/{deputy.id}/{step}"))
    ok(use_link(clinic, ok(reset(clinic, deputy.id))["url"], STOLEN))
    refused(hand_over(clinic, victim, deputy), 409, "operator_needed")


@pytest.mark.parametrize("taken_up", ["changed password", "link", "operator"])
def test_naming_a_deputy_before_the_owner_takes_up_the_account(clinic, taken_up):
    as_the_admin, puppet, own = clinic.new_user(), own_user(clinic), PASSWORD * 2
    ok(name_deputy(as_the_admin, puppet))
    if taken_up == "link":
        ok(use_link(clinic, ok(reset(clinic, as_the_admin.id))["url"], own))
    elif taken_up == "operator":
        operator(clinic, "set-password", as_the_admin.email, "--password-stdin", input=own)
    else:
        change = {"password": PASSWORD, "new_password": own}
        ok(clinic.log_in(as_the_admin.email).post("/v1/account/password", json=change))
    victim = clinic.log_in(as_the_admin.email, own)
    victim.enrol()
    refused(as_the_admin.get("/v1/patients"), 401)
    refused(hand_over(clinic, victim, puppet), 409, "operator_needed")


def test_being_chosen_while_the_admin_knows_the_password(clinic):
    victim, known, invited = with_a_patient(clinic), clinic.new_user(), invite(clinic)
    claimed = {each["id"]: each["claimed"] for each in victim.items("/v1/clinicians")}
    assert [claimed[each] for each in (victim.id, known.id, invited["id"])] == [True, False, False]
    for unfit in (known.id, invited["id"], victim.id, clinic.admin.id):
        refused(victim.put("/v1/account/deputy", json={"deputy_id": unfit}), 422, "not_a_clinician")


def test_getting_round_a_second_factor(clinic):
    victim, puppet = clinic.new_user(), own_user(clinic)
    enrol_authenticator(victim)
    victim.enrol()
    refused(correct(clinic, victim.id, second_factor=False), 422)
    refused(hand_over(clinic, victim, puppet), 409, "operator_needed")
    for step in ("end-logins", "suspend", "activate"):
        ok(clinic.admin.post(f"/v1/users/{victim.id}/{step}"))
    ok(use_link(clinic, ok(reset(clinic, victim.id))["url"], STOLEN))
    refused(clinic.ask_token(victim.email, STOLEN), 400, "otp_required")


def test_a_first_password_gives_no_right_to_hand_over_once_passwords_are_off(hospital):
    clinic = hospital.clinic
    victim, puppet = clinic.new_user(), own_user(clinic)
    victim.enrol()
    admin = hospital.signs_on(hospital.provider.employs(invite(clinic, "admin")["email"]))
    clinic.set(local_login=False)
    refused(
        admin.post(f"/v1/users/{victim.id}/deactivate", json={"handover_to": puppet.id}),
        409,
        "operator_needed",
    )
