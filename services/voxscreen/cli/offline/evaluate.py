"""`voxscreen evaluate`: measures fixed models, or cross-validates the fitting of one."""

import json
from pathlib import Path
from typing import Annotated

import typer

from voxscreen.cli.offline import options
from voxscreen.cli.offline.encoder import fetch_if_missing
from voxscreen.cli.terminal import progress_bars, remark
from voxscreen.errors import VoxscreenError
from voxscreen.training.manifests.dialect import PLAIN, Dialect

_FIXED, _FITTED = "With --model", "Without --model"


@options.with_dialect()
def evaluate(
    manifests: options.Manifests,
    model: Annotated[
        list[str] | None,
        typer.Option(metavar="bundled|FILE", help="Measure this model, and fit none. Repeat it to compare."),
    ] = None,
    out: Annotated[Path, typer.Option(help="Where to write the HTML report.")] = Path("evaluation.html"),
    as_json: Annotated[bool, typer.Option("--json", help="Print every figure as JSON.")] = False,
    predictions: Annotated[
        Path | None,
        typer.Option(metavar="CSV", help="Write each recording's result.", rich_help_panel=_FIXED),
    ] = None,
    prevalence: Annotated[
        list[float] | None,
        typer.Option(
            parser=options.share,
            metavar="SHARE",
            help="For predictive values, as in 5%.",
            rich_help_panel=_FIXED,
        ),
    ] = None,
    by: Annotated[
        list[str] | None,
        typer.Option(metavar="COLUMN", help="Give results for each of its values.", rich_help_panel=_FIXED),
    ] = None,
    folds: Annotated[
        int | None,
        typer.Option(min=2, show_default="5", help="Folds, grouped by speaker.", rich_help_panel=_FITTED),
    ] = None,
    seed: Annotated[
        int | None,
        typer.Option(
            min=0, show_default="0", help="Chooses the folds and half splits.", rich_help_panel=_FITTED
        ),
    ] = None,
    dialect: Dialect = PLAIN,
) -> None:
    """Measure accuracy on labelled recordings, and write a report with plots."""
    from voxscreen.cli.offline.report_text import figures, paragraph
    from voxscreen.training.library import evaluate_entries
    from voxscreen.training.manifests.reading import read_manifests
    from voxscreen.training.saving import check_writable, write_whole

    if predictions and not model:
        raise VoxscreenError("--predictions goes with --model, such as --model bundled.")
    entries = read_manifests(manifests, dialect)
    inputs = [*manifests, *(entry.manifest for entry in entries), *(model or ())]
    check_writable(out, ".html", ".htm", inputs=inputs)
    if predictions:
        check_writable(predictions, ".csv", inputs=inputs)
    if any(entry.speech for entry in entries):
        fetch_if_missing()

    with progress_bars() as advance:
        evaluation = evaluate_entries(entries, model or (), prevalence or (), by or (), folds, seed, advance)
    for text in (*evaluation.remarks, *(evaluation.cautions if as_json else ())):
        remark(text)
    if as_json:
        typer.echo(json.dumps(evaluation.as_json(), allow_nan=False))
    else:
        tables = [figures(evaluation.tables[key], intervals=bool(model)) for key in evaluation.headlines]
        # With the figures, so that it stays with them in a file, and last, so that it stays on the screen.
        cautions = [typer.style(paragraph(caution), fg="red", bold=True) for caution in evaluation.cautions]
        typer.echo("\n\n".join([*tables, *cautions]))
    if predictions:
        evaluation.write_predictions(predictions, remark)
        remark(f"Each recording's result is in {predictions}")
    write_whole(out, evaluation.as_html().encode(errors="replace"))
    remark(f"The full report, with intervals and plots, is in {out}")
