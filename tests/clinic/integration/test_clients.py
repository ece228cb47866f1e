import json

import pytest
import sqlalchemy as sa

from tests.support.clinic import ok, refused
from tests.support.fixtures import IN_PROCESS
from tests.support.service_clients import add_client, ask_token, connect
from voxscreen.clinic import tables

pytestmark = IN_PROCESS


def run(clinic, *arguments):
    done = clinic.deployment.run("clients", *arguments, "--json")
    assert done.returncode == 0, done.exception
    return [json.loads(line) for line in done.stdout.splitlines()]


def is_known(client):
    return client.get("/v1/account").status_code != 401


def test_rotating_and_revoking_end_the_secret_and_its_tokens_at_once(clinic):
    first, other = add_client(clinic), connect(clinic, add_client(clinic))
    before = connect(clinic, first)
    assert is_known(before)
    (second,) = run(clinic, "rotate", first["name"])
    after = connect(clinic, second)
    assert (is_known(before), is_known(after), after.id) == (False, True, before.id)
    assert refused(ask_token(clinic, first), 401, "unknown_client")["error"] == "invalid_client"

    assert clinic.deployment.run("clients", "revoke", first["name"]).returncode == 0
    assert (is_known(after), is_known(other)) == (False, True)
    refused(ask_token(clinic, second), 401, "unknown_client")
    assert "no such active client" in str(clinic.deployment.run("clients", "rotate", first["name"]).exception)

    (again,) = run(clinic, "add", first["name"], "--scope", "changes:read")
    listed = [client for client in run(clinic, "list") if client["name"] == first["name"]]
    assert [(client["id"], bool(client["revoked_at"])) for client in listed] == [
        (before.id, True),
        (again["client_id"], False),
    ]
    trail = clinic.admin.items("/v1/audit", limit=500)
    actions = [entry["action"] for entry in trail if entry["subject_id"] == before.id]
    assert actions == ["revoke_client", "rotate_client", "add_client"]


def test_a_secret_is_neither_stored_nor_listed(clinic):
    secret = add_client(clinic)["client_secret"]
    with clinic.deployment.engine().connect() as connection:
        stored = connection.execute(sa.select(tables.clients)).all()
    listed = clinic.deployment.run("clients", "list").stdout
    assert stored[-1].name in listed and stored[-1].secret_digest not in listed + str(run(clinic, "list"))
    assert secret not in listed + str(stored)


def test_a_token_has_the_scopes_that_were_asked_for_and_never_more(clinic):
    credentials = add_client(clinic, "changes:read", "reports:read")
    form = {name: credentials[name] for name in ("client_id", "client_secret")}
    whole = ok(clinic.nobody.post("/v1/auth/token", data=form | {"grant_type": "client_credentials"}))
    assert whole["scope"] == "reports:read changes:read" and "refresh_token" not in whole
    assert ok(ask_token(clinic, credentials, scope="changes:read"))["scope"] == "changes:read"
    for scope in ("patients:read", "changes:read admin", "clinician"):
        assert refused(ask_token(clinic, credentials, scope=scope), 400)["error"] == "invalid_scope"


@pytest.mark.parametrize(
    ("name", "scope", "message"),
    [
        ("New", "clinician", "There are: patients:read"),
        (" ", "reports:read", "name"),
        (None, "reports:read", "rotate"),
    ],
)
def test_a_bad_client_is_refused_with_the_remedy(clinic, name, scope, message):
    name = name or add_client(clinic)["name"]
    before = run(clinic, "list")
    assert message in str(clinic.deployment.run("clients", "add", name, "--scope", scope).exception)
    assert run(clinic, "list") == before
