"""`voxscreen analyze`: screens files with no server."""

import json
import os
import sys
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from voxscreen.cli.terminal import printable, progress_bars
from voxscreen.errors import VoxscreenError

if TYPE_CHECKING:
    from voxscreen.results.report import Report
    from voxscreen.training.manifests.entries import Recording

_FEWEST_FOR_A_BAR = 10


def analyze(
    files: Annotated[
        list[str] | None,
        typer.Argument(metavar="FILE", help='Recordings of a sustained "ah", in any usual format.'),
    ] = None,
    egg: Annotated[
        str | None, typer.Option(metavar="FILE", help="The EGG that goes with one FILE, or an EGG alone.")
    ] = None,
    manifest: Annotated[
        Path | None, typer.Option(metavar="CSV", help="A list of recordings, with a voice or egg column.")
    ] = None,
    model: Annotated[
        Path | None, typer.Option(help="A model from `voxscreen train`, in place of the bundled one.")
    ] = None,
    sex: Annotated[
        Literal["female", "male", "any"],
        typer.Option(
            case_sensitive=False, help="Whose healthy ranges to show. It never affects the outcome."
        ),
    ] = "any",
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON report a line.")] = False,
) -> None:
    """Screen recordings, with no server."""
    # The matrices are too small to share out, and starting the threads takes longer than screening does.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    recordings = _recordings(files or [], egg, manifest)

    from voxscreen.cli import report_text
    from voxscreen.cli.batch import analyze_each
    from voxscreen.screening.model import load_model

    facts = load_model(model).facts
    listing = report_text.Listing([item.recording for item in recordings]) if len(recordings) > 1 else None
    if listing and not as_json:
        typer.echo(listing.header())
    any_failed = False
    with progress_bars() if len(recordings) >= _FEWEST_FOR_A_BAR else nullcontext() as advance:
        results = zip(recordings, analyze_each(recordings, model), strict=True)
        for done, (item, result) in enumerate(results, start=1):
            any_failed |= isinstance(result, str)
            if as_json:
                text = _json_line(item.recording, result)
            elif listing:
                text = listing.line(item.recording, result)
            elif isinstance(result, str):
                text = printable(f"{item.recording}: error: {result}")
            else:
                text = report_text.in_full(item.recording, result, facts, sex)
            # Naming the stream lets the progress bar, which stands in for it, keep the line above itself.
            typer.echo(text, file=sys.stdout)
            if advance:
                advance("Screening", done, len(recordings))
    if listing and not as_json:
        typer.echo(f"\n{report_text.caveat(facts)}")
    if any_failed:
        raise typer.Exit(1)


def _recordings(files: list[str], egg: str | None, manifest: Path | None) -> list["Recording"]:
    from voxscreen.training.manifests.entries import Recording

    if egg is not None and (len(files) > 1 or manifest):
        raise VoxscreenError("--egg goes with one voice file. For several, use a manifest's egg column.")
    egg_path = None if egg is None else Path(egg)
    recordings = [Recording(name, Path(name), egg_path) for name in files]
    if egg is not None and not files:
        recordings.append(Recording(egg, None, egg_path))
    if manifest:
        from voxscreen.training.manifests.reading import read_recordings

        recordings += read_recordings(manifest)
    if not recordings:
        raise VoxscreenError("Name a recording to screen, or give --egg or --manifest.")
    return recordings


def _json_line(recording: str, result: "Report | str") -> str:
    fields = {"error": result} if isinstance(result, str) else result.model_dump(mode="json")
    return json.dumps({"recording": recording} | fields)
