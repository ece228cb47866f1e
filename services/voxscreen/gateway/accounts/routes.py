"""Managing accounts. Admins see no clinical data here or anywhere."""

from fastapi import APIRouter

from voxscreen.clinic import audit
from voxscreen.clinic.http.admission import Admin, UserOrEnroller
from voxscreen.clinic.http.repeats import NewId
from voxscreen.gateway.accounts import credentials, leaving, queries
from voxscreen.gateway.accounts.schemas import (
    Account,
    Colleague,
    Deactivation,
    NewAccount,
    NewUser,
    PasswordReset,
    UserCorrection,
)
from voxscreen.gateway.auth.tokens import end_logins
from voxscreen.runtime.fields import Id
from voxscreen.runtime.http.app import InContext
from voxscreen.runtime.http.paging import Items

router = APIRouter(prefix="/v1", tags=["users"])


@router.post("/users", status_code=201)
def add_user(context: InContext, admin: Admin, body: NewUser, new_id: NewId) -> NewAccount:
    """With no password, the user gets a link through which to choose one, as for a reset."""
    if body.password is None:
        return credentials.invite_user(context, admin, body, new_id)
    credentials.require_local_login(context.settings)
    return NewAccount(**dict(queries.create_user(context.database, admin, body, new_id)), invitation=None)


@router.get("/users")
def list_users(context: InContext, admin: Admin) -> Items[Account]:
    """Every account, active or not, by email address."""
    with context.database.read() as connection:
        return Items(items=queries.all_accounts(connection))


@router.get("/clinicians")
def list_clinicians(context: InContext, caller: UserOrEnroller) -> Items[Colleague]:
    """Active clinicians, to choose from for a care team or a handover."""
    with context.database.read() as connection:
        return Items(items=queries.active_clinicians(connection))


@router.patch("/users/{user_id}")
def correct_user(context: InContext, admin: Admin, user_id: Id, body: UserCorrection) -> Account:
    """A new address or role ends their logins. Their present address withdraws one that was proposed."""
    with context.database.write() as connection:
        return queries.correct_user(connection, admin, queries.locked_user(connection, user_id), body)


@router.post("/users/{user_id}/end-logins", status_code=204)
def end_user_logins(context: InContext, admin: Admin, user_id: Id) -> None:
    """Logs them out everywhere at once. They keep their patients, and can log in again."""
    with context.database.write() as connection:
        end_logins(connection, queries.locked_user(connection, user_id).id, keep=admin.login_id)
        audit.record(connection, admin, "end_logins", subject_id=user_id)


@router.post("/users/{user_id}/suspend", status_code=204)
def suspend_user(context: InContext, admin: Admin, user_id: Id) -> None:
    """Shuts them out at once, until they are activated. They stay in their care teams, and get no mail."""
    with context.database.write() as connection:
        leaving.suspend(connection, admin, queries.locked_user(connection, user_id))


@router.post("/users/{user_id}/deactivate", status_code=204)
def deactivate_user(context: InContext, admin: Admin, user_id: Id, body: Deactivation | None = None) -> None:
    """Ends their logins and takes them off every care team. 409 if that would leave a patient with nobody."""
    leaving.deactivate(context, admin, user_id, body.handover_to if body else None)


@router.post("/users/{user_id}/activate", status_code=204)
def activate_user(context: InContext, admin: Admin, user_id: Id) -> None:
    """They come back to their care teams after a suspension, and to none after deactivation."""
    with context.database.write() as connection:
        queries.locked_user(connection, user_id)
        queries.update_user(connection, user_id, active=True)
        audit.record(connection, admin, "activate_user", subject_id=user_id)


@router.post("/users/{user_id}/password-reset", status_code=201)
def start_password_reset(context: InContext, admin: Admin, user_id: Id) -> PasswordReset:
    """The link goes by mail where it can. An admin is never shown one that leads to patients."""
    with context.database.write() as connection:
        audit.record(connection, admin, "start_password_reset", subject_id=user_id)
        return credentials.start_reset(context, connection, user_id)
