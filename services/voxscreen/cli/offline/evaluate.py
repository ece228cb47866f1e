"""`voxscreen evaluate`: cross-validates the model, and repeats the papers' experiments."""

import json
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from voxscreen.cli.offline.encoder import fetch_if_missing
from voxscreen.cli.terminal import printable, progress_bars
from voxscreen.errors import VoxscreenError

if TYPE_CHECKING:
    from voxscreen.training.evaluation.tables import Table

_HEADLINES = ("corpora", "outcomes", "left_out", "baselines", "channels", "cape_v", "robustness")
_SPEECH_HEADLINES = ("speech", "speech_left_out", "speech_robustness", "cape_v_scales")


def evaluate(
    manifests: Annotated[
        list[Path], typer.Argument(metavar="MANIFEST", help="Manifests, or the unzipped SVD download.")
    ],
    out: Annotated[Path, typer.Option(dir_okay=False, help="Where to write the HTML report.")] = Path(
        "evaluation.html"
    ),
    folds: Annotated[int, typer.Option(min=2, help="Folds of the validation, grouped by speaker.")] = 5,
    seed: Annotated[int, typer.Option(min=0, help="Chooses the folds and the half splits.")] = 0,
    as_json: Annotated[bool, typer.Option("--json", help="Print every figure as JSON.")] = False,
) -> None:
    """Measure accuracy on unseen speakers, and write a report with plots."""
    from voxscreen.training.manifests.reading import read_manifests

    entries = read_manifests(manifests)
    _check_writable(out)
    headlines: tuple[str, ...] = _HEADLINES
    if any(entry.speech for entry in entries):
        fetch_if_missing()
        headlines = (*_SPEECH_HEADLINES, *headlines)

    from voxscreen.training.evaluation import page, run

    with progress_bars() as advance:
        evaluation = run.evaluate(entries, folds=folds, seed=seed, advance=advance)
    for remark in evaluation.remarks:
        typer.echo(printable(remark), err=True)
    if as_json:
        typer.echo(json.dumps(evaluation.as_json(), allow_nan=False))
    else:
        typer.echo("\n\n".join(_as_text(evaluation.tables[key]) for key in headlines))
    out.write_text(page.render(evaluation), encoding="utf-8", errors="replace")
    typer.echo(printable(f"The full report, with intervals and plots, is in {out}"), err=True)


def _check_writable(out: Path) -> None:
    """Before minutes of work, not after."""
    if out.suffix.casefold() not in (".html", ".htm"):
        raise VoxscreenError(f"--out names the HTML report, so it must end in .html, and {out} does not.")
    try:
        out.parent.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=out.parent).close()
    except OSError as error:
        raise VoxscreenError(f"Cannot write {out}: {error.strerror}.") from error


def _as_text(table: "Table") -> str:
    from voxscreen.cli.offline import report_text

    if not table.has_results:
        return f"{table.title}\nNot measured: this needs {table.needs}."
    header = [table.row_title, *(column.title for column in table.columns)]
    rows = [
        [name, *(column.show(row[column.key])[0] for column in table.columns)]
        for name, row in table.rows.items()
    ]
    return f"{table.title}\n{report_text.table([header, *rows], '<' + '>' * len(table.columns))}"
