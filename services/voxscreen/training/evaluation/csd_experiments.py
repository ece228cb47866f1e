"""The correntropy paper's experiments: the sweep of σ and N, plain correlation, and 100 half splits."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from voxscreen.acoustics.audio.framing import RATE_HZ
from voxscreen.acoustics.descriptors import correntropy
from voxscreen.acoustics.descriptors.correntropy import (
    SCREEN_LENGTH,
    SCREEN_SIGMA,
    SUBTYPE_LENGTH,
    SUBTYPE_SIGMA,
)
from voxscreen.acoustics.extraction import steady_vowel
from voxscreen.screening.published import subtype_of
from voxscreen.training import metrics
from voxscreen.training.evaluation.tables import Cell, Column, Table
from voxscreen.training.fitting.published import fit_nearest_mean
from voxscreen.training.manifests.entries import Entry
from voxscreen.training.metrics import Array

SIGMAS = (0.27, 0.52, SCREEN_SIGMA, 1.27, SUBTYPE_SIGMA, 2.77)
LENGTHS = (400, 700, SCREEN_LENGTH, SUBTYPE_LENGTH, 2000)
HALF_SPLITS = 100


@dataclass(frozen=True)
class Stage:
    key: str
    question: str
    sigma: float
    length: int
    claim: str


SCREEN = Stage("screen", "healthy or pathological", SCREEN_SIGMA, SCREEN_LENGTH, "a mean accuracy of 93.8%")
SUBTYPE = Stage("subtype", "edema or nodules", SUBTYPE_SIGMA, SUBTYPE_LENGTH, "an accuracy of up to 98%")


def describe(entry: Entry) -> Array:
    """One usable voice's descriptors as (sigmas + 1, lengths, 50). The last row is plain correlation."""
    assert entry.voice is not None
    vowel = steady_vowel(entry.voice.read_bytes(), "voice")
    assert vowel is not None
    stretch = correntropy.middle_stretch(vowel.samples, RATE_HZ, max(LENGTHS))
    swept = [[correntropy.csd(stretch, sigma=sigma, length=length) for length in LENGTHS] for sigma in SIGMAS]
    return np.array([*swept, [correntropy.correlation_density(stretch, length=length) for length in LENGTHS]])


def tables(entries: Sequence[Entry], descriptors: Sequence[Array], corpus: str, seed: int) -> Iterator[Table]:
    """`descriptors` are those that `describe` gives for each entry."""
    swept = np.reshape(descriptors, (len(entries), len(SIGMAS) + 1, len(LENGTHS), correntropy.BINS))
    speakers = np.array([entry.speaker for entry in entries], dtype=str)
    subtypes = np.array(
        [(entry.pathological and subtype_of(entry.diagnoses)) or "" for entry in entries], dtype=str
    )
    stages = (
        (SCREEN, np.ones(len(entries), bool), np.array([entry.pathological for entry in entries], bool)),
        (SUBTYPE, subtypes != "", subtypes == "nodules"),
    )
    for stage, members, second in stages:
        halves = _halves(speakers[members], second[members], seed)
        results = np.array(
            [
                [
                    _half_splits(swept[members, row, column], second[members], halves)
                    for column in range(len(LENGTHS))
                ]
                for row in range(len(SIGMAS) + 1)
            ]
        )
        source = f"{np.count_nonzero(members):,} voices of {corpus}"
        yield _comparison(stage, results[:, LENGTHS.index(stage.length)], source)
        yield _sweep(stage, results[:-1])


def _halves(speakers: NDArray[np.str_], second: NDArray[np.bool_], seed: int) -> list[NDArray[np.bool_]]:
    """Each marks the recordings of a random half of each class's speakers."""
    random = np.random.default_rng(seed)
    of_second = np.unique(speakers[second])
    classes = (np.setdiff1d(speakers, of_second), of_second)
    if min(map(len, classes)) < 2:
        return []
    return [
        np.isin(speakers, np.concatenate([random.permutation(names)[::2] for names in classes]))
        for _ in range(HALF_SPLITS)
    ]


def _half_splits(descriptors: Array, second: NDArray[np.bool_], halves: Sequence[NDArray[np.bool_]]) -> Array:
    """The accuracy, UAR and AUC of each split, as (3, splits). NaN where there is no split."""
    results = np.full((3, HALF_SPLITS), np.nan)
    for index, train in enumerate(halves):
        margins = fit_nearest_mean(descriptors[train], second[train]).margin(descriptors[~train])
        truth, called = second[~train], margins > 0
        results[:, index] = (
            metrics.share(called == truth),
            metrics.uar(truth, called),
            metrics.auc(truth, margins),
        )
    return results


def _comparison(stage: Stage, results: Array, source: str) -> Table:
    rows: dict[str, dict[str, Cell]] = {}
    for name, row in (("correntropy", SIGMAS.index(stage.sigma)), ("correlation", -1)):
        accuracies, uars, aucs = results[row]
        rows[name] = {
            "accuracy": float(accuracies.mean()),
            "accuracy_sd": float(accuracies.std()),
            "best_accuracy": float(accuracies.max()),
            "uar": float(uars.mean()),
            "auc": float(aucs.mean()),
        }
    return Table(
        f"half_splits_{stage.key}",
        f"Correntropy against correlation: {stage.question}",
        f"{HALF_SPLITS} random half splits, by speaker, of {source}, at σ = {stage.sigma} and "
        f"N = {stage.length}. The paper reports {stage.claim} on another corpus, and that correlation does "
        "much worse.",
        f"two or more speakers of each class ({stage.question})",
        "Descriptor",
        (
            Column("accuracy", "Mean accuracy", "share"),
            Column("accuracy_sd", "SD", "share"),
            Column("best_accuracy", "Best split", "share"),
            Column("uar", "Mean UAR"),
            Column("auc", "Mean AUC"),
        ),
        rows,
    )


def _sweep(stage: Stage, results: Array) -> Table:
    uars = results[:, :, 1].mean(axis=-1)
    return Table(
        f"sweep_{stage.key}",
        f"Sweep of σ and N: {stage.question}",
        "The mean UAR over the same half splits. The best cell flatters, being chosen after the fact; "
        "the model keeps the paper's setting. Fifty bins reach a lower frequency as N grows.",
        f"two or more speakers of each class ({stage.question})",
        "σ",
        [Column(str(length), f"N = {length}") for length in LENGTHS],
        {
            str(sigma): {str(length): float(uar) for length, uar in zip(LENGTHS, row, strict=True)}
            for sigma, row in zip(SIGMAS, uars, strict=True)
        },
    )
