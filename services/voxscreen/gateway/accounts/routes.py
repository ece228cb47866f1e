"""Managing accounts. Admins see no clinical data here or anywhere."""

import sqlalchemy as sa
from fastapi import APIRouter
from pydantic import BaseModel, Field

from voxscreen.clinic import audit
from voxscreen.clinic.assessments import escalate_now
from voxscreen.clinic.callers import Admin, User
from voxscreen.clinic.care_teams import add_member, cared_for_only_by, hold_clinician
from voxscreen.clinic.password_resets import new_reset_link
from voxscreen.clinic.tables import care_teams, deliveries, patients, users
from voxscreen.gateway.accounts.queries import Account, AccountError, NewUser, account, create_user
from voxscreen.gateway.auth.tokens import end_logins
from voxscreen.runtime.fields import Id, new_id
from voxscreen.runtime.http.app import InContext, Refusal, not_found
from voxscreen.runtime.http.paging import Items
from voxscreen.runtime.jobs.queues import SEND_MAIL
from voxscreen.runtime.storage.database import Row

router = APIRouter(prefix="/v1", tags=["users"])


class Colleague(BaseModel):
    id: str
    name: str
    email: str


class Deactivation(BaseModel):
    handover_to: Id | None = Field(None, description="The clinician who takes patients that have no other")


class PasswordReset(BaseModel):
    mailed: bool
    url: str | None = Field(description="Only where no mail server is set up: pass it to the user yourself")


def _locked_user(connection: sa.Connection, user_id: str) -> Row:
    user = connection.execute(sa.select(users).filter_by(id=user_id).with_for_update(key_share=True)).first()
    if user is None:
        raise not_found("user")
    return user


@router.post("/users", status_code=201)
def add_user(context: InContext, admin: Admin, body: NewUser) -> Account:
    try:
        return create_user(context.database, admin, body)
    except AccountError as error:
        raise Refusal(409, "email_taken", str(error)) from None


@router.get("/users")
def list_users(context: InContext, admin: Admin) -> Items[Account]:
    with context.database.read() as connection:
        return Items(
            items=[account(user) for user in connection.execute(sa.select(users).order_by(users.c.email))]
        )


@router.get("/clinicians")
def list_clinicians(context: InContext, user: User) -> Items[Colleague]:
    """Active clinicians, to choose from for a care team or a handover."""
    active = sa.select(users).filter_by(role="clinician", active=True).order_by(users.c.name)
    with context.database.read() as connection:
        return Items(items=[Colleague(**row._asdict()) for row in connection.execute(active)])


@router.post("/users/{user_id}/deactivate", status_code=204)
def deactivate_user(context: InContext, admin: Admin, user_id: Id, body: Deactivation | None = None) -> None:
    """Ends their logins and takes them off every care team. 409 if that would leave a patient with nobody."""
    successor = body.handover_to if body else None
    if user_id == admin.id:
        raise Refusal(409, "own_account", "Another admin must deactivate your account.")
    with context.database.write() as connection:
        _locked_user(connection, user_id)
        connection.execute(sa.update(users).filter_by(id=user_id), {"active": False, "reset_digest": None})
        if successor:
            hold_clinician(connection, successor)
        theirs = sa.select(patients.c.id).join(care_teams).where(care_teams.c.user_id == user_id)
        locked = connection.scalars(
            theirs.order_by(patients.c.id).with_for_update(of=patients, key_share=True)
        )
        patient_ids = locked.all()
        if alone := connection.execute(cared_for_only_by(user_id)).all():
            if not successor:
                detail = f"This is the only clinician of {len(alone)} patient(s). Choose who takes them over."
                raise Refusal(409, "handover_required", detail, patients=len(alone))
            for patient in alone:
                add_member(connection, patient, successor)
                escalate_now(connection, patient.id)
            audit.record(
                connection, admin, "hand_over", *(patient.id for patient in alone), subject_id=successor
            )
        connection.execute(sa.delete(care_teams).filter_by(user_id=user_id))
        end_logins(connection, user_id)
        audit.record(connection, admin, "deactivate_user", None, *patient_ids, subject_id=user_id)


@router.post("/users/{user_id}/activate", status_code=204)
def activate_user(context: InContext, admin: Admin, user_id: Id) -> None:
    """They come back on no care team."""
    with context.database.write() as connection:
        _locked_user(connection, user_id)
        connection.execute(sa.update(users).filter_by(id=user_id), {"active": True})
        audit.record(connection, admin, "activate_user", subject_id=user_id)


@router.post("/users/{user_id}/password-reset", status_code=201)
def start_password_reset(context: InContext, admin: Admin, user_id: Id) -> PasswordReset:
    """The link goes by mail where it can, so that the admin never holds a way into the account."""
    with context.database.write() as connection:
        if not _locked_user(connection, user_id).active:
            raise Refusal(409, "inactive", "Activate this user first.")
        audit.record(connection, admin, "start_password_reset", subject_id=user_id)
        if context.settings.smtp_host is None:
            return PasswordReset(mailed=False, url=new_reset_link(connection, context.settings, user_id))
        delivery_id = new_id()
        connection.execute(
            sa.insert(deliveries), {"id": delivery_id, "kind": "password_reset", "user_id": user_id}
        )
        context.queues.enqueue(connection, SEND_MAIL, delivery_id)
        return PasswordReset(mailed=True, url=None)
