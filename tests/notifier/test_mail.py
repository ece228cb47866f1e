import ssl
from datetime import timedelta

import pytest
import sqlalchemy as sa
import trustme
from aiosmtpd.smtp import AuthResult
from hypothesis import given
from hypothesis import strategies as st

from tests.support.clinic import PASSWORD, Clinic, ok, refused
from tests.support.in_process import InProcess
from tests.support.receivers import HANG_UP, mail_server
from voxscreen.clinic import tables
from voxscreen.errors import SettingsError
from voxscreen.notifier import delivering, smtp
from voxscreen.notifier.mail import Mailer
from voxscreen.runtime.context import Context
from voxscreen.runtime.fields import now
from voxscreen.runtime.settings import Settings


def status(clinic):
    return ok(clinic.admin.get("/v1/status"))


def told(clinician):
    return ok(clinician.get("/v1/notifications"))["mail"]


def use_link(clinic, mail, password="a brand new password"):
    token = mail.get_content().split()[-1].rpartition("/")[2]
    return clinic.nobody.post("/v1/auth/password-reset", json={"token": token, "password": password})


def retry_until_done(clinic):
    rounds = 0
    while clinic.deployment.queues.delayed:
        clinic.deployment.work(delayed=True)
        rounds += 1
    return rounds


@pytest.mark.parametrize(
    "script",
    [{"DATA": [0.8]}, {"QUIT": ["421 Closing"]}, {"QUIT": [HANG_UP]}, {"QUIT": [30]}],
    ids=["slow acceptance", "bad QUIT", "no QUIT", "hanging QUIT"],
)
def test_an_accepted_mail_is_sent_once(mailing, news, monkeypatch, script):
    monkeypatch.setattr(smtp, "OPENING_S", 0.6)
    monkeypatch.setattr(smtp, "_QUIT_S", 0.1)
    mailing.mail.replies.update(script)
    news()
    assert (retry_until_done(mailing), len(mailing.mail.mails)) == (0, 1)
    assert status(mailing)["mail"]["state"] == told(mailing.clinician) == "working"


