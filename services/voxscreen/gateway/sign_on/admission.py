"""Which account an identity opens. The provider makes no account and gives no role: an admin does both."""

import sqlalchemy as sa

from voxscreen.clinic import audit
from voxscreen.clinic.callers import Caller
from voxscreen.clinic.tables import users
from voxscreen.gateway.accounts.credentials import bind, is_bound
from voxscreen.gateway.accounts.queries import locked_user
from voxscreen.gateway.auth import tokens
from voxscreen.gateway.auth.failures import note_failure
from voxscreen.gateway.auth.second_factor import check_second_factor
from voxscreen.gateway.sign_on.provider import Identity
from voxscreen.gateway.sign_on.schemas import SignOnCode, SignOnResult
from voxscreen.gateway.state import Gateway
from voxscreen.runtime.http.problems import Refusal
from voxscreen.runtime.storage.database import Row

_TICKET_S = 300


def _audience(gateway: Gateway) -> str:
    return f"voxscreen-sign-on {gateway.context.settings.oidc_issuer}"


def _account_of(gateway: Gateway, identity: Identity) -> Row:
    """By its subject. Only an account's first sign-on goes by the address."""
    settings, everyone = gateway.context.settings, sa.select(users)
    with gateway.context.database.read() as connection:
        theirs = everyone.filter_by(sign_on_issuer=settings.oidc_issuer, sign_on_subject=identity.subject)
        known = connection.execute(theirs).first()
        user = known or connection.execute(everyone.filter_by(email=identity.email)).first()
    by_hand = f"The operator can connect you with `voxscreen users bind`. Your subject is {identity.subject}"
    if user is None and identity.email is None:
        refusal = "email_not_verified", f"The provider does not vouch for your email address. {by_hand}"
    elif user is None:
        refusal = "no_account", f"There is no account for {identity.email}. Ask an admin to add you."
    elif not known and is_bound(settings, user):
        refusal = "other_identity", f"The account of {identity.email} belongs to another identity. {by_hand}"
    elif not user.active:
        refusal = "inactive", "Your account is not active. Ask an admin."
    else:
        return user
    note_failure(gateway, user, "failed_sign_on")
    raise Refusal(403, *refusal)


def admit(gateway: Gateway, identity: Identity, otp: str = "") -> SignOnResult:
    settings, user = gateway.context.settings, _account_of(gateway, identity)
    first = not is_bound(settings, user)
    # An address alone never takes an account that has an authenticator, whatever the provider has checked.
    if user.totp_secret and (first or not identity.checked_factor):
        if not otp:
            claims = {"sub": identity.subject, "identity": identity.model_dump()}
            ticket = gateway.token_keys.sign(claims, audience=_audience(gateway), lifetime_s=_TICKET_S)
            return SignOnResult(ticket=ticket)
        check_second_factor(gateway, user, otp)
    caller, grounds = Caller(user.id, user.role), ("email", "active", "sign_on_subject", "totp_secret")
    with gateway.context.database.write() as connection:
        held = locked_user(connection, user.id)
        if any(getattr(held, name) != getattr(user, name) for name in grounds):
            raise Refusal(400, "sign_on_failed", "Your account has just been changed. Sign on again.")
        if first:
            bind(connection, settings, user.id, identity.subject)
            audit.record(connection, caller, "bind_sign_on")
        audit.record(connection, caller, "sign_on")
        issued = tokens.log_in(
            gateway, connection, user.id, signed_on=True, provider_checked_factor=identity.checked_factor
        )
    return SignOnResult(tokens=issued, password_ended=first and bool(held.password_hash))


def admit_with_code(gateway: Gateway, body: SignOnCode) -> SignOnResult:
    claims = gateway.token_keys.verify(body.ticket, audience=_audience(gateway))
    if claims is None:
        raise Refusal(400, "sign_on_failed", "That took too long. Sign on again.")
    return admit(gateway, Identity(**claims["identity"]), body.otp)
