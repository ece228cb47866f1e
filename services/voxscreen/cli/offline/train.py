"""`voxscreen train`: fits a model on labelled recordings."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from voxscreen.cli.offline import options
from voxscreen.cli.offline.encoder import fetch_if_missing
from voxscreen.cli.terminal import printable, progress_bars, remark
from voxscreen.training.manifests.dialect import PLAIN, Dialect

if TYPE_CHECKING:
    from voxscreen.screening.model import Model


@options.with_dialect()
def train(
    manifests: options.Manifests,
    out: Annotated[Path, typer.Option(metavar="MODEL", help="Where to write the model.")],
    force: Annotated[
        bool, typer.Option("--force", help="Write it even if the bundled model is better.")
    ] = False,
    dialect: Dialect = PLAIN,
) -> None:
    """Fit a model on labelled recordings."""
    from voxscreen.cli.offline.report_text import figures
    from voxscreen.training.manifests.reading import read_manifests
    from voxscreen.training.saving import check_model_path, save_model

    entries = read_manifests(manifests, dialect)
    check_model_path(out)
    if any(entry.speech for entry in entries):
        fetch_if_missing()

    from voxscreen.training.comparison import train_and_compare

    with progress_bars() as advance:
        compared = train_and_compare(entries, advance, remark)
    typer.echo(figures(compared.table, intervals=True))
    model = compared.accepted(force, typer.echo)
    save_model(model, out)
    typer.echo(printable(f"Model {model.version} is in {out}."))
    typer.echo("\n".join(_summary(model)))


def _summary(model: "Model") -> list[str]:
    low, high = model.facts.healthy_below, model.facts.pathological_from
    lines = [model.facts.error_rates]
    if low > 0 and high <= 1:
        lines.append(f"A voice is healthy below {low:.2f}, and pathological from {high:.2f}.")
    if low <= 0:
        lines.append("No voice will be called healthy: there are too few patients to show that it is safe.")
    if high > 1:
        lines.append(
            "No voice will be called pathological: there are too few healthy speakers to compare with."
        )
    lines.append(
        f"EGG has a weight of {model.egg_weight:.2f} beside the voice."
        if model.egg
        else "EGG will be measured but not scored: too few speakers have one."
    )
    if model.speech:
        lines += [c.error_rates for c in model.facts.combinations if c.channels[-1] == "speech"]
    else:
        lines.append(
            "Speech will be measured but not scored: too few speakers have it, or there is no encoder."
        )
    if not model.cape_v:
        lines.append(
            "Severity will not be estimated: too few speakers are rated, or it is no better than a guess."
        )
    if not model.subtype:
        lines.append("No subtype will be suggested: too few speakers have edema or nodules.")
    return lines
