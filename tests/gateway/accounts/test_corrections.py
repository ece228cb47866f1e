"""Correcting a user, ending their logins, and what happens when they leave."""

import pytest
import sqlalchemy as sa
from hypothesis import given
from hypothesis import strategies as st
from pydantic import TypeAdapter, ValidationError

from tests.support.accounts import actions_of, address, invite, name_deputy, operator, own_user, use_link
from tests.support.clinic import PASSWORD, ok, refused
from voxscreen.clinic.tables import users
from voxscreen.runtime.fields import Email

EMAIL = TypeAdapter(Email)


@pytest.fixture
def clinic(lenient):
    return lenient


def correct(clinic, user, **changes):
    return clinic.admin.patch(f"/v1/users/{user.id}", json=changes)


@pytest.mark.parametrize(
    "email",
    [
        "x@clinic..example.",
        "x@clinic.example.",
        "x@.example",
        "x@-a.example",
        "x..y@a.example",
        ".x@a.example",
    ],
)
def test_a_malformed_address_is_refused(email):
    with pytest.raises(ValidationError):
        EMAIL.validate_python(email)


@pytest.mark.parametrize(
    "email", ["o'neil+a.b@st-marys.nhs.example", "zoë@xn--klinik-9ya.local", "admin@localhost"]
)
def test_what_hospitals_use_is_taken(email):
    assert EMAIL.validate_python(f" {email.upper()} ") == email


@given(st.text("a.-@", max_size=9))
def test_no_address_that_is_taken_has_an_empty_part(text):
    try:
        local, domain = EMAIL.validate_python(text).split("@")
    except ValidationError:
        return
    assert all(local.split(".")) and all(label and label == label.strip("-") for label in domain.split("."))


def test_an_address_that_an_earlier_release_took_still_works_and_can_be_corrected(clinic):
    user, right = own_user(clinic), address()
    user.enrol()
    stored = user.email.replace(".example", "..example.")
    with clinic.deployment.engine().begin() as connection:
        connection.execute(sa.update(users).filter_by(id=user.id), {"email": stored})
    operator(clinic, "set-password", stored, "--password-stdin", input=PASSWORD)
    user, elsewhere = clinic.log_in(stored), clinic.log_in(stored)
    assert ok(correct(clinic, user, name="Renamed"))["email"] == stored

    ok(correct(clinic, user, email=right))
    assert ok(user.get("/v1/account"))["proposed_email"] == right
    accept = {"email": right, "password": PASSWORD}
    refused(user.post("/v1/account/proposed-email/accept", json={"email": right}), 403, "wrong_password")
    for _ in range(2):
        ok(user.post("/v1/account/proposed-email/accept", json=accept), 204)
    refused(elsewhere.get("/v1/account"), 401)
    refused(clinic.ask_token(stored), 400)
    assert len(clinic.log_in(right).items("/v1/patients")) == 1
    assert actions_of(clinic, user.id).count("change_email") == 1
    assert actions_of(clinic, clinic.admin.id)[-2:] == ["rename_user", "propose_email"]


def test_a_proposal_can_be_declined_withdrawn_or_overtaken(clinic):
    user, wanted = own_user(clinic), address()
    user.enrol()
    refused(correct(clinic, user, email=clinic.admin.email), 409, "email_taken")
    for end in (
        lambda: user.delete("/v1/account/proposed-email"),
        lambda: correct(clinic, user, email=user.email),
    ):
        ok(correct(clinic, user, email=wanted))
        ok(end())
        assert ok(user.get("/v1/account"))["proposed_email"] is None
    ok(correct(clinic, user, email=wanted))
    invite(clinic, email=wanted)
    accept = {"email": wanted, "password": PASSWORD}
    refused(user.post("/v1/account/proposed-email/accept", json=accept), 409, "email_taken")
    operator(clinic, "change", user.email, "--email", (other := address()), "--name", "By The Operator")
    account = ok(clinic.log_in(other).get("/v1/account"))
    assert (account["name"], account["proposed_email"]) == ("By The Operator", None)


def test_a_slip_in_an_invitation_is_mended_at_once_and_all_or_nothing(clinic):
    invited, right = invite(clinic), address()
    path = f"/v1/users/{invited['id']}"
    refused(clinic.admin.patch(path, json={"name": "Lost", "email": clinic.admin.email}), 409, "email_taken")
    mended = ok(clinic.admin.patch(path, json={"email": right, "role": "admin"}))
    assert (mended["name"], mended["email"], mended["role"]) == (invited["name"], right, "admin")
    refused(use_link(clinic, invited["invitation"]["url"]), 400, "bad_reset_link")


def test_ending_logins_or_suspending_keeps_the_care_teams(clinic):
    user, colleague = own_user(clinic), own_user(clinic)
    patient = f"/v1/patients/{user.enrol()}"
    ok(user.put(f"{patient}/care-team/{colleague.id}"))
    ok(clinic.admin.post(f"/v1/users/{user.id}/end-logins"), 204)
    refused(user.get(patient), 401)
    ok((user := clinic.log_in(user.email)).get(patient))

    refused(clinic.admin.post(f"/v1/users/{clinic.admin.id}/suspend"), 409, "own_account")
    ok(clinic.admin.post(f"/v1/users/{user.id}/suspend"), 204)
    refused(user.get(patient), 401)
    refused(clinic.ask_token(user.email), 400, "wrong_password")
    team = {member["id"]: member["active"] for member in ok(colleague.get(patient))["care_team"]}
    assert team == {user.id: False, colleague.id: True}
    # One who is suspended is nobody to leave a patient with.
    refused(colleague.delete(f"{patient}/care-team/{colleague.id}"), 409, "last_clinician")
    refused(clinic.admin.post(f"/v1/users/{colleague.id}/deactivate"), 409, "handover_required")
    ok(clinic.admin.post(f"/v1/users/{user.id}/activate"))
    ok(clinic.log_in(user.email).get(patient))


@pytest.mark.parametrize("by", ["admin", "operator"])
def test_a_leavers_patients_go_to_their_deputy_or_to_the_operators_choice(clinic, by):
    leaver, successor = own_user(clinic), own_user(clinic)
    patient = f"/v1/patients/{leaver.enrol()}"
    if by == "operator":
        operator(clinic, "deactivate", leaver.email, "--hand-over-to", successor.email)
    else:
        ok(name_deputy(leaver, successor), 204)
        ok(leaver.post("/v1/account/password", json={"password": PASSWORD, "new_password": PASSWORD * 2}))
        refused(successor.get(patient), 404)
        for _ in range(2):
            ok(
                clinic.admin.post(f"/v1/users/{leaver.id}/deactivate", json={"handover_to": successor.id}),
                204,
            )
    refused(leaver.get(patient), 401)
    assert [entry["actor_kind"] for entry in successor.items(f"{patient}/audit", action="hand_over")] == [by]


def test_a_suspended_member_does_not_hold_up_a_merge(clinic):
    clinician, away = own_user(clinic), own_user(clinic)
    kept, duplicate = clinician.enrol(), clinician.enrol()
    ok(clinician.put(f"/v1/patients/{duplicate}/care-team/{away.id}"))
    ok(clinic.admin.post(f"/v1/users/{away.id}/suspend"))
    ok(
        clinician.post(
            f"/v1/patients/{kept}/merge", json={"duplicate_id": duplicate, "share_with": [away.id]}
        )
    )
    assert len(ok(clinician.get(f"/v1/patients/{kept}"))["care_team"]) == 2
