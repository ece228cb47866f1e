"""The accuracy of read speech, alone and with the vowel, as tables of out-of-fold results."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from voxscreen.screening.cape_v import SCALES
from voxscreen.training import metrics
from voxscreen.training.evaluation import accuracy
from voxscreen.training.evaluation.accuracy import AGE_MATCHED, AUC, COUNTS, FALSE_ALARMS, MISSED, OLDER_YEARS
from voxscreen.training.evaluation.cases import Case, Cases
from voxscreen.training.evaluation.tables import Cell, Column, Table
from voxscreen.training.evaluation.validation import SITTINGS

_WITH_SPEECH = [name for name, channels in SITTINGS.items() if "speech" in channels]
_NEEDS = "read speech of healthy and of pathological speakers, and the speech encoder"
_RATES = (
    MISSED,
    FALSE_ALARMS,
    Column("older_false_alarms", f"False alarms, {OLDER_YEARS}+", "share"),
    Column("undecided", "Borderline or retake", "share"),
)


def as_sitting(cases: Cases, sitting: str) -> Cases:
    """Those that have read speech, each with the report that just these recordings got."""
    return Cases([replace(c, report=c.sittings[sitting]) for c in cases.cases if sitting in c.sittings])


def _row(cases: Cases) -> dict[str, Cell]:
    scores = cases.probability
    return {
        **cases.counts(),
        **accuracy.error_rates(cases),
        "auc": cases.auc(scores),
        "age_matched_auc": cases.age_matched_auc(scores),
        "older_false_alarms": cases.rate("pathological", ~cases.pathological & (cases.age >= OLDER_YEARS)),
        "undecided": metrics.share(np.isin(cases.outcome, ("borderline", "retake"))),
    }


def _rows(corpora: Mapping[str, Cases]) -> dict[str, dict[str, Cell]]:
    parts = {f"{name}: {s}": as_sitting(cases, s) for name, cases in corpora.items() for s in SITTINGS}
    return {name: _row(part) for name, part in parts.items() if len(part)}


def sittings(cases: Cases) -> Table:
    read = cases.where([bool(case.sittings) for case in cases.cases])
    corpora = read.by_corpus()
    return Table(
        "speech",
        "Vowel, speech and both",
        "On the recordings that have read speech. Each combination has its own calibration and thresholds.",
        _NEEDS,
        "Corpus and recordings",
        (*COUNTS, AUC, AGE_MATCHED, *_RATES),
        _rows(corpora | {"all": read} if len(corpora) > 1 else corpora),
    )


def left_out(by_corpus: Mapping[str, Cases]) -> Table:
    return Table(
        "speech_left_out",
        "Speech, with each corpus left out of training",
        "The speech part is fitted on other clinics, and so on other words or another language.",
        "read speech in two or more corpora",
        "Corpus and recordings",
        (AUC, AGE_MATCHED, *_RATES),
        _rows(by_corpus),
    )


def robustness(cases: Cases) -> Table:
    rows: dict[str, dict[str, Cell]] = {}
    for sitting in _WITH_SPEECH:
        degraded = [
            replace(c, variant_probabilities=c.sitting_variants.get(sitting, {})) for c in cases.cases
        ]
        part = as_sitting(Cases(degraded), sitting)
        found = accuracy.shifts(part, part.probability)
        rows |= {f"{sitting}: {name}": row for name, row in found.items()}
    return Table(
        "speech_robustness",
        "Speech through codecs and rooms",
        "How far the probability moves when all of a held-out sitting suffers one kind of change.",
        _NEEDS,
        "Recordings and change",
        accuracy.SHIFT_COLUMNS,
        rows,
    )


def ratings(cases: Cases) -> Table:
    parts = {"vowel": cases, **{sitting: as_sitting(cases, sitting) for sitting in _WITH_SPEECH}}
    rows = {f"{name}: {scale}": _rating_row(part, scale) for name, part in parts.items() for scale in SCALES}
    return Table(
        "cape_v_scales",
        "The CAPE-V scales and their intervals",
        "Against the manifest's ratings, from 0 to 100. An interval claims to hold 90% of them.",
        "enough rated recordings to fit the estimates",
        "Recordings and scale",
        (
            Column("recordings", "Recordings", "count"),
            Column("rank_correlation", "Rank correlation"),
            Column("mean_error", "Mean error", "count"),
            Column("covered", "Within the interval", "share"),
            Column("width", "Its mean width", "count"),
            Column("worst_rated", "Worst fifth, rated", "count"),
            Column("worst_estimated", "and estimated", "count"),
        ),
        {name: row for name, row in rows.items() if row},
    )


def _rating_row(cases: Cases, scale: str) -> dict[str, Cell]:
    def part(case: Case, name: str) -> float | None:
        return getattr(getattr(case.report.cape_v, scale, None), name, None)

    cases = cases.where([None not in (part(c, "low"), getattr(c.entry, scale)) for c in cases.cases])
    if not len(cases):
        return {}
    rated = cases.numbers(lambda case: getattr(case.entry, scale))
    estimate, low, high = (
        np.array([part(c, name) for c in cases.cases]) for name in ("estimate", "low", "high")
    )
    worst = rated >= np.quantile(rated, 0.8)
    return {
        "recordings": len(cases),
        "rank_correlation": cases.estimate(metrics.rank_correlation, rated, estimate, known=rated),
        "mean_error": np.abs(rated - estimate).mean(),
        "covered": metrics.share((low <= rated) & (rated <= high)),
        "width": (high - low).mean(),
        "worst_rated": rated[worst].mean(),
        "worst_estimated": estimate[worst].mean(),
    }
