"""Checking a device's or a service client's secret."""

import hmac

import sqlalchemy as sa

from voxscreen.clinic.callers import Caller
from voxscreen.clinic.tables import clients, devices
from voxscreen.gateway.auth import tokens
from voxscreen.gateway.auth.failures import note_failure
from voxscreen.gateway.auth.schemas import Tokens
from voxscreen.gateway.devices.queries import recognise
from voxscreen.gateway.state import Gateway
from voxscreen.runtime.http.problems import Refusal
from voxscreen.runtime.keys import digest
from voxscreen.runtime.storage.database import Row


def denied(code: str, detail: str, **more: str) -> Refusal:
    return Refusal(400, code, detail, None, error="invalid_grant", **more)


def _opens(secret: str, holder: Row | None) -> bool:
    stored = holder.secret_digest if holder and not holder.revoked_at else None
    return hmac.compare_digest(stored or "", digest(secret))


def _unknown(code: str, detail: str) -> Refusal:
    return Refusal(401, code, detail, {"WWW-Authenticate": "Bearer"}, error="invalid_client")


def _service_client_grant(gateway: Gateway, client: Row, secret: str, scope: str) -> Tokens:
    if not _opens(secret, client):
        note_failure(gateway, Caller(client.id, "service_client"), "failed_login")
        raise _unknown("unknown_client", "The secret is wrong, or the operator has rotated or revoked it.")
    asked = scope.split() or client.scopes
    if not set(asked) <= set(client.scopes):
        detail = f"This client may ask only for: {' '.join(client.scopes)}."
        raise Refusal(400, "invalid_scope", detail, error="invalid_scope")
    return tokens.client_tokens(gateway, client, " ".join(name for name in client.scopes if name in asked))


def credentials_grant(gateway: Gateway, client_id: str, secret: str, scope: str) -> Tokens:
    device = client = None
    if client_id.isprintable():
        with gateway.context.database.read() as connection:
            device = connection.execute(sa.select(devices).filter_by(id=client_id)).first()
            if device is None:
                client = connection.execute(sa.select(clients).filter_by(id=client_id)).first()
    if client:
        return _service_client_grant(gateway, client, secret, scope)
    recognise(gateway.context.database, client_id, secret)
    return Tokens(access_token=tokens.device_token(gateway, client_id))
