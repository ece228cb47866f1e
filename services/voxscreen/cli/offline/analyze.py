"""`voxscreen analyze`: screens files with no server."""

import json
import os
import sys
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from voxscreen.cli.offline import options
from voxscreen.cli.offline.encoder import fetch_if_missing
from voxscreen.cli.terminal import printable, progress_bars, remark
from voxscreen.errors import VoxscreenError
from voxscreen.training.manifests.dialect import PLAIN, Dialect

if TYPE_CHECKING:
    from voxscreen.training.batch.running import Screened
    from voxscreen.training.manifests.entries import Recording

_FEWEST_FOR_A_BAR = 10


@options.with_dialect(labelled=False)
def analyze(
    files: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="FILE", help='Recordings of a sustained "ah" in any usual format, or folders of them.'
        ),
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
        typer.Option(metavar="FILE", help="A CSV file or workbook with a voice, speech or egg column."),
    ] = None,
    model: Annotated[
        str, typer.Option(metavar="bundled|FILE", help="A model from `voxscreen train` or `recalibrate`.")
    ] = "bundled",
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
    csv: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Write one row a recording, with a manifest's own columns."),
    ] = None,
    descriptors: Annotated[
        bool, typer.Option("--descriptors", help="Add all that a model reads to --csv or --json.")
    ] = False,
    dialect: Dialect = PLAIN,
) -> None:
    """Screen recordings, with no server."""
    if descriptors and not (csv or as_json):
        raise VoxscreenError("--descriptors goes with --csv or --json.")
    others = {"egg": egg, "speech": speech, "phonation": phonation}
    listed = _recordings(files or [], others, manifest, dialect)
    given_sex = None if sex == "any" else sex
    recordings = [replace(e, age=age if e.age is None else e.age, sex=e.sex or given_sex) for e in listed]

    from voxscreen.cli.offline import report_text
    from voxscreen.screening.model import load_model
    from voxscreen.training.batch.running import screen_each

    if csv:
        from voxscreen.training.saving import check_writable

        check_writable(csv, ".csv", inputs=[path for e in recordings for path in (e.manifest, *e.paths)])
    loaded = load_model(model)
    if any(item.speech for item in recordings):
        fetch_if_missing()
    names = [item.recording for item in recordings]
    listing = report_text.Listing(names) if len(names) > 1 and not as_json else None
    if listing:
        typer.echo(listing.header())
    results: list[Screened] = []
    with progress_bars() if len(recordings) >= _FEWEST_FOR_A_BAR else nullcontext() as advance:
        for each in screen_each(recordings, loaded, descriptors=descriptors):
            results.append(each)
            text = _json_line(each) if as_json else listing.line(each) if listing else _in_full(each)
            # Naming the stream lets the progress bar, which stands in for it, keep the line above itself.
            typer.echo(text, file=sys.stdout)
            if advance:
                advance("Screening", len(results), len(recordings))
    if listing:
        scored = (each.report for each in results if each.report and each.report.scores.channels)
        error_rates = dict.fromkeys(loaded.facts.for_report(report).error_rates for report in scored)
        typer.echo(f"\n{report_text.MARKS}\n{report_text.caveat(loaded.facts, ' '.join(error_rates))}")
    if csv:
        from voxscreen.training.batch.table import write_csv

        write_csv(results, csv, remark=remark)
        remark(f"The table is in {csv}")
    if any(each.error for each in results):
        raise typer.Exit(1)


def _recordings(
    files: list[str], others: dict[str, str | None], manifest: Path | None, dialect: Dialect
) -> list["Recording"]:
    from voxscreen.training.batch.listing import recordings_at
    from voxscreen.training.manifests.entries import Recording

    if given := {option: name for option, name in others.items() if name is not None}:
        if len(files) > 1 or manifest or any(map(os.path.isdir, files)):
            option = next(iter(given))
            raise VoxscreenError(
                f"--{option} goes with one voice file. For several, use a manifest's {option} column."
            )
        egg, speech, phonation = (None if name is None else Path(name) for name in others.values())
        voice = Path(files[0]) if files else None
        return [Recording([*files, *given.values()][0], voice, egg, speech, phonation)]
    recordings = [each for name in files for each in recordings_at(name, dialect, remark)]
    if manifest:
        from voxscreen.training.manifests.reading import read_recordings

        recordings += read_recordings(manifest, dialect, remark)
    if not recordings:
        raise VoxscreenError("Name a recording or a folder to screen, or give --speech, --egg or --manifest.")
    return recordings


def _in_full(screened: "Screened") -> str:
    from voxscreen.cli.offline.report_text import in_full

    if screened.report is None:
        return printable(f"{screened.recording}: error: {screened.error}")
    source = screened.source
    return in_full(screened.recording, screened.report, screened.facts, source.sex or "any", source.age)


def _json_line(screened: "Screened") -> str:
    fields: dict[str, object] = (
        screened.report.model_dump(mode="json") if screened.report else {"error": screened.error}
    )
    if screened.descriptors:
        fields["descriptors"] = {name: block.tolist() for name, block in screened.descriptors.items()}
    return json.dumps({"recording": screened.recording} | fields)
