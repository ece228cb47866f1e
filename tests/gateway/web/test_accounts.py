"""Logging in and staying in, second factors, and what an admin does."""

import re
import time

import pyotp
import pytest
from playwright.sync_api import expect

from tests.support.clinic import PASSWORD, Clinic, ok, refused
from tests.support.deployment import Embedded
from tests.support.oidc_provider import Provider

NEW_PASSWORD = "another long pass phrase"
CODE = "Six-digit code from your authenticator"
EXPIRE_ACCESS_TOKEN = """async () => {
    const { shelf } = await import("/static/shared/store.js");
    await shelf("state").swap("login", (login) => ({ ...login, access: "expired" }));
}"""
CALL_THRICE = """async () => {
    const { api } = await import("/static/dashboard/session.js");
    window.calls = Promise.all([1, 2, 3].map(async () => (await api.get("/v1/account")).id));
}"""


def enrol_authenticator(desk, password=PASSWORD):
    if password:
        desk.page.get_by_label("Present password").last.fill(password)
    desk.press("Show the QR code")
    authenticator = pyotp.TOTP(desk.page.locator(".secret").inner_text().replace(" ", ""))
    desk.type(CODE, authenticator.now())
    desk.press("Confirm")
    desk.sees("Your recovery codes")
    authenticator.recovery_codes = desk.downloads("Save as a file").decode().split()[-10:]
    assert desk.page.locator(".codes li").all_inner_texts() == authenticator.recovery_codes
    desk.closes_dialog_with("I have kept them")
    return authenticator


def choose(desk, password, action):
    for label in ("New password", "The same again"):
        desk.type(label, password)
    desk.press(action)


def test_a_password_from_an_admin_opens_nothing_until_it_is_changed(desk, clinic):
    desk.expects_failed_requests("422")
    clinician = Clinic.new_user(clinic)
    patient = clinician.enrol()
    asked = []
    desk.page.on(
        "request", lambda request: "/v1/" in request.url and asked.append(request.url.split("/v1/")[1])
    )
    desk.logs_in(clinician, f"/#/patients/{patient}")
    desk.is_at("Choose your own password")
    desk.type("Present password", PASSWORD)
    choose(desk, PASSWORD, "Change the password")
    desk.sees("An admin knows that password")
    desk.finds_it_accessible()
    assert set(asked) == {"auth/methods", "auth/token", "account", "account/password"}
    choose(desk, NEW_PASSWORD, "Change the password")
    desk.is_at("Test Patient")


def test_a_reset_on_a_shared_computer_ends_the_login_that_was_there(desk, clinic, clinician):
    desk.expects_failed_requests("401")
    desk.logs_in(clinician, "/#/account")
    with desk.page.expect_request("**/v1/account") as asked:
        desk.page.reload()
    theirs, desk.page = desk.page, desk.context.new_page()
    desk.page.goto(ok(clinic.admin.post(f"/v1/users/{clinic.new_user().id}/password-reset"))["url"])
    choose(desk, NEW_PASSWORD, "Set the password")
    desk.press("Go on to log in")
    desk.is_at("Log in")
    expect(theirs.get_by_role("heading", name="Log in")).to_be_visible()
    refused(
        clinic.nobody.get("/v1/account", headers={"Authorization": asked.value.headers["authorization"]}), 401
    )


def test_tabs_share_one_login_and_refresh_it_once(desk, clinic, clinician):
    desk.expects_failed_requests("400", "401")
    desk.page.goto("/#/account")
    desk.gives_password(clinician.email, "not the password")
    desk.sees("The email address or the password is wrong")
    desk.finds_it_accessible()
    desk.gives_password(clinician.email)
    desk.is_at("Account")
    tabs = [desk.page, desk.context.new_page()]
    tabs[1].goto("/#/patients")
    expect(tabs[1].get_by_role("heading", name="Patients")).to_be_visible()

    # The refresh is held back until every call in both tabs has been refused.
    refreshes = []
    desk.context.route("**/v1/auth/token", lambda route: refreshes.append(route))
    desk.page.evaluate(EXPIRE_ACCESS_TOKEN)
    for tab in tabs:
        with tab.expect_response(lambda reply: reply.status == 401):
            tab.evaluate(CALL_THRICE)
    while not refreshes:
        desk.page.wait_for_timeout(50)
    desk.page.wait_for_timeout(300)
    (refresh,) = refreshes
    refresh.continue_()
    assert [tab.evaluate("calls") for tab in tabs] == [[clinician.id] * 3] * 2
    with desk.page.expect_request("**/v1/account") as asked:
        desk.page.reload()
    desk.is_at("Account")
    assert len(refreshes) == 1

    desk.press("Log out")
    for tab in tabs:
        expect(tab.get_by_role("heading", name="Log in")).to_be_visible()
    refused(
        clinic.nobody.get("/v1/account", headers={"Authorization": asked.value.headers["authorization"]}), 401
    )


