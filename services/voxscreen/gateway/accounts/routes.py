"""Managing accounts. Admins see no clinical data here or anywhere."""

from fastapi import APIRouter

from voxscreen.clinic import audit
from voxscreen.clinic.http.admission import Admin, UserOrEnroller
from voxscreen.clinic.http.repeats import NewId
from voxscreen.gateway.accounts import queries
from voxscreen.gateway.accounts.schemas import (
    Account,
    Colleague,
    Deactivation,
    NewAccount,
    NewUser,
    PasswordReset,
)
from voxscreen.runtime.fields import Id
from voxscreen.runtime.http.app import InContext
from voxscreen.runtime.http.paging import Items

router = APIRouter(prefix="/v1", tags=["users"])


@router.post("/users", status_code=201)
def add_user(context: InContext, admin: Admin, body: NewUser, new_id: NewId) -> NewAccount:
    """With no password, the user gets a link through which to choose one, as for a reset."""
    if body.password is None:
        return queries.invite_user(context, admin, body, new_id)
    return NewAccount(**dict(queries.create_user(context.database, admin, body, new_id)), invitation=None)


@router.get("/users")
def list_users(context: InContext, admin: Admin) -> Items[Account]:
    with context.database.read() as connection:
        return Items(items=queries.all_accounts(connection))


@router.get("/clinicians")
def list_clinicians(context: InContext, caller: UserOrEnroller) -> Items[Colleague]:
    """Active clinicians, to choose from for a care team or a handover."""
    with context.database.read() as connection:
        return Items(items=queries.active_clinicians(connection))


@router.post("/users/{user_id}/deactivate", status_code=204)
def deactivate_user(context: InContext, admin: Admin, user_id: Id, body: Deactivation | None = None) -> None:
    """Ends their logins and takes them off every care team. 409 if that would leave a patient with nobody."""
    with context.database.write() as connection:
        queries.deactivate(connection, admin, user_id, body.handover_to if body else None)


@router.post("/users/{user_id}/activate", status_code=204)
def activate_user(context: InContext, admin: Admin, user_id: Id) -> None:
    """They come back on no care team."""
    with context.database.write() as connection:
        queries.locked_user(connection, user_id)
        queries.update_user(connection, user_id, active=True)
        audit.record(connection, admin, "activate_user", subject_id=user_id)


@router.post("/users/{user_id}/password-reset", status_code=201)
def start_password_reset(context: InContext, admin: Admin, user_id: Id) -> PasswordReset:
    """The link goes by mail where it can, so that the admin never holds a way into the account."""
    with context.database.write() as connection:
        audit.record(connection, admin, "start_password_reset", subject_id=user_id)
        return queries.start_reset(context, connection, user_id)
