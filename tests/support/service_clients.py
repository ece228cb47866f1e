"""A service client, made as the operator makes one."""

import json
from uuid import uuid4

from tests.support.clinic import Caller, ok
from voxscreen.clinic.callers import SCOPES


def add_client(clinic, *scopes):
    """Its name and credentials. With no scope given, it has them all."""
    name, options = f"Record {uuid4().hex[:8]}", (f"--scope={scope}" for scope in scopes or SCOPES)
    added = clinic.deployment.run("clients", "add", name, *options, "--json")
    assert added.returncode == 0, added.stderr
    return json.loads(added.stdout) | {"name": name}


def ask_token(clinic, credentials, **more):
    grant = {"grant_type": "client_credentials"} | more
    basic = credentials["client_id"], credentials["client_secret"]
    return clinic.nobody.post("/v1/auth/token", data=grant, auth=basic)


def connect(clinic, credentials, **more):
    token = ok(ask_token(clinic, credentials, **more))["access_token"]
    return Caller(clinic.url, token, clinic.nobody.transport, id=credentials["client_id"])


def follow(client, **params):
    """All changes from a place on, and the cursor after them."""
    found = []
    while True:
        page = ok(client.get("/v1/changes", params=params))
        found, params = found + page["items"], params | {"cursor": page["cursor"]}
        if not page["more"]:
            return found, page["cursor"]