def test_a_login_left_alone_for_an_hour_ends(desk, clinician):
    # A poll may be on its way as the login ends.
    desk.expects_failed_requests("400", "401")
    desk.context.clock.install()
    desk.logs_in(clinician, "/#/patients")
    desk.context.clock.fast_forward("50:00")
    desk.follow("Account")
    desk.is_at("Account")
    desk.context.clock.fast_forward("50:00")
    desk.follow("Patients")
    desk.is_at("Patients")
    desk.context.clock.fast_forward("01:02:00")
    desk.is_at("Log in")


@pytest.mark.slow
def test_settings_a_second_factor_and_a_reset_that_keeps_it(desk, visit, clinic, clinician):
    desk.expects_failed_requests("400", "401")
    desk.logs_in(clinician, "/#/account")
    desk.page.get_by_label("In a daily digest").check()
    desk.press("Save")
    desk.sees("Your notification setting is saved")
    assert ok(clinician.get("/v1/account"))["healthy_results"] == "daily_digest"
    desk.finds_it_accessible()
    desk.press("Set up an authenticator")
    authenticator = enrol_authenticator(desk)
    desk.sees("Move to another authenticator")

    admin = visit()
    admin.logs_in(clinic.admin)
    admin.page.get_by_role("row", name=clinician.email).get_by_role("button", name="Reset password").click()
    desk.page.goto(link := admin.page.locator(".secret").inner_text())
    desk.is_at("Choose a new password")
    desk.type("New password", NEW_PASSWORD)
    desk.type("The same again", NEW_PASSWORD + "!")
    desk.press("Set the password")
    desk.sees("The two passwords differ")
    desk.type("The same again", NEW_PASSWORD)
    desk.press("Set the password")
    desk.is_at("Your password is set")
    assert "reset" not in desk.page.url
    desk.page.goto(link)
    desk.is_at("This link does not work")
    desk.follow("Go on to log in")
    desk.gives_password(clinician.email, NEW_PASSWORD)
    desk.type(CODE, authenticator.at(int(time.time()) + 30))
    desk.press("Log in")
    desk.is_at("Worklist")

    desk.follow("Account")
    desk.type("Present password", NEW_PASSWORD)
    desk.type("New password", PASSWORD)
    desk.type("The same again", PASSWORD)
    desk.press("Change the password")
    desk.sees("Your password is changed")
    desk.press("Remove it")
    desk.page.get_by_role("dialog").get_by_label("Present password").fill(PASSWORD)
    desk.closes_dialog_with("Remove")
    ok(clinic.ask_token(clinician.email))


def test_signing_on_where_the_operator_requires_a_second_factor(visit, tmp_path):
    provider, email = Provider(), "first@clinic.example"
    deployment = Embedded(tmp_path, require_second_factor=True, oidc_name="the hospital", **provider.settings)

    def at_the_provider(subject, then="Continue"):
        desk.is_at("Hospital login")
        desk.type("Staff id", subject)
        desk.press(then)

    with provider.running(tmp_path, deployment.url), deployment:
        deployment.run("users", "add", email, "--role", "clinician", "--password-stdin", input=PASSWORD)
        desk, addresses = visit(deployment.url), []
        desk.expects_failed_requests("403", "503")
        desk.page.on("request", lambda request: addresses.append(request.url))
        desk.page.goto("/#/patients")
        provider.behaves(failAt="/.well-known")
        desk.press("Sign on with the hospital")
        desk.sees("The sign-on provider cannot be reached")
        desk.finds_it_accessible()

        owner, impostor = provider.employs(email), provider.employs(email, email_verified=False)
        desk.press("Sign on with the hospital")
        at_the_provider("", "Refuse")
        desk.sees("did not sign you on (access_denied)")
        desk.press("Sign on again")
        at_the_provider(impostor)
        desk.sees("does not vouch for your email address")
        desk.finds_it_accessible()
        desk.press("Sign on again")
        at_the_provider(owner)
        desk.is_at("Set up a second factor")
        desk.sees("Your password here no longer works")
        spare = enrol_authenticator(desk, password=None).recovery_codes
        desk.is_at("Patients")
        assert desk.page.url == f"{deployment.url}/#/patients"

        elsewhere = visit(deployment.url)
        elsewhere.page.goto([address for address in addresses if "/sign-on?code=" in address][-1])
        elsewhere.sees("was not started in this tab")

        # The provider still knows this browser, but the next person at it must not get in.
        desk.press("Log out")
        desk.is_at("Log in")
        desk.page.goto("/#/account")
        desk.press("Sign on with the hospital")
        at_the_provider(owner)
        desk.press("I have lost my authenticator")
        desk.sees("voxscreen users remove-second-factor")
        desk.finds_it_accessible()
        desk.type("Recovery code", spare[3])
        desk.press("Log in")
        for text in ("9 left", "This clinic requires one", "You sign on through your organisation"):
            desk.sees(text)
        desk.does_not_see("Remove it")
        assert not [address for address in addresses if "eyJ" in address]
        for visitor in (desk, elsewhere):
            visitor.page.close()


