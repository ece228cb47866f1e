"""`voxscreen device`: the EGG machine's uploader."""

import sys
from datetime import datetime
from pathlib import Path
from typing import Annotated

import typer

from voxscreen.cli.terminal import printable
from voxscreen.errors import VoxscreenError

app = typer.Typer(no_args_is_help=True, help="Send an EGG machine's recordings to the clinic.")

_CONSENT = (
    "Recordings made on this machine will be sent to {server}, stored there, and seen by the patient's "
    "care team. Does the patient consent?"
)
_WHEN = "When was it recorded (YYYY-MM-DD HH:MM)? If you are not sure, just press Enter"

StateDir = Annotated[
    Path,
    typer.Option(
        envvar="VOXSCREEN_DEVICE_DIR",
        default_factory=lambda: Path(typer.get_app_dir("voxscreen")) / "device",
        show_default="voxscreen/device in your settings folder",
        help="Where the credentials and unsent recordings are kept.",
    ),
]


@app.command()
def pair(
    url_or_code: Annotated[str, typer.Argument(help="The pairing address from the clinic, or its code.")],
    state_dir: StateDir,
    server: Annotated[str | None, typer.Option(help="The clinic's address, if you give only a code.")] = None,
    consent: Annotated[bool, typer.Option("--consent", help="The patient consents; do not ask.")] = False,
    allow_http: Annotated[
        bool, typer.Option("--allow-http", help="Accept an unencrypted address on another machine.")
    ] = False,
) -> None:
    """Tie this machine to one patient, in place of any earlier one."""
    from voxscreen.uploader import commands
    from voxscreen.uploader.pairing import parse_invitation

    server, code = parse_invitation(url_or_code, server, allow_http=allow_http)
    if not (consent or typer.confirm(printable(_CONSENT.format(server=server)))):
        raise VoxscreenError("Not paired: the patient's consent is needed. The code is still unused.")
    commands.pair(state_dir, server, code, _say)


@app.command()
def upload(
    state_dir: StateDir,
    files: Annotated[
        list[Path] | None,
        typer.Argument(help="EGG files, stereo voice and EGG files, or KayPENTAX pairs.", readable=False),
    ] = None,
    voice: Annotated[Path | None, typer.Option(help="The voice recorded with one EGG file.")] = None,
    watch: Annotated[
        Path | None,
        typer.Option(exists=True, file_okay=False, help="Keep sending each new recording in this folder."),
    ] = None,
    settle_s: Annotated[
        float,
        typer.Option("--settle", metavar="SECONDS", min=0.05, help="How long a file must stay unchanged."),
    ] = 3,
    wait_s: Annotated[
        float,
        typer.Option(
            "--wait", metavar="SECONDS", min=0, help="How long to keep retrying, and then to wait for advice."
        ),
    ] = 15,
) -> None:
    """Send recordings, and whatever could not be sent before."""
    from voxscreen.uploader import commands

    files = files or []
    if watch and (files or voice):
        raise VoxscreenError("Give either files or --watch, not both.")
    if voice and len(files) > 1:
        raise VoxscreenError("--voice goes with one EGG file.")
    if folder := next(filter(Path.is_dir, files), None):
        raise VoxscreenError(f"{folder} is a folder. Name the files in it, or use --watch.")
    if watch:
        commands.watch(state_dir, watch, settle_s=settle_s, say=_say)
        return
    ask = _ask_when if _is_attended() else None
    if not commands.upload(
        state_dir, files, voice=voice, settle_s=settle_s, wait_s=wait_s, say=_say, ask=ask
    ):
        raise typer.Exit(1)


def _is_attended() -> bool:
    return all(stream and stream.isatty() for stream in (sys.stdin, sys.stdout))


def _ask_when(name: str) -> float | None:
    _say(f"The date on {name} cannot be trusted.")
    while answer := typer.prompt(_WHEN, default="", show_default=False).strip():
        try:
            return datetime.strptime(answer, "%Y-%m-%d %H:%M").astimezone().timestamp()
        except (ValueError, OSError):
            _say("Write the day and the local time, such as 2027-03-01 14:30.")
    return None


def _say(message: str) -> None:
    typer.echo(printable(message))
