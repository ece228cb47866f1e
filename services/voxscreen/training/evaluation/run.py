"""Cross-validates the whole of fitting, on all cores."""

import pickle
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import TypeVar

import numpy as np
from joblib import Parallel, delayed
from numpy.typing import NDArray

from voxscreen.errors import ManifestError, ModelError
from voxscreen.results.measures import VOWEL_CHANNELS, Channel
from voxscreen.training.dataset import Example, extract_with_remarks
from voxscreen.training.evaluation import accuracy, cooccurrence_experiments, csd_experiments, groups, speech
from voxscreen.training.evaluation.cases import Case, Cases
from voxscreen.training.evaluation.cooccurrence_experiments import Textures
from voxscreen.training.evaluation.page import Chapter, Evaluation
from voxscreen.training.evaluation.plots import plots_by_table
from voxscreen.training.evaluation.tables import Table
from voxscreen.training.evaluation.validation import hold_out, speaker_folds
from voxscreen.training.manifests.entries import Entry
from voxscreen.training.progress import Advance

Result = TypeVar("Result")

_HEADLINES = ("corpora", "outcomes", "left_out", "baselines", "channels", "cape_v", "robustness")
_SPEECH_HEADLINES = ("speech", "speech_left_out", "speech_robustness", "cape_v_scales")
_CHAPTERS = (
    Chapter("Accuracy", "", ("corpora", "outcomes", "left_out", "baselines", "calibration")),
    Chapter("Read speech", "", ("speech", "speech_left_out", "speech_robustness")),
    Chapter("Other results", "", ("channels", "cape_v", "cape_v_scales", "robustness")),
    Chapter(
        "Groups",
        'Every corpus together, on "ah" at normal pitch. AUC is that of the voice score.',
        ("by_sex", "by_age", "by_signal_type", "by_diagnosis"),
    ),
    Chapter(
        "Co-occurrence paper",
        "Texture of the mel spectrogram, scored by one Gaussian mixture for each class.",
        ("mixture_components", "matrices", "cooccurrence_channels"),
    ),
    Chapter(
        "Correntropy paper",
        "Correntropy spectral density (CSD), scored by the nearest class mean.",
        ("half_splits_screen", "sweep_screen", "half_splits_subtype", "sweep_subtype"),
    ),
)


def cross_validate(entries: Sequence[Entry], *, folds: int, seed: int, advance: Advance) -> Evaluation:
    remarks: list[str] = []
    examples = extract_with_remarks(entries, advance, remarks.append)
    if not examples:
        raise ManifestError(f"No recording can be read. {remarks[-1]}")
    folds = min(folds, len({example.entry.speaker for example in examples}))
    fold_of = speaker_folds(examples, folds, seed) if folds > 1 else np.zeros(len(examples), np.intp)
    cases, left_out = _validate(examples, fold_of, remarks, advance)
    tables = [*_figures(cases, left_out, advance), *_experiments(examples, fold_of, seed, advance)]
    by_key = {table.key: table for table in tables}
    return Evaluation(
        entries=entries,
        method=f"Each is scored by a model that was fitted without its speaker, in {folds}-fold validation "
        f"(seed {seed}). The intervals do not include the variation from fitting it again.",
        about={"scored": len(cases), "folds": folds, "seed": seed},
        tables=by_key,
        chapters=_CHAPTERS,
        headlines=(*_SPEECH_HEADLINES, *_HEADLINES) if any(entry.speech for entry in entries) else _HEADLINES,
        plots=partial(plots_by_table, cases, by_key),
        remarks=remarks,
    )


def _validate(
    examples: Sequence[Example], fold_of: NDArray[np.intp], remarks: list[str], advance: Advance
) -> tuple[Cases, dict[str, Cases]]:
    corpus_of = np.array([example.entry.corpus for example in examples])
    corpora = list(dict.fromkeys(corpus_of.tolist())) if len(set(corpus_of)) > 1 else []
    tests = {f"Fold {fold + 1}": fold_of == fold for fold in np.unique(fold_of)}
    fold_count = len(tests)
    tests |= {f"{corpus}, left out of training,": corpus_of == corpus for corpus in corpora}
    # Once, and not for each job: their many small arrays take half as long to pickle as to fit.
    pickled = pickle.dumps(examples)
    results = _on_all_cores("Fitting models", [partial(_score, pickled, t) for t in tests.values()], advance)
    remarks += [
        f"{name} is not scored: {result}"
        for name, result in zip(tests, results, strict=True)
        if isinstance(result, str)
    ]
    scored = [[] if isinstance(result, str) else result for result in results]
    position = {example.entry: index for index, example in enumerate(examples)}
    out_of_fold = sorted(
        (case for fold in scored[:fold_count] for case in fold), key=lambda c: position[c.entry]
    )
    return Cases(out_of_fold), dict(zip(corpora, map(Cases, scored[fold_count:]), strict=True))


