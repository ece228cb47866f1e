"""`voxscreen train`: fits a model on labelled recordings."""

import tempfile
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from voxscreen.cli.terminal import printable, progress_bars
from voxscreen.errors import VoxscreenError

if TYPE_CHECKING:
    from voxscreen.screening.model import Model


def train(
    manifests: Annotated[
        list[Path], typer.Argument(metavar="MANIFEST...", help="Manifests, or the unzipped SVD download.")
    ],
    out: Annotated[Path, typer.Option(metavar="MODEL", dir_okay=False, help="Where to write the model.")],
) -> None:
    """Fit a model on labelled recordings."""
    import zipfile

    from voxscreen.training.manifests.reading import read_manifests

    entries = read_manifests(manifests)
    # A forgotten name after --out would make the first manifest the output.
    if out.is_file() and out.stat().st_size and not zipfile.is_zipfile(out):
        raise VoxscreenError(f"{out} exists and is not a model. Choose another name for --out.")
    try:
        out.parent.mkdir(parents=True, exist_ok=True)
        staging = tempfile.TemporaryDirectory(dir=out.parent, prefix=".training-")
    except OSError as error:
        raise VoxscreenError(f"Cannot write {out}: {error.strerror}.") from error

    from voxscreen.training.dataset import extract_dataset
    from voxscreen.training.fitting import model as fitting

    with staging as folder:
        remarks: list[str] = []
        done = count(1)
        try:
            with progress_bars() as advance:
                examples = extract_dataset(
                    entries,
                    progress=lambda: advance("Extracting features", next(done), len(entries)),
                    skipped=lambda entry, error: remarks.append(f"{entry.recording} is left out: {error}"),
                )
                remarks += [
                    f"{example.entry.recording}: the {channel} is left out ({features.problems[0].code})."
                    for example in examples
                    for channel, features in example.features.items()
                    if not features.usable
                ]
                advance("Fitting", 0, 1)
                model = fitting.train(examples)
                advance("Fitting", 1, 1)
        finally:
            for remark in remarks:
                typer.echo(printable(remark), err=True)
        # A running service that reads this file never sees half of it.
        staged = Path(folder, out.name)
        staged.write_bytes(model.to_bytes())
        staged.replace(out)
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
    if not model.severity:
        lines.append("Severity will not be estimated: too few speakers have a severity rating.")
    if not model.subtype:
        lines.append("No subtype will be suggested: too few speakers have edema or nodules.")
    return lines
