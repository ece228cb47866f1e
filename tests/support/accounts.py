"""Users whose accounts are their own, for tests of a clinic in this process."""

import time
from uuid import uuid4

import pyotp
import pytest
import sqlalchemy as sa
from argon2 import PasswordHasher

from tests.support.clinic import PASSWORD, ok
from voxscreen.clinic.tables import guesses
from voxscreen.gateway.auth import passwords


def address():
    return f"{uuid4().hex[:12]}@clinic.example"


def invite(clinic, role="clinician", name="Test Clinician", email=None):
    return ok(clinic.admin.post("/v1/users", json={"email": email or address(), "name": name, "role": role}))


def token_in(link):
    return link.strip().rpartition("/")[2]


def use_link(clinic, link, password=PASSWORD):
    return clinic.nobody.post("/v1/auth/password-reset", json={"token": token_in(link), "password": password})


def own_user(clinic, *details, **more):
    """No admin knows their password."""
    invited = invite(clinic, *details, **more)
    ok(use_link(clinic, invited["invitation"]["url"] or clinic.mail.mails[-1].get_content()))
    return clinic.log_in(invited["email"])


def name_deputy(clinician, deputy):
    return clinician.put("/v1/account/deputy", json={"deputy_id": deputy and deputy.id})


def enrol_authenticator(user, password=PASSWORD):
    """Returns the one later code that works now."""
    codes = pyotp.TOTP(ok(user.post("/v1/account/second-factor", json={"password": password}))["secret"])
    ok(user.post("/v1/account/second-factor/confirm", json={"otp": codes.now()}), 204)
    return codes.at(int(time.time()) + 30)


def recovery_codes(user, password=PASSWORD):
    return ok(user.post("/v1/account/second-factor/recovery-codes", json={"password": password}), 201)[
        "codes"
    ]


def operator(clinic, *arguments, input=None):
    done = clinic.deployment.run("users", *arguments, input=input)
    assert done.returncode == 0, (done.output, done.exception)
    return done.output


def actions_of(clinic, actor_id):
    return [entry["action"] for entry in clinic.admin.items("/v1/audit", actor_id=actor_id, limit=500)][::-1]


def forget_guesses(clinic):
    with clinic.deployment.engine().begin() as connection:
        connection.execute(sa.delete(guesses))


@pytest.fixture
def lenient(in_process, monkeypatch):
    """The clinic in this process, with cheap hashes and no guess left over. `set` changes its settings."""
    context = in_process.deployment.context

    def change(**settings):
        monkeypatch.setattr(context, "settings", context.settings.model_copy(update=settings))

    cheap = PasswordHasher(time_cost=1, memory_cost=8, parallelism=1)
    monkeypatch.setattr(passwords, "_HASHER", cheap)
    monkeypatch.setattr(passwords, "decoy_hash", lambda: cheap.hash(uuid4().hex))
    monkeypatch.setattr(in_process, "set", change, raising=False)
    forget_guesses(in_process)
    yield in_process
    forget_guesses(in_process)
