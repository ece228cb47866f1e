"""`voxscreen clients`: the programs, such as a health record, that may call the API."""

import json
from typing import TYPE_CHECKING, Annotated

import typer

from voxscreen.cli.options import DataDir, existing_deployment
from voxscreen.clinic.callers import SCOPES
from voxscreen.errors import VoxscreenError

if TYPE_CHECKING:
    from voxscreen.runtime.storage.database import Row

app = typer.Typer(no_args_is_help=True, help="Let another system, such as a health record, call the API.")
ClientName = Annotated[str, typer.Argument(help="The audit trail shows its reads under this name.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON, one client a line.")]
_SCOPES_HELP = "Repeat it for each one. " + " ".join(f"{name}: {text}." for name, text in SCOPES.items())


def _checked(name: str) -> str:
    from pydantic import TypeAdapter, ValidationError

    from voxscreen.runtime.fields import Name

    try:
        return TypeAdapter[str](Name).validate_python(name)
    except ValidationError:
        raise VoxscreenError("A client's name is one line of up to 200 characters.") from None


def _hand_over(client: "Row", secret: str, as_json: bool) -> None:
    fields = {"client_id": client.id, "client_secret": secret, "scope": " ".join(client.scopes)}
    typer.echo(json.dumps(fields) if as_json else "\n".join(f"{k}: {v}" for k, v in fields.items()))
    typer.echo("The secret is shown only now.", err=True)


@app.command()
def add(
    name: ClientName,
    scope: Annotated[list[str], typer.Option(help=_SCOPES_HELP)],
    as_json: AsJson = False,
    data_dir: DataDir = None,
) -> None:
    """Create a client, and print its id and secret. Its scopes hold for every patient of the clinic."""
    from voxscreen.clinic.integration import clients

    with existing_deployment(data_dir).database.write() as connection:
        client, secret = clients.add(connection, _checked(name), scope)
    _hand_over(client, secret, as_json)


@app.command("list")
def list_clients(as_json: AsJson = False, data_dir: DataDir = None) -> None:
    """Show each client's id, state, name and scopes."""
    from pydantic_core import to_json

    from voxscreen.clinic.integration.clients import all_clients

    with existing_deployment(data_dir).database.read() as connection:
        listed = all_clients(connection)
    for client in listed:
        state = "revoked" if client.revoked_at else "secret of"
        day = (client.revoked_at or client.rotated_at or client.created_at).date()
        line = f"{client.id}  {state} {day}  {client.name}: {' '.join(client.scopes)}"
        typer.echo(to_json(client._asdict()) if as_json else line)
    if not listed:
        typer.echo("There is no client.", err=True)


@app.command()
def rotate(name: ClientName, as_json: AsJson = False, data_dir: DataDir = None) -> None:
    """Print a new secret. The old one and its tokens stop working at once."""
    from voxscreen.clinic.integration import clients

    with existing_deployment(data_dir).database.write() as connection:
        client, secret = clients.rotate(connection, _checked(name))
    _hand_over(client, secret, as_json)


@app.command()
def revoke(name: ClientName, data_dir: DataDir = None) -> None:
    """End a client's access at once, and for good."""
    from voxscreen.clinic.integration import clients

    with existing_deployment(data_dir).database.write() as connection:
        client = clients.revoke(connection, _checked(name))
    typer.echo(f"Revoked {client.name} ({client.id}).")
