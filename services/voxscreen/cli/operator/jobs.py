"""`voxscreen jobs`: work that was given up."""

import json
from typing import TYPE_CHECKING, Annotated

import typer

from voxscreen.cli.options import DataDir, existing_deployment
from voxscreen.errors import VoxscreenError

if TYPE_CHECKING:
    from voxscreen.runtime.context import Context
    from voxscreen.runtime.storage.database import Row

app = typer.Typer(no_args_is_help=True, help="List and retry work that failed.")
Ids = Annotated[list[str] | None, typer.Argument(help="From `voxscreen jobs list`.")]
Every = Annotated[bool, typer.Option("--all", help="Every failed job.")]


def _chosen(context: "Context", ids: list[str] | None, every: bool) -> list["Row"]:
    from voxscreen.clinic.failed_jobs import list_failed
    from voxscreen.runtime.logs import new_request_id, request_id

    request_id.set(new_request_id())
    if bool(ids) == every:
        raise VoxscreenError("Give the jobs' ids, or --all.")
    failures = {failure.id: failure for failure in list_failed(context)}
    if unknown := set(ids or ()) - set(failures):
        raise VoxscreenError(f"There is no failed job {', '.join(sorted(unknown))}.")
    return [failures[key] for key in ids or failures]


@app.command("list")
def list_jobs(data_dir: DataDir = None, as_json: Annotated[bool, typer.Option("--json")] = False) -> None:
    """Show each failed job with its cause."""
    from voxscreen.clinic.failed_jobs import list_failed

    failures = list_failed(existing_deployment(data_dir))
    for failure in failures:
        line = "{id}  {created_at:%Y-%m-%d %H:%M}Z  {job} {key}: {cause}".format_map(failure._asdict())
        typer.echo(json.dumps(failure._asdict(), default=str) if as_json else line)
    if not failures:
        typer.echo("No job has failed.", err=True)


@app.command()
def retry(ids: Ids = None, every: Every = False, data_dir: DataDir = None) -> None:
    """Queue failed jobs again."""
    from voxscreen.clinic import failed_jobs
    from voxscreen.clinic.callers import OPERATOR

    context = existing_deployment(data_dir)
    for failure in _chosen(context, ids, every):
        queued = failed_jobs.retry(context, OPERATOR, failure.id)
        typer.echo(
            f"{failure.id}: {'queued' if queued else 'dropped; it was recorded again or its audio is gone'}"
        )


@app.command()
def dismiss(ids: Ids = None, every: Every = False, data_dir: DataDir = None) -> None:
    """Take jobs off the list. A failed assessment stays on its care team's worklist."""
    from voxscreen.clinic import failed_jobs
    from voxscreen.clinic.callers import OPERATOR

    context = existing_deployment(data_dir)
    for failure in _chosen(context, ids, every):
        failed_jobs.dismiss(context, OPERATOR, failure.id)
        typer.echo(f"{failure.id}: dismissed")
