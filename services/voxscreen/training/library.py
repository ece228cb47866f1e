"""`voxscreen train`, `evaluate` and `recalibrate` as functions. A command's remark is a warning here."""

import os
from collections.abc import Iterable, Sequence

from voxscreen.errors import VoxscreenError
from voxscreen.screening.model import Model, ModelSource, as_model
from voxscreen.training.evaluation.page import Evaluation
from voxscreen.training.manifests.dialect import PLAIN, Dialect
from voxscreen.training.manifests.entries import Entry
from voxscreen.training.manifests.reading import read_manifests
from voxscreen.training.manifests.spreadsheet import apart
from voxscreen.training.progress import Advance, silently, warn
from voxscreen.training.saving import Paths, as_paths


def train(manifests: Paths, *, force: bool = False, dialect: Dialect = PLAIN) -> Model:
    """Fits a model. One that is worse than the bundled model on these speakers is refused without `force`."""
    from voxscreen.training.comparison import train_and_compare

    return train_and_compare(read_manifests(as_paths(manifests), dialect), silently, warn).accepted(
        force, warn
    )


def evaluate(
    manifests: Paths,
    *,
    model: ModelSource | Iterable[ModelSource] = None,
    prevalence: float | Iterable[float] = (),
    by: str | Iterable[str] = (),
    folds: int | None = None,
    seed: int | None = None,
    dialect: Dialect = PLAIN,
) -> Evaluation:
    """Measures fixed models, each a path, a Model or "bundled". With none it cross-validates."""
    models = [model] if isinstance(model, str | os.PathLike | Model) else list(model or ())
    prevalences = list(prevalence) if isinstance(prevalence, Iterable) else [prevalence]
    entries = read_manifests(as_paths(manifests), dialect)
    columns = [by] if isinstance(by, str) else list(by)
    evaluation = evaluate_entries(entries, models, prevalences, columns, folds, seed, silently)
    for caution in evaluation.cautions:
        warn(caution)
    return evaluation


def evaluate_entries(
    entries: Sequence[Entry],
    models: Sequence[ModelSource],
    prevalences: Sequence[float],
    by: Sequence[str],
    folds: int | None,
    seed: int | None,
    advance: Advance,
) -> Evaluation:
    if not models:
        if prevalences or by:
            raise VoxscreenError("--prevalence and --by go with --model, such as --model bundled.")
        if folds is not None and folds < 2:
            raise VoxscreenError("Cross-validation needs at least 2 folds.")
        from voxscreen.training.evaluation.run import cross_validate

        return cross_validate(entries, folds=folds or 5, seed=seed or 0, advance=advance)
    if folds is not None or seed is not None:
        raise VoxscreenError("With --model nothing is fitted, so --folds and --seed do not apply.")
    if wrong := [prevalence for prevalence in prevalences if not 0 < prevalence < 1]:
        raise VoxscreenError(
            f"A prevalence is a share above 0 and below 1, such as 0.05, and not {wrong[0]:g}."
        )
    from voxscreen.training.trial.run import measure

    names = apart(
        each.version if isinstance(each, Model) else os.fspath(each or "bundled") for each in models
    )
    loaded = dict(zip(names, map(as_model, models), strict=True))
    return measure(entries, loaded, prevalences=prevalences, by=by, advance=advance)


def recalibrate(
    manifests: Paths,
    *,
    model: ModelSource = None,
    missed: float | None = None,
    false_alarms: float | None = None,
    dialect: Dialect = PLAIN,
) -> Model:
    """The model with these speakers' calibration, and thresholds that keep its errors within the rates."""
    from voxscreen.training.trial import recalibration

    entries = read_manifests(as_paths(manifests), dialect)
    return recalibration.recalibrate(
        entries, as_model(model), missed=missed, false_alarms=false_alarms, advance=silently, remark=warn
    ).model
