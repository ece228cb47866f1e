"""Measures fixed models on labelled recordings. Nothing is fitted."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from itertools import product
from typing import Any

import numpy as np

from voxscreen.errors import ManifestError
from voxscreen.results.minors import is_minor
from voxscreen.screening.model import Model
from voxscreen.training.batch.running import Screened
from voxscreen.training.evaluation.cases import Cases
from voxscreen.training.evaluation.page import Chapter, Evaluation
from voxscreen.training.evaluation.plots import plots_of_models
from voxscreen.training.evaluation.tables import Table
from voxscreen.training.manifests.entries import Entry
from voxscreen.training.manifests.spreadsheet import apart
from voxscreen.training.progress import Advance
from voxscreen.training.trial import tables
from voxscreen.training.trial.grouping import Groups, groups_by
from voxscreen.training.trial.hearing import COMBINATIONS, Heard, as_cases, hear, named, unscored

_USUAL_GROUPS = ("corpus", "sex", "age")


def measure(
    entries: Sequence[Entry],
    models: Mapping[str, Model],
    *,
    prevalences: Sequence[float],
    by: Sequence[str],
    advance: Advance,
) -> Evaluation:
    """`models` are by name. The first is the one that the others are set against."""
    groups = {column: groups_by(entries, column) for column in (*by, *_USUAL_GROUPS)}
    groups = {column: found for column, found in groups.items() if column in by or len(found) > 1}
    heard = dict(zip(models, hear(entries, list(models.values()), advance), strict=True))
    unread = [each for each in next(iter(heard.values())) if each.error]
    if len(unread) == len(entries):
        raise ManifestError(f"No recording can be read. {unread[0].entry.recording}: {unread[0].error}")
    cases = {name: as_cases(heard[name], model) for name, model in models.items()}
    own_share = float(np.mean([entry.pathological for entry in entries]))
    main = [
        tables.ranking(cases),
        tables.counts(cases),
        tables.outcomes(cases),
        tables.predictive_values(cases, prevalences or [own_share]),
        *([tables.differences(cases)] if len(models) > 1 else []),
        *_unseen(heard, cases),
        *_by_channels(heard, models),
    ]
    keys = apart("by_" + re.sub(r"\W+", "_", column.casefold()).strip("_") for column in groups)
    grouped = [_by_column(key, *each, cases) for key, each in zip(keys, groups.items(), strict=True)]
    versions = ", ".join(f"{name} ({model.version})" for name, model in models.items())
    return Evaluation(
        entries=entries,
        method=f"Each has the report that voxscreen analyze gives it, with nothing fitted, under {versions}.",
        about={
            "unreadable": len(unread),
            "models": {name: _about(model, heard[name]) for name, model in models.items()},
        },
        tables={table.key: table for table in (*main, *grouped)},
        chapters=(
            Chapter("Accuracy", "", [table.key for table in main]),
            *[Chapter("Groups", "", keys)][: len(keys)],
        ),
        headlines=[table.key for table in (*main, *grouped[: len(set(by))])],
        cautions=[caution for name in models for caution in _cautions(name, heard[name])],
        remarks=[
            *(f"{each.entry.recording} counts as a retake: {each.error}" for each in unread),
            *(f"{name}: {remark}" for name in models for remark in unscored(heard[name])),
            *_remarks(entries, models),
        ],
        plots=partial(plots_of_models, cases),
        predictions=[
            _prediction(name, model, heard[name][index], cases[name], index)
            for index in range(len(entries))
            for name, model in models.items()
        ],
    )


def _about(model: Model, heard: Sequence[Heard]) -> dict[str, Any]:
    return {
        "version": model.version,
        "fitted_on": sum(each.fitted_on for each in heard),
        "recalibrated_on": sum(each.recalibrated_on for each in heard),
    }


def _cautions(name: str, heard: Sequence[Heard]) -> Iterator[str]:
    of_all = f"of these {len(heard):,} recordings"
    if count := sum(each.fitted_on for each in heard):
        yield (
            f"The model {name} was fitted on {count:,} {of_all}, so these figures flatter it. "
            "Only speakers that it has not heard can show how good it is."
        )
    if count := sum(each.recalibrated_on for each in heard):
        yield (
            f"The model {name} was recalibrated on {count:,} {of_all}, so its rates here flatter it. "
            "Go by those that it states."
        )


def _remarks(entries: Sequence[Entry], models: Mapping[str, Model]) -> Iterator[str]:
    if count := sum(is_minor(entry.age) for entry in entries):
        yield f"{count} recordings are of minors, who get no definite outcome."
    count = sum(not (entry.voice or entry.egg) for entry in entries)
    for name, model in models.items():
        if count and model.speech and model.speech_fitted_on is None:
            yield f"{count} recordings have no vowel, so {name} cannot tell whether it was fitted on them."


def _unseen(heard: Mapping[str, Sequence[Heard]], cases: Mapping[str, Cases]) -> Iterator[Table]:
    known = {h.entry.speaker for own in heard.values() for h in own if h.fitted_on or h.recalibrated_on}
    rows = {name: own.where(~np.isin(own.speaker, list(known))) for name, own in cases.items()}
    if known and any(map(len, rows.values())):
        note = "Without each speaker who has a recording that a model was fitted or recalibrated on."
        yield tables.parts("unseen", "On the speakers that no model has heard", note, "Model", rows)


def _by_channels(heard: Mapping[str, Sequence[Heard]], models: Mapping[str, Model]) -> Iterator[Table]:
    rows = {}
    for channels, (name, model) in product(COMBINATIONS, models.items()):
        cases = as_cases(heard[name], model, channels)
        if any(case.report.scores.channels == channels for case in cases.cases):
            rows[f"{name}: {named(channels)}"] = cases
    if len(rows) > len(models):
        note = "Every sitting that has these recordings, screened on them alone."
        yield tables.parts("channels", "Each combination of recordings", note, "Model and recordings", rows)


def _by_column(key: str, column: str, groups: Groups, cases: Mapping[str, Cases]) -> Table:
    rows = {
        f"{name}: {group}": own.where(members)
        for group, members in groups.items()
        for name, own in cases.items()
    }
    return tables.parts(key, f"By {column}", "", f"Model and {column}", rows)


def _prediction(
    name: str, model: Model, heard: Heard, cases: Cases, index: int
) -> tuple[Screened, dict[str, Any]]:
    report = None if heard.error else cases.cases[index].report
    seen = heard.fitted_on or heard.recalibrated_on
    more = {"model": name, "true_label": heard.entry.label, "heard_before": seen}
    return Screened(heard.entry, report, heard.error, model.facts), more
