"""`voxscreen train`: fits a model on labelled recordings."""

import tempfile
from collections.abc import Sequence
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from voxscreen.cli.offline.encoder import fetch_if_missing
from voxscreen.cli.terminal import printable, progress_bars
from voxscreen.errors import VoxscreenError

if TYPE_CHECKING:
    from voxscreen.screening.model import Model
    from voxscreen.training.dataset import Example

_MANY_MORE_UNDECIDED = 0.15


def train(
    manifests: Annotated[
        list[Path], typer.Argument(metavar="MANIFEST...", help="Manifests, or the unzipped SVD download.")
    ],
    out: Annotated[Path, typer.Option(metavar="MODEL", dir_okay=False, help="Where to write the model.")],
    force: Annotated[
        bool, typer.Option("--force", help="Write it even if the bundled model is better.")
    ] = False,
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

    if any(entry.speech for entry in entries):
        fetch_if_missing()

    from voxscreen.training import suppression
    from voxscreen.training.dataset import extract_dataset
    from voxscreen.training.fitting import model as fitting

    with staging as folder:
        remarks = suppression.remarks()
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
                    # Another vowel is there for its EGG, and no model is fitted on its voice.
                    if not features.usable and (channel != "voice" or example.entry.is_usual_vowel)
                ]
                advance("Fitting", 0, 1)
                model = fitting.train(examples)
                advance("Fitting", 1, 1)
        finally:
            for remark in remarks:
                typer.echo(printable(remark), err=True)
        model = _beside_the_bundled(model, examples, force=force)
        # A running service that reads this file never sees half of it.
        staged = Path(folder, out.name)
        staged.write_bytes(model.to_bytes())
        staged.replace(out)
    typer.echo(printable(f"Model {model.version} is in {out}."))
    typer.echo("\n".join(_summary(model)))


def _beside_the_bundled(model: "Model", examples: Sequence["Example"], *, force: bool) -> "Model":
    from voxscreen.cli.offline.report_text import table
    from voxscreen.screening.model import load_model
    from voxscreen.training.comparison import performance, with_better_norms

    bundled = load_model()
    own, theirs = performance(model, examples), performance(bundled, examples)
    rows = [
        [name, f"{each.auc:.2f}", f"{each.borderline:.0%}"]
        for name, each in (("This model", own), ("The bundled model", theirs))
    ]
    typer.echo(table([["On these speakers' vowels, held out", "AUC", "Borderline"], *rows], "<>>"))
    if round(own.auc, 2) < round(theirs.auc, 2) and not force:
        raise VoxscreenError(
            "This model is worse than the bundled one on your own speakers, so it was not written. "
            "Add speakers or a public corpus's manifest, or give --force."
        )
    if own.borderline > theirs.borderline + _MANY_MORE_UNDECIDED:
        typer.echo("It would leave many more patients undecided than the bundled model does.")
    model, kept = with_better_norms(model, bundled)
    if kept:
        typer.echo(
            f"{kept} healthy ranges stay the bundled model's: too few healthy speakers to improve them."
        )
    return model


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