def test_a_mail_is_not_sent_again_while_its_acceptance_cannot_be_written(mailing, news, monkeypatch):
    deployment = mailing.deployment
    mailing.mail.replies["RCPT"] = ["451 Later"]
    news()
    (job,) = deployment.queues.delayed

    def full_disk():
        raise OSError(28, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(deployment.context.database, "write", full_disk)
        for _ in range(3):
            with pytest.raises(OSError, match="No space"):
                deployment.work(delayed=True)
            deployment.queues.due.append(job)
    deployment.work()
    assert (len(mailing.mail.mails), status(mailing)["mail"]["waiting"]) == (1, 0)


@pytest.mark.parametrize("silence", [HANG_UP, 30])
def test_a_mail_that_is_never_confirmed_goes_three_times_under_one_id(mailing, news, monkeypatch, silence):
    monkeypatch.setattr(smtp, "CONFIRMATION_S", 0.3)
    mailing.mail.replies["DATA"] = [silence] * 10
    news()
    retry_until_done(mailing)
    assert [mail["Message-ID"] for mail in mailing.mail.mails] == [mailing.mail.mails[0]["Message-ID"]] * 3
    (failure,) = status(mailing)["failed_jobs"]["items"]
    assert "may have arrived" in failure["cause"]


@pytest.mark.parametrize(
    ("command", "what", "state", "colleagues_state"),
    [
        ("MAIL", "sender", "failing", "failing"),
        ("RCPT", "recipient", "undelivered", "working"),
        ("DATA", "message", "undelivered", "working"),
    ],
)
def test_a_permanent_refusal_ends_at_once_and_can_be_retried(
    mailing, news, command, what, state, colleagues_state
):
    mailing.mail.replies[command] = ["550 Not for somebody@clinic.example"]
    assessment_id = news()
    assert retry_until_done(mailing) == 0
    (failure,) = status(mailing)["failed_jobs"]["items"]
    assert failure["cause"] == f"the mail server refused the {what} (550)"
    assert failure["receiver"] == mailing.clinician.email
    assert (told(mailing.clinician), told(mailing.new_user())) == (state, colleagues_state)

    mailing.mail.mails.clear()
    path = f"/v1/status/failed-jobs/{failure['id']}/retry"
    assert ok(mailing.admin.post(path)) == {"queued": 1}
    refused(mailing.admin.post(path), 404)
    (mail,) = mailing.mail.mails
    assert assessment_id in mail.get_content()
    assert told(mailing.clinician) == "working"


def test_passing_refusals_are_retried_for_a_day_and_a_dismissed_mail_is_gone(mailing, monkeypatch):
    monkeypatch.setattr(delivering, "_LONGEST_DELAY_S", 6 * 3600)
    mailing.mail.replies["RCPT"] = ["451 Later"] * 100
    ok(mailing.admin.post(f"/v1/users/{mailing.clinician.id}/password-reset"))
    assert told(mailing.clinician) == "failing"
    assert 17 <= retry_until_done(mailing) <= 24
    with mailing.deployment.engine().connect() as connection:
        assert 24 <= connection.scalar(sa.select(tables.deliveries.c.waited_s)) / 3600 <= 30
    (failure,) = status(mailing)["failed_jobs"]["items"]
    ok(mailing.admin.delete(f"/v1/status/failed-jobs/{failure['id']}"), 204)
    with mailing.deployment.engine().connect() as connection:
        assert connection.execute(sa.select(tables.deliveries)).all() == []
    assert told(mailing.clinician) == "working"


@given(st.floats(0, 1e6))
def test_a_wait_is_never_nothing_and_urgent_news_waits_a_minute_at_most(waited_s):
    assert 0.8 <= delivering.next_delay_s(waited_s, "urgent") <= 60
    assert 0.8 <= delivering.next_delay_s(waited_s, "routine") <= 600


def test_hurrying_twice_sends_once_and_the_job_that_was_waiting_does_nothing(mailing, news):
    mailing.mail.replies["RCPT"] = ["451 Later"] * 2
    news()
    with mailing.deployment.engine().begin() as connection:
        connection.execute(sa.update(tables.deliveries), {"due_at": now() + timedelta(minutes=9)})
    mailing.deployment.paused = True
    assert [ok(mailing.admin.post("/v1/status/mail/retry"))["queued"] for _ in range(2)] == [1, 0]
    mailing.deployment.work(delayed=True)
    assert (mailing.mail.mails, len(mailing.deployment.queues.delayed)) == ([], 1)
    retry_until_done(mailing)
    assert len(mailing.mail.mails) == 1


@pytest.mark.parametrize("used", [0, 1])
def test_either_link_of_a_retried_reset_works_and_then_neither(mailing, used):
    user = mailing.new_user()
    mailing.mail.replies["DATA"] = [HANG_UP, HANG_UP]
    assert ok(mailing.admin.post(f"/v1/users/{user.id}/password-reset")) == {"mailed": True, "url": None}
    mailing.deployment.work(delayed=True)
    first, second = mails = mailing.mail.mails
    assert first["Message-ID"] and first["Message-ID"] == second["Message-ID"]
    ok(use_link(mailing, mails[used]), 204)
    for mail in mails:
        refused(use_link(mailing, mail, "somebody else's password"), 400, "bad_reset_link")
    ok(mailing.ask_token(user.email, "a brand new password"))
    retry_until_done(mailing)
    assert len(mails) == 2


@pytest.mark.parametrize("ending", ["another reset", "deactivation", "a new password", "the operator"])
def test_what_ends_a_reset_ends_its_link_and_its_retries(mailing, ending):
    user = mailing.new_user()
    mailing.mail.replies["DATA"] = [HANG_UP]
    ok(mailing.admin.post(f"/v1/users/{user.id}/password-reset"))
    if ending == "another reset":
        ok(mailing.admin.post(f"/v1/users/{user.id}/password-reset"))
    elif ending == "deactivation":
        for change in ("deactivate", "activate"):
            ok(mailing.admin.post(f"/v1/users/{user.id}/{change}"))
    elif ending == "a new password":
        ok(user.post("/v1/account/password", json={"password": PASSWORD, "new_password": PASSWORD * 2}))
    else:
        done = mailing.deployment.run("users", "set-password", user.email, "--password-stdin", input=PASSWORD)
        assert done.returncode == 0
    retry_until_done(mailing)
    assert len(mailing.mail.mails) == 1 + (ending == "another reset")
    refused(use_link(mailing, mailing.mail.mails[0]), 400, "bad_reset_link")


def test_an_address_outside_ascii_gets_its_mail(mailing):
    user = {"email": "zoë@klinik.example", "name": "Zoë", "password": PASSWORD, "role": "clinician"}
    user_id = ok(mailing.admin.post("/v1/users", json=user))["id"]
    ok(mailing.admin.post(f"/v1/users/{user_id}/password-reset"))
    (mail,) = mailing.mail.mails
    assert "zoë@klinik.example".encode() in mail.as_bytes()


@pytest.mark.parametrize("security", ["starttls", "tls"])
def test_a_password_outside_ascii_logs_in_over_tls_and_the_test_says_what_is_wrong(
    tmp_path, monkeypatch, security
):
    authority, tls = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    authority.cert_pem.write_to_path(tmp_path / "authority.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "authority.pem"))
    expected = ["pässwörd-密码"]

    def authenticator(server, session, envelope, mechanism, given):
        return AuthResult(success=given.password == expected[0].encode(), handled=False)

    options = {"tls_context" if security == "starttls" else "ssl_context": tls}
    login = {"smtp_security": security, "smtp_user": "voxscreen", "smtp_password": expected[0]}
    with (
        mail_server(
            authenticator=authenticator, auth_require_tls=security == "starttls", **options
        ) as server,
        InProcess(tmp_path, **server.settings | login) as deployment,
    ):
        clinic = Clinic(deployment)
        deployment.do_chores()

        def tested():
            ok(clinic.admin.post("/v1/status/mail/test"), 204)
            mail = status(clinic)["mail"]
            return mail["state"], mail["test"]["state"], mail["test"]["error"]

        assert tested() == ("working", "accepted", None)
        assert server.mails[0]["To"] == clinic.admin.email
        expected.insert(0, "another")
        assert tested() == ("failing", "failed", "the mail server refused the user name and password (535)")
        expected.pop(0)
        assert tested() == ("working", "accepted", None)
        trustme.CA().issue_cert("127.0.0.1").configure_cert(tls)
        assert "certificate that is not trusted" in tested()[2]
        assert (retry_until_done(clinic), status(clinic)["failed_jobs"]["count"], len(server.mails)) == (
            0,
            0,
            2,
        )


def test_a_real_server_needs_a_sender(tmp_path):
    def mailer(**settings):
        return Mailer(Context(Settings(data_dir=tmp_path, **settings)))

    with pytest.raises(SettingsError, match="VOXSCREEN_MAIL_FROM"):
        mailer(smtp_host="mail.clinic.example")
    for settings in ({}, {"smtp_host": "mailpit"}, {"smtp_host": "127.0.0.1", "mail_trap": True}):
        assert mailer(**settings)


@pytest.mark.parametrize(
    ("settings", "state"), [({}, "no_server"), ({"smtp_host": "127.0.0.1", "mail_trap": True}, "trapped")]
)
def test_where_mail_reaches_nobody_clinicians_are_told_and_the_admin_gets_the_link(tmp_path, settings, state):
    with InProcess(tmp_path, **settings) as deployment:
        clinic = Clinic(deployment)
        clinician = clinic.new_user()
        assert told(clinician) == "notifier_stopped"
        deployment.do_chores()
        assert told(clinician) == status(clinic)["mail"]["state"] == state
        assert not ok(clinician.get("/v1/account"))["mail_enabled"]
        reset = ok(clinic.admin.post(f"/v1/users/{clinician.id}/password-reset"))
        assert not reset["mailed"] and "/#/reset/" in reset["url"]


def test_clinicians_are_told_of_mail_that_is_late_and_of_a_notifier_that_has_stopped(mailing):
    mailing.deployment.paused = True
    ok(mailing.admin.post(f"/v1/users/{mailing.clinician.id}/password-reset"))
    states = [told(mailing.clinician)]
    for column in (tables.deliveries.c.created_at, tables.mail_server.c.alive_until):
        with mailing.deployment.engine().begin() as connection:
            connection.execute(sa.update(column.table), {column.name: now() - timedelta(minutes=6)})
        states.append(told(mailing.clinician))
    assert states == ["working", "delayed", "notifier_stopped"]