def test_an_admin_adds_users_and_webhooks_and_hands_patients_over(desk, visit, clinic, clinician, patient):
    desk.expects_failed_requests("409", "422")
    desk.logs_in(clinic.admin, f"/#/patients/{patient}")
    desk.is_at("Not found")
    desk.follow("Users")
    desk.press("Invite a user")
    for label, text in {"Name": "Test Successor", "Email": "successor@clinic.example"}.items():
        desk.type(label, text)
    desk.press("Invite")
    invited = visit()
    invited.page.goto(desk.page.locator(".secret").inner_text())
    desk.finds_it_accessible()
    desk.closes_dialog_with("Close")
    expect(desk.page.get_by_role("row", name="Test Successor")).to_contain_text("Invited")
    choose(invited, PASSWORD, "Set the password")
    invited.is_at("Your password is set")
    successor = clinic.log_in("successor@clinic.example")
    desk.finds_it_accessible()

    def row_of(email):
        return desk.page.get_by_role("row", name=email)

    def manages(email, button):
        row_of(email).get_by_role("button", name=button, exact=True).click()

    corrected = f"corrected-{clinician.email}"
    manages(clinician.email, "Correct")
    desk.type("Name", "Test Successor")
    desk.type("Email", "x@clinic..example.")
    desk.press("Save")
    desk.sees("not in the expected form")
    desk.type("Email", corrected)
    desk.closes_dialog_with("Save")
    desk.sees(f"Yet to accept {corrected}")
    manages(corrected, "Deactivate")
    desk.sees("They have named no deputy")
    desk.press("Deactivate")
    desk.sees("This is the only clinician of 1 patient")
    desk.finds_it_accessible()
    desk.closes_dialog_with("Cancel")

    invited.expects_failed_requests("400", "401")
    invited.logs_in(clinician, "/#/account")
    invited.page.get_by_label("Deputy").select_option(successor.id)
    invited.press("Name the deputy")
    invited.sees("Your deputy is named")
    invited.finds_it_accessible()
    invited.press("Accept…")
    invited.page.get_by_role("dialog").get_by_label("Present password").fill(PASSWORD)
    invited.closes_dialog_with("Change it")
    invited.does_not_see("An admin proposes")
    invited.follow("Patients")
    invited.follow("Test Patient")
    invited.follow("Audit trail")
    invited.sees(f"finds this trail by the reference {patient[:8]}")
    manages(corrected, "End logins")
    desk.sees("is logged out everywhere")
    invited.hurry()
    invited.is_at("Log in")

    manages(corrected, "Suspend")
    desk.closes_dialog_with("Suspend")
    expect(row_of(corrected)).to_contain_text("Suspended")
    manages(corrected, "Deactivate")
    desk.sees("go to their deputy")
    desk.closes_dialog_with("Deactivate")
    ok(successor.get(f"/v1/patients/{patient}"))
    manages(corrected, "Activate")
    expect(row_of(corrected)).to_contain_text("Active")

    desk.follow("Audit trail")
    entries = desk.page.locator("tbody tr")
    desk.type("Patient’s reference", patient[:8])
    trail = [
        "read patient",
        "deactivate user",
        "hand over: Test Successor",
        "read patient",
        "choose tasks",
        "enrol patient",
    ]
    expect(entries).to_have_count(len(trail))
    expect(entries).to_contain_text(trail)
    expect(entries).to_contain_text([successor.email, corrected])
    desk.does_not_see("Test Patient")
    desk.finds_it_accessible()
    desk.page.get_by_label("see in list").last.check()
    expect(entries.filter(has_text="see in list")).to_have_count(1)
    desk.page.get_by_label("What").select_option("hand_over")
    today = desk.page.evaluate("new Date().toLocaleDateString('sv')")
    desk.type("To", today)
    expect(entries).to_have_text([re.compile("hand over")])
    assert len(desk.downloads("Export as CSV").splitlines()) == 2
    desk.type("To", "2020-01-01")
    desk.sees("No entries")
    desk.type("To", "")
    expect(entries).to_have_count(1)
    desk.type("Patient’s reference", "no such one")
    desk.sees("No patient has this reference")
    expect(entries).to_have_count(0)

    desk.follow("Webhooks")
    desk.press("Add a webhook")
    desk.type("Address", clinic.url.replace("//", "//user:password@"))
    desk.press("Add")
    desk.sees("Leave the user name and password out")
    desk.type("Address", f"{clinic.url}/hook")
    desk.press("Add")
    desk.sees("whsec_")
    desk.closes_dialog_with("Close")
    desk.press("Remove")
    desk.closes_dialog_with("Remove")
    assert clinic.admin.items("/v1/webhooks") == []
