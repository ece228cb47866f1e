"""`voxscreen recalibrate`: gives a model a clinic's own calibration and error rates."""

from pathlib import Path
from typing import Annotated

import typer

from voxscreen.cli.offline import options
from voxscreen.cli.offline.encoder import fetch_if_missing
from voxscreen.cli.terminal import printable, progress_bars, remark
from voxscreen.training.manifests.dialect import PLAIN, Dialect


@options.with_dialect()
def recalibrate(
    manifests: options.Manifests,
    out: Annotated[Path, typer.Option(metavar="MODEL", help="Where to write the new model.")],
    model: Annotated[str, typer.Option(metavar="bundled|FILE", help="The model to start from.")] = "bundled",
    missed: Annotated[
        float | None,
        typer.Option(
            parser=options.share, metavar="SHARE", help="The most patients to call healthy, as in 5%."
        ),
    ] = None,
    false_alarms: Annotated[
        float | None,
        typer.Option(
            parser=options.share, metavar="SHARE", help="The most healthy speakers to flag, as in 10%."
        ),
    ] = None,
    dialect: Dialect = PLAIN,
) -> None:
    """Set a model's probabilities and thresholds by your own patients, with no refitting."""
    from voxscreen.cli.offline.report_text import figures, paragraph
    from voxscreen.screening.model import BUNDLED, load_model
    from voxscreen.training.manifests.reading import read_manifests
    from voxscreen.training.saving import check_model_path, save_model

    entries = read_manifests(manifests, dialect)
    fitted = load_model(model)
    check_model_path(out, inputs=[BUNDLED if model == "bundled" else model])
    if any(entry.speech for entry in entries):
        fetch_if_missing()

    from voxscreen.training.trial import recalibration

    with progress_bars() as advance:
        found = recalibration.recalibrate(
            entries, fitted, missed=missed, false_alarms=false_alarms, advance=advance, remark=remark
        )
    save_model(found.model, out)
    typer.echo(figures(found.table, intervals=True))
    for combination in found.model.facts.combinations:
        if found.model.curve(combination.channels):
            limits = combination.thresholds
            thresholds = (
                f"Healthy below {limits.healthy_below:.2f}, pathological from {limits.pathological_from:.2f}."
            )
            typer.echo(f"\n{paragraph(f'{combination.error_rates} {thresholds}')}")
    typer.echo("\n" + printable(f"Model {found.model.version} is in {out}."))