def _score(pickled: bytes, in_test: NDArray[np.bool_]) -> list[Case] | str:
    """Fits on every speaker who is not in the test. Gives the cause if those are too few."""
    examples: Sequence[Example] = pickle.loads(pickled)
    test = [examples[index] for index in np.flatnonzero(in_test).tolist()]
    speakers = {example.entry.speaker for example in test}
    try:
        held = hold_out([example for example in examples if example.entry.speaker not in speakers], test)
    except ModelError as error:
        return str(error)
    return [
        Case(one.example.entry, one.report, one.variant_probabilities, one.sittings, one.sitting_variants)
        for one in held
    ]


def _figures(cases: Cases, left_out: Mapping[str, Cases], advance: Advance) -> list[Table]:
    of_all = (
        *(accuracy.corpora, accuracy.outcomes, accuracy.baselines, accuracy.calibration),
        *(accuracy.channels, accuracy.severity, groups.cooccurrence_channels),
    )
    of_usual = (accuracy.robustness, groups.by_sex, groups.by_age, groups.by_signal_type, groups.by_diagnosis)
    jobs = [
        *(partial(table, _with_vowel(cases)) for table in of_all),
        *(partial(table, cases) for table in (speech.sittings, speech.robustness, speech.ratings)),
        partial(accuracy.left_out, {corpus: _with_vowel(part) for corpus, part in left_out.items()}),
        partial(speech.left_out, left_out),
        *(partial(table, _with_vowel(cases).usual_vowel) for table in of_usual),
    ]
    return _on_all_cores("Bootstrapping intervals", jobs, advance)


def _with_vowel(cases: Cases) -> Cases:
    return cases.where([bool(case.entry.voice or case.entry.egg) for case in cases.cases])


def _experiments(
    examples: Sequence[Example], fold_of: NDArray[np.intp], seed: int, advance: Advance
) -> list[Table]:
    """On the voices of the largest corpus, since each paper used one, and on every EGG."""
    usable = {
        channel: [i for i, example in enumerate(examples) if _is_usable(example, channel)]
        for channel in VOWEL_CHANNELS
    }
    sizes = Counter(examples[index].entry.corpus for index in usable["voice"])
    corpus = max(sizes, key=sizes.__getitem__, default=examples[0].entry.corpus)
    usable["voice"] = [index for index in usable["voice"] if examples[index].entry.corpus == corpus]
    textures = {
        channel: Textures(
            [examples[index].features[channel].arrays["glcm"] for index in members],
            np.array([examples[index].entry.pathological for index in members], dtype=bool),
            fold_of[members],
        )
        for channel, members in usable.items()
    }
    voices = [examples[index].entry for index in usable["voice"]]
    swept = _on_all_cores("Sweeping σ and N", [partial(csd_experiments.describe, v) for v in voices], advance)
    jobs: list[Callable[[], list[Table]]] = [
        lambda: [cooccurrence_experiments.components(textures, corpus)],
        lambda: [cooccurrence_experiments.matrices(textures, corpus)],
        lambda: list(csd_experiments.tables(voices, swept, corpus, seed)),
    ]
    return [table for tables in _on_all_cores("Repeating the papers", jobs, advance) for table in tables]


def _is_usable(example: Example, channel: Channel) -> bool:
    # The sweep reads the voice again from its own file, so a side of a stereo EGG file does not count.
    has_file = channel == "egg" or example.entry.voice is not None
    return has_file and example.has(channel)


def _on_all_cores(stage: str, jobs: Sequence[Callable[[], Result]], advance: Advance) -> list[Result]:
    results: list[Result] = []
    advance(stage, 0, len(jobs))
    for result in Parallel(n_jobs=-1, return_as="generator")(delayed(job)() for job in jobs):
        results.append(result)
        advance(stage, len(results), len(jobs))
    return results
