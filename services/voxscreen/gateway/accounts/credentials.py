"""Giving an account a new way in: a link, a password or an identity at the sign-on provider."""

import sqlalchemy as sa
from sqlalchemy.exc import IntegrityError

from voxscreen.clinic.callers import Caller
from voxscreen.clinic.errors import Conflict
from voxscreen.clinic.notices.deliveries import queue_delivery
from voxscreen.clinic.notices.mail_server import has_mail_server
from voxscreen.clinic.notices.password_resets import cancel_resets, new_reset_link
from voxscreen.gateway.accounts.queries import insert_user, locked_user, update_user
from voxscreen.gateway.accounts.safeguards import admin_may_hold_link, for_the_operator
from voxscreen.gateway.accounts.schemas import NewAccount, NewUser, PasswordReset
from voxscreen.gateway.auth.tokens import end_logins
from voxscreen.runtime.context import Context
from voxscreen.runtime.settings import Settings
from voxscreen.runtime.storage.database import Row

UNBOUND = {"sign_on_issuer": None, "sign_on_subject": None}
PASSWORDS_ARE_OFF = "local_login_off", "This clinic uses no passwords here: everybody signs on."


def require_local_login(settings: Settings) -> None:
    if not settings.local_login:
        raise Conflict(*PASSWORDS_ARE_OFF)


def is_bound(settings: Settings, user: Row) -> bool:
    """To the present provider. A binding to one that the operator has replaced or removed is void."""
    return user.sign_on_issuer is not None and user.sign_on_issuer == settings.oidc_issuer


def replace_credentials(
    connection: sa.Connection, user_id: str, *, keep: str | None = None, **changes: object
) -> None:
    """Somebody else may have had the account until now, so their logins, links and choice of deputy go."""
    update_user(connection, user_id, **{"must_change_password": False, "deputy_id": None} | changes)
    cancel_resets(connection, user_id)
    end_logins(connection, user_id, keep=keep)


def bind(connection: sa.Connection, settings: Settings, user_id: str, subject: str) -> None:
    """The password goes: an admin may know it, and one who signs on would never notice that it is there."""
    identity = {"sign_on_issuer": settings.oidc_issuer, "sign_on_subject": subject}
    try:
        replace_credentials(connection, user_id, keep=None, password_hash="", **identity)
    except IntegrityError:
        raise Conflict("subject_taken", "Another account is bound to this identity.") from None


def start_reset(context: Context, connection: sa.Connection, user_id: str) -> PasswordReset:
    settings, user = context.settings, locked_user(connection, user_id)
    require_local_login(settings)
    if not user.active:
        raise Conflict("inactive", "Activate this user first.")
    if is_bound(settings, user):
        raise Conflict("signs_on", "This user signs on, so their password is the provider's to reset.")
    cancel_resets(connection, user_id)
    if has_mail_server(connection, settings):
        queue_delivery(context, connection, "password_reset", user_id=user_id, priority="raised")
        return PasswordReset(mailed=True, url=None)
    if not admin_may_hold_link(connection, user):
        why = "There is no mail server, and the link would let you in to a clinician's patients."
        raise for_the_operator(why, "set-password", user.email)
    return PasswordReset(mailed=False, url=new_reset_link(connection, settings, user_id, shown_to_admin=True))


def invite_user(context: Context, admin: Caller, user: NewUser, user_id: str) -> NewAccount:
    with context.database.write() as connection:
        created = insert_user(connection, admin, user, "", user_id)
        # A repeat must not give a way into an account that has been taken up since.
        wanted = created.invited and context.settings.local_login
        link = start_reset(context, connection, created.id) if wanted else None
        return NewAccount(**dict(created), invitation=link)
