"""`voxscreen users`: the first admin, the way back in for a locked-out user, and what no admin may do."""

import sys
from enum import StrEnum
from typing import Annotated, Any

import typer

from voxscreen.cli.options import DataDir, existing_deployment
from voxscreen.errors import VoxscreenError

app = typer.Typer(no_args_is_help=True, help="Create and correct users, and recover accounts.")
PasswordStdin = Annotated[
    bool, typer.Option("--password-stdin", help="Read the password from standard input.")
]


class Role(StrEnum):
    ADMIN = "admin"
    CLINICIAN = "clinician"


def _password(from_stdin: bool) -> str:
    if from_stdin:
        return sys.stdin.readline().rstrip("\r\n")
    return str(typer.prompt("Password", hide_input=True, confirmation_prompt=True))


def _warn_if_unusable(local_login: bool) -> None:
    if not local_login:
        typer.echo("The password works only while VOXSCREEN_LOCAL_LOGIN is true.", err=True)


def _checked(model: Any, **fields: str | None) -> Any:
    from pydantic import ValidationError

    from voxscreen.runtime.http.problems import invalid

    try:
        return model.model_validate(fields)
    except ValidationError as error:
        raise VoxscreenError(invalid(error.errors()).detail) from None


@app.command()
def add(
    email: str,
    role: Annotated[Role, typer.Option()],
    name: Annotated[
        str, typer.Option(help="Patients see a clinician's name. Default: from the address.")
    ] = "",
    password_stdin: PasswordStdin = False,
    data_dir: DataDir = None,
) -> None:
    """Create a user, whether or not the server has ever run. No password is asked if all sign on."""
    from voxscreen.clinic.callers import OPERATOR
    from voxscreen.clinic.migrations import migrate_tables
    from voxscreen.gateway.accounts.queries import create_user
    from voxscreen.gateway.accounts.schemas import NewUser
    from voxscreen.runtime.settings import load_settings
    from voxscreen.runtime.storage.database import Database

    name = name or email.partition("@")[0]
    settings = load_settings(data_dir=data_dir)
    password = _password(password_stdin) if settings.local_login or password_stdin else None
    user = _checked(NewUser, email=email, name=name, role=role, password=password)
    database = Database(settings)
    migrate_tables(database)
    created = create_user(database, OPERATOR, user)
    typer.echo(f"Created the {created.role} {created.email} ({created.id}).")
    if password:
        _warn_if_unusable(settings.local_login)


@app.command()
def change(
    email: str,
    new_email: Annotated[str | None, typer.Option("--email", help="Takes effect at once.")] = None,
    name: Annotated[str | None, typer.Option()] = None,
    role: Annotated[Role | None, typer.Option(help="Not for a deputy or a clinician with patients.")] = None,
    data_dir: DataDir = None,
) -> None:
    """Correct a user's email address, name or role."""
    from voxscreen.clinic.callers import OPERATOR
    from voxscreen.gateway.accounts.queries import correct_user
    from voxscreen.gateway.accounts.recovery import user_at
    from voxscreen.gateway.accounts.schemas import UserCorrection

    if (new_email, name, role) == (None, None, None):
        raise VoxscreenError("Give --email, --name or --role.")
    wanted = _checked(UserCorrection, email=new_email, name=name, role=role)
    with existing_deployment(data_dir).database.write() as connection:
        user = correct_user(connection, OPERATOR, user_at(connection, email), wanted)
    typer.echo(f"The account is now that of the {user.role} {user.name}, {user.email}.")


@app.command()
def deactivate(
    email: str,
    hand_over_to: Annotated[
        str | None, typer.Option(metavar="EMAIL", help="The clinician who takes patients that have no other.")
    ] = None,
    data_dir: DataDir = None,
) -> None:
    """Shut a user out and take them off every care team. For a leaver who named no deputy."""
    from voxscreen.clinic.callers import OPERATOR
    from voxscreen.gateway.accounts import leaving
    from voxscreen.gateway.accounts.recovery import user_at

    context = existing_deployment(data_dir)
    with context.database.write() as connection:
        user = user_at(connection, email)
        successor = user_at(connection, hand_over_to).id if hand_over_to else None
    leaving.deactivate(context, OPERATOR, user.id, successor)
    typer.echo(f"Deactivated {user.email}.")


@app.command()
def set_password(email: str, password_stdin: PasswordStdin = False, data_dir: DataDir = None) -> None:
    """Set a user's password, end their logins and lift the lock on guessing. Their second factor stays."""
    from voxscreen.gateway.accounts import recovery
    from voxscreen.gateway.auth.schemas import NewPassword

    context = existing_deployment(data_dir)
    chosen = _checked(NewPassword, token="", password=_password(password_stdin))
    recovery.set_password(context.database, email, chosen.password)
    typer.echo(f"Set the password of {email}.")
    _warn_if_unusable(context.settings.local_login)


@app.command()
def remove_second_factor(email: str, data_dir: DataDir = None) -> None:
    """For a user who has lost their authenticator and their recovery codes. Ends their logins."""
    from voxscreen.gateway.accounts.recovery import recovering
    from voxscreen.gateway.auth.second_factor import set_authenticator

    with recovering(existing_deployment(data_dir).database, email, "remove_second_factor") as (
        connection,
        user,
    ):
        set_authenticator(connection, user.id, None)
    typer.echo(f"Removed the second factor of {email}.")


@app.command()
def bind(
    email: str,
    subject: Annotated[str, typer.Argument(help="The provider's id for them. A refused sign-on shows it.")],
    data_dir: DataDir = None,
) -> None:
    """Give an account to one identity at the sign-on provider. Ends its password and its logins."""
    from voxscreen.gateway.accounts import credentials
    from voxscreen.gateway.accounts.recovery import recovering

    context = existing_deployment(data_dir)
    if context.settings.oidc_issuer is None:
        raise VoxscreenError("VOXSCREEN_OIDC_ISSUER is not set. Run this with the gateway's settings.")
    if not subject.strip():
        raise VoxscreenError("The subject is empty.")
    with recovering(context.database, email, "bind_sign_on") as (connection, user):
        credentials.bind(connection, context.settings, user.id, subject)
    typer.echo(f"{email} now signs on as {subject} at {context.settings.oidc_issuer}.")


@app.command()
def unbind(email: str, data_dir: DataDir = None) -> None:
    """Free an account from its identity. It then takes a reset link, or the next sign-on with its address."""
    from voxscreen.gateway.accounts.credentials import UNBOUND
    from voxscreen.gateway.accounts.queries import update_user
    from voxscreen.gateway.accounts.recovery import recovering

    with recovering(existing_deployment(data_dir).database, email, "unbind_sign_on") as (connection, user):
        update_user(connection, user.id, **UNBOUND)
    typer.echo(f"{email} is bound to no identity.")
