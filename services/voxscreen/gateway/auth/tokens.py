"""Access tokens, and the logins and refresh tokens behind them."""

from datetime import timedelta

import sqlalchemy as sa

from voxscreen.clinic.callers import Caller
from voxscreen.clinic.http.admission import unauthorised
from voxscreen.clinic.tables import clients, devices, logins, refresh_tokens, users
from voxscreen.gateway.auth.schemas import ACCESS_LIFETIME_S, Tokens
from voxscreen.gateway.state import Gateway
from voxscreen.runtime.context import Context
from voxscreen.runtime.fields import new_id, now
from voxscreen.runtime.keys import digest, new_secret
from voxscreen.runtime.storage.database import Row

AUDIENCE = "voxscreen"
LOGIN_LIFETIME = timedelta(hours=12)

_USER = (
    sa.select(
        users.c.role,
        logins.c.signed_on,
        (users.c.totp_secret.is_not(None) | logins.c.provider_checked_factor).label("has_factor"),
    )
    .join(logins)
    .where(users.c.id == sa.bindparam("user"), logins.c.id == sa.bindparam("login"), users.c.active)
)
_CLIENT = sa.select(clients.c.secret_digest).filter_by(id=sa.bindparam("client"), revoked_at=None)
_DEVICE = sa.select(devices.c.kind, devices.c.patient_id).filter_by(
    id=sa.bindparam("device"), revoked_at=None
)


def device_token(gateway: Gateway, device_id: str) -> str:
    return gateway.token_keys.sign({"sub": device_id}, audience=AUDIENCE, lifetime_s=ACCESS_LIFETIME_S)


def _mark_of(client: Row) -> str:
    """Ties a token to the secret that got it, and says nothing of that secret."""
    return digest(client.secret_digest)[:16]


def client_tokens(gateway: Gateway, client: Row, scope: str) -> Tokens:
    claims = {"sub": client.id, "scope": scope, "mark": _mark_of(client)}
    access_token = gateway.token_keys.sign(claims, audience=AUDIENCE, lifetime_s=ACCESS_LIFETIME_S)
    return Tokens(access_token=access_token, scope=scope)


def _user_tokens(gateway: Gateway, connection: sa.Connection, user_id: str, login_id: str) -> Tokens:
    refresh_token = new_secret()
    connection.execute(sa.insert(refresh_tokens), {"digest": digest(refresh_token), "login_id": login_id})
    claims = {"sub": user_id, "sid": login_id}
    access_token = gateway.token_keys.sign(claims, audience=AUDIENCE, lifetime_s=ACCESS_LIFETIME_S)
    return Tokens(access_token=access_token, refresh_token=refresh_token)


def log_in(gateway: Gateway, connection: sa.Connection, user_id: str, **how: bool) -> Tokens:
    login = {"id": new_id(), "user_id": user_id, "expires_at": now() + LOGIN_LIFETIME} | how
    connection.execute(sa.insert(logins), login)
    return _user_tokens(gateway, connection, user_id, str(login["id"]))


def _stands(gateway: Gateway, login: Row) -> bool:
    """Switching a way of logging in off ends the logins that were made with it."""
    settings = gateway.context.settings
    return settings.oidc_issuer is not None if login.signed_on else settings.local_login


def refresh(gateway: Gateway, refresh_token: str) -> Tokens | None:
    """A token that comes a second time has been copied, so it ends the login for both holders."""
    this = refresh_tokens.c.digest == digest(refresh_token)
    with gateway.context.database.write() as connection:
        found = sa.select(logins).join(refresh_tokens).where(this, logins.c.expires_at > now())
        login = connection.execute(found.with_for_update(of=logins)).first()
        if login is None or not _stands(gateway, login):
            return None
        if connection.execute(
            sa.update(refresh_tokens).where(this).filter_by(used=False), {"used": True}
        ).rowcount:
            return _user_tokens(gateway, connection, login.user_id, login.id)
        end_login(connection, login.id)
        return None


def end_login(connection: sa.Connection, login_id: str | None) -> None:
    connection.execute(sa.delete(logins).filter_by(id=login_id))


def end_logins(connection: sa.Connection, user_id: str, *, keep: str | None = None) -> None:
    connection.execute(sa.delete(logins).where(logins.c.user_id == user_id, logins.c.id != (keep or "")))


def forget_expired_logins(context: Context) -> None:
    expired = logins.c.expires_at < now() - timedelta(seconds=ACCESS_LIFETIME_S)
    with context.database.write() as connection:
        connection.execute(sa.delete(logins).where(expired))


def identify(gateway: Gateway, access_token: str) -> tuple[Caller, bool]:
    """The caller, and whether they have yet to enrol a second factor that the operator requires.

    The database is asked every time, so that revocation takes effect at once.
    """
    claims = gateway.token_keys.verify(access_token, audience=AUDIENCE)
    if claims is None:
        raise unauthorised()
    subject, login_id = claims["sub"], claims.get("sid")
    with gateway.context.database.read() as connection:
        if "scope" in claims:
            client = connection.execute(_CLIENT, {"client": subject}).first()
            if client and _mark_of(client) == claims["mark"]:
                return Caller(subject, "service_client", scopes=claims["scope"].split()), False
        elif login_id is None:
            if device := connection.execute(_DEVICE, {"device": subject}).first():
                return Caller(subject, device.kind, patient_id=device.patient_id), False
        elif (user := connection.execute(_USER, {"user": subject, "login": login_id}).first()) and _stands(
            gateway, user
        ):
            must_enrol = gateway.context.settings.require_second_factor and not user.has_factor
            return Caller(subject, user.role, login_id=login_id), must_enrol
    raise unauthorised("This token has been revoked.")
