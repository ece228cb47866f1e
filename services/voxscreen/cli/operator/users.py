"""`voxscreen users`: the first admin, and the way back in for a user who is locked out."""

import sys
from enum import StrEnum
from typing import Annotated, Any

import typer

from voxscreen.cli.options import DataDir, existing_deployment
from voxscreen.errors import VoxscreenError

app = typer.Typer(no_args_is_help=True, help="Create users, and recover accounts.")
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


def _new_user(**fields: str) -> Any:
    from pydantic import ValidationError

    from voxscreen.gateway.accounts.schemas import NewUser
    from voxscreen.runtime.http.problems import invalid

    try:
        return NewUser.model_validate(fields)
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
    """Create a user, whether or not the server has ever run."""
    from voxscreen.clinic.callers import OPERATOR
    from voxscreen.clinic.migrations import migrate_tables
    from voxscreen.gateway.accounts.queries import create_user
    from voxscreen.runtime.settings import load_settings
    from voxscreen.runtime.storage.database import Database

    user = _new_user(
        email=email, name=name or email.partition("@")[0], role=role, password=_password(password_stdin)
    )
    database = Database(load_settings(data_dir=data_dir))
    migrate_tables(database)
    created = create_user(database, OPERATOR, user)
    typer.echo(f"Created the {created.role} {created.email} ({created.id}).")


@app.command()
def set_password(email: str, password_stdin: PasswordStdin = False, data_dir: DataDir = None) -> None:
    """Set a user's password and end their logins. Their second factor stays."""
    from voxscreen.gateway.accounts.queries import recover_account
    from voxscreen.gateway.auth.passwords import hash_password

    database = existing_deployment(data_dir).database
    user = _new_user(email=email, name=email, role=Role.ADMIN, password=_password(password_stdin))
    recover_account(database, email, "set_password", password_hash=hash_password(user.password))
    typer.echo(f"Set the password of {user.email}.")


@app.command()
def remove_second_factor(email: str, data_dir: DataDir = None) -> None:
    """For a user who has lost their authenticator. Ends their logins."""
    from voxscreen.gateway.accounts.queries import recover_account

    recover_account(existing_deployment(data_dir).database, email, "remove_second_factor", totp_secret=None)
    typer.echo(f"Removed the second factor of {email}.")
