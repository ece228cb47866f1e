"""`voxscreen analyze`: screens files with no server."""

import json
import os
import sys
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from voxscreen.cli.offline.encoder import fetch_if_missing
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
    speech: Annotated[
        str | None, typer.Option(metavar="FILE", help="The read speech that goes with one FILE, or alone.")
    ] = None,
    phonation: Annotated[
        str | None, typer.Option(metavar="FILE", help='Tries at holding "ah" for as long as possible.')
    ] = None,
    manifest: Annotated[
        Path | None,
        typer.Option(metavar="CSV", help="A list of recordings, with a voice, speech or egg column."),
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
    age: Annotated[
        float | None, typer.Option(min=0, help="In years. A minor gets no definite outcome and no ranges.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON report a line.")] = False,
) -> None:
    """Screen recordings, with no server."""
    # The matrices are too small to share out, and starting the threads takes longer than screening does.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    recordings = _recordings(files or [], {"egg": egg, "speech": speech, "phonation": phonation}, manifest)
    recordings = [item if item.age is not None else replace(item, age=age) for item in recordings]

    from voxscreen.cli.offline import report_text
    from voxscreen.cli.offline.batch import analyze_each
    from voxscreen.screening.model import load_model

    facts = load_model(model).facts
    if any(item.speech for item in recordings):
        fetch_if_missing()
    listing = report_text.Listing([item.recording for item in recordings]) if len(recordings) > 1 else None
    if listing and not as_json:
        typer.echo(listing.header())
    any_failed = False
    error_rates: dict[str, None] = {}
    with progress_bars() if len(recordings) >= _FEWEST_FOR_A_BAR else nullcontext() as advance:
        results = zip(recordings, analyze_each(recordings, model), strict=True)
        for done, (item, result) in enumerate(results, start=1):
            any_failed |= isinstance(result, str)
            if not isinstance(result, str) and result.scores.channels:
                error_rates[facts.for_report(result).error_rates] = None
            if as_json:
                text = _json_line(item.recording, result)
            elif listing:
                text = listing.line(item.recording, result)
            elif isinstance(result, str):
                text = printable(f"{item.recording}: error: {result}")
            else:
                text = report_text.in_full(item.recording, result, facts, sex, item.age)
            # Naming the stream lets the progress bar, which stands in for it, keep the line above itself.
            typer.echo(text, file=sys.stdout)
            if advance:
                advance("Screening", done, len(recordings))
    if listing and not as_json:
        typer.echo(f"\n{report_text.caveat(facts, ' '.join(error_rates))}")
    if any_failed:
        raise typer.Exit(1)


def _recordings(files: list[str], others: dict[str, str | None], manifest: Path | None) -> list["Recording"]:
    from voxscreen.training.manifests.entries import Recording

    given = {option: name for option, name in others.items() if name is not None}
    if given and (len(files) > 1 or manifest):
        option = next(iter(given))
        raise VoxscreenError(
            f"--{option} goes with one voice file. For several, use a manifest's {option} column."
        )
    egg, speech, phonation = (None if name is None else Path(name) for name in others.values())
    recordings = [Recording(name, Path(name), egg, speech, phonation) for name in files]
    if given and not files:
        recordings.append(Recording(next(iter(given.values())), None, egg, speech, phonation))
    if manifest:
        from voxscreen.training.manifests.reading import read_recordings

        recordings += read_recordings(manifest)
    if not recordings:
        raise VoxscreenError("Name a recording to screen, or give --speech, --egg or --manifest.")
    return recordings


def _json_line(recording: str, result: "Report | str") -> str:
    fields = {"error": result} if isinstance(result, str) else result.model_dump(mode="json")
    return json.dumps({"recording": recording} | fields)
