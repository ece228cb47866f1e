"""How fixed models did, as tables. Each takes the same recordings under every model, by the model's name."""

import math
from collections.abc import Mapping, Sequence
from typing import get_args

import numpy as np
from numpy.typing import NDArray

from voxscreen.results.report import Outcome
from voxscreen.training import metrics
from voxscreen.training.evaluation import accuracy
from voxscreen.training.evaluation.accuracy import AGE_MATCHED, AUC, BORDERLINE, COUNTS, FALSE_ALARMS, MISSED
from voxscreen.training.evaluation.cases import Cases, auc_gain
from voxscreen.training.evaluation.tables import Cell, Column, Estimate, Table

ByName = Mapping[str, Cases]

RATES = (MISSED, FALSE_ALARMS, BORDERLINE, Column("retakes", "Retakes", "share"))
_UNDECIDED = ("borderline", "retake")


def ranking(models: ByName) -> Table:
    return Table(
        "accuracy",
        "Accuracy of the probability",
        "Of each report's probability, from all that its sitting holds. A retake has none. "
        f"{accuracy.AGE_MATCHING} {accuracy.CALIBRATION}",
        accuracy.BOTH_CLASSES,
        "Model",
        (*COUNTS, AUC, AGE_MATCHED, *accuracy.CALIBRATION_COLUMNS),
        {
            name: {
                **cases.counts(),
                "auc": cases.auc(cases.probability),
                "age_matched_auc": cases.age_matched_auc(cases.probability),
                **accuracy.calibration_row(cases, cases.probability),
            }
            for name, cases in models.items()
        },
    )


def counts(models: ByName) -> Table:
    return Table(
        "counts",
        "What each recording was called",
        "A file that cannot be read counts as a retake.",
        "recordings",
        "Model and label",
        [Column(outcome, outcome.capitalize(), "count") for outcome in get_args(Outcome)],
        {
            f"{name}: truly {label}": {
                outcome: int(np.sum(cases.outcome[cases.pathological == sick] == outcome))
                for outcome in get_args(Outcome)
            }
            for name, cases in models.items()
            for label, sick in (("healthy", False), ("pathological", True))
        },
    )


def outcomes(models: ByName) -> Table:
    return Table(
        "outcomes",
        "Outcomes",
        "Sensitivity and specificity are shares of all recordings, so a borderline outcome or a retake "
        f"counts against them. {accuracy.RATES}",
        "recordings",
        "Model",
        (
            Column("sensitivity", "Sensitivity", "share"),
            Column("specificity", "Specificity", "share"),
            *RATES,
        ),
        {
            name: {
                "sensitivity": cases.share(cases.outcome == "pathological", cases.pathological),
                "specificity": cases.share(cases.outcome == "healthy", ~cases.pathological),
                **rates(cases),
            }
            for name, cases in models.items()
        },
    )


def rates(cases: Cases) -> dict[str, Cell]:
    return accuracy.error_rates(cases) | {"retakes": cases.rate("retake")}


def predictive_values(models: ByName, prevalences: Sequence[float]) -> Table:
    rows: dict[str, dict[str, Cell]] = {}
    for name, cases in models.items():
        positive, negative, undecided = (
            [
                cases.share(np.isin(cases.outcome, called), among)
                for among in (cases.pathological, ~cases.pathological)
            ]
            for called in (("pathological",), ("healthy",), _UNDECIDED)
        )
        for prevalence in prevalences:
            rows[f"{name}: {100 * prevalence:.3g}%"] = {
                "ppv": _bayes(prevalence, *positive),
                "npv": _bayes(1 - prevalence, *negative[::-1]),
                "pathological_if_undecided": _bayes(prevalence, *undecided),
                "flagged": prevalence * positive[0].value + (1 - prevalence) * positive[1].value,
                "undecided": prevalence * undecided[0].value + (1 - prevalence) * undecided[1].value,
            }
    return Table(
        "predictive_values",
        "Predictive values",
        "Where this share of those screened has a disorder, and they sound as these speakers do. PPV: of "
        "those called pathological, the share who are. NPV: likewise for healthy. Undecided is borderline or "
        "retake.",
        accuracy.BOTH_CLASSES,
        "Model and prevalence",
        (
            Column("ppv", "PPV", "share"),
            Column("npv", "NPV", "share"),
            Column("pathological_if_undecided", "Pathological if undecided", "share"),
            Column("flagged", "Called pathological", "share"),
            Column("undecided", "Undecided", "share"),
        ),
        rows,
    )


def _bayes(prior: float, if_so: Estimate, if_not: Estimate) -> Estimate:
    """The chance of a class, given an outcome that has these rates in it and outside it."""

    def posterior(inside: float, outside: float) -> float:
        total = prior * inside + (1 - prior) * outside
        return prior * inside / total if total else math.nan

    if math.isnan(value := posterior(if_so.value, if_not.value)):
        return Estimate(math.nan, math.nan, math.nan)
    return Estimate(
        value, posterior(_least_ratio(if_so, if_not), 1), posterior(1, _least_ratio(if_not, if_so))
    )


def _least_ratio(top: Estimate, bottom: Estimate) -> float:
    """The lower end of the interval of a ratio, from those of its parts."""
    # It is the r at which top - r * bottom is as far from zero as the two margins together.
    near, far = top.low * (2 * top.value - top.low), bottom.high * (2 * bottom.value - bottom.high)
    product = top.value * bottom.value
    return near / (product + math.sqrt(max(product**2 - near * far, 0))) if near else 0.0


def differences(models: ByName) -> Table:
    (baseline, first), *others = models.items()
    return Table(
        "differences",
        f"Each model less {baseline}",
        "Each draw of speakers serves both models, so these intervals are narrower than the models' own. "
        "One that spans zero shows no difference. Only recordings that both gave a verdict count.",
        "two or more models",
        "Model",
        (
            Column("auc", "AUC", "score_change"),
            *(Column(column.key, column.title, "share_change") for column in RATES[:3]),
            Column("changed", "Outcomes that differ", "count"),
        ),
        {name: _difference(first, cases) for name, cases in others},
    )


def _difference(first: Cases, second: Cases) -> dict[str, Cell]:
    sick, judged = first.pathological, (first.outcome != "retake") & (second.outcome != "retake")

    def change(outcome: str, among: NDArray[np.bool_]) -> Estimate:
        gained = (second.outcome == outcome).astype(float) - (first.outcome == outcome)
        return first.estimate(metrics.share, gained, known=np.where(among, 0.0, np.nan))

    return {
        "auc": auc_gain(sick, first.probability, second.probability, first.speaker),
        "missed": change("healthy", judged & sick),
        "false_alarms": change("pathological", judged & ~sick),
        "borderline": change("borderline", judged),
        "changed": int(np.sum(first.outcome != second.outcome)),
    }


def parts(key: str, title: str, note: str, subject: str, rows: ByName) -> Table:
    """For any subsets of the recordings."""
    return Table(
        key,
        title,
        note,
        "recordings that differ in this",
        subject,
        (*COUNTS, AUC, *RATES),
        {
            name: {**cases.counts(), "auc": cases.auc(cases.probability), **rates(cases)}
            for name, cases in rows.items()
            if len(cases)
        },
    )
