"""The accuracy of the model, as tables of out-of-fold results."""

import math
from collections.abc import Mapping

import numpy as np

from voxscreen.training import metrics
from voxscreen.training.evaluation.cases import Cases
from voxscreen.training.evaluation.tables import Cell, Column, Table
from voxscreen.training.metrics import Array

POOLED = 'all, "ah" at normal pitch'
OLDER_YEARS = 45
CALIBRATION_BINS = 10

BOTH_CLASSES = "scored recordings of healthy and of pathological speakers"
AGE_MATCHING = (
    "Age-matched AUC ranks each patient against healthy speakers of the same sex within five years."
)
RATES = (
    "Missed: pathological voices called healthy. False alarms: healthy voices called pathological. "
    "These and borderline are shares of the recordings that got a verdict; retakes are a share of all."
)
CALIBRATION = (
    "Both classes are given equal weight, as the probability assumes. The calibration error is the mean "
    "gap between stated and observed probability in ten bins, which chance alone widens in a small "
    "corpus. Always answering one half has a Brier score of 0.25."
)
CALIBRATION_COLUMNS = (Column("calibration_error", "Calibration error"), Column("brier", "Brier score"))
COUNTS = (
    Column("healthy", "Healthy", "count"),
    Column("pathological", "Pathological", "count"),
    Column("speakers", "Speakers", "count"),
)
AUC, AGE_MATCHED, UAR = (
    Column("auc", "AUC"),
    Column("age_matched_auc", "Age-matched AUC"),
    Column("uar", "UAR"),
)
MISSED = Column("missed", "Missed", "share")
FALSE_ALARMS = Column("false_alarms", "False alarms", "share")
BORDERLINE = Column("borderline", "Borderline", "share")
SHIFT_COLUMNS = (
    Column("recordings", "Recordings", "count"),
    Column("mean_shift", "Mean shift"),
    Column("large_shift", "95th percentile"),
    Column("auc_before", "AUC before"),
    Column("auc_after", "AUC after"),
    Column("retakes", "New retakes", "share"),
)


def with_pooled(cases: Cases) -> dict[str, Cases]:
    corpora = cases.by_corpus()
    return corpora | {POOLED: cases.usual_vowel} if len(corpora) > 1 else corpora


def error_rates(cases: Cases) -> dict[str, Cell]:
    return {
        "missed": cases.rate("healthy", cases.pathological),
        "false_alarms": cases.rate("pathological", ~cases.pathological),
        "borderline": cases.rate("borderline"),
    }


def _ranking(cases: Cases) -> dict[str, Cell]:
    scores = cases.score()
    figures = {"auc": cases.auc(scores), "age_matched_auc": cases.age_matched_auc(scores)}
    return {**cases.counts(), **figures, "uar": cases.uar(scores)}


def corpora(cases: Cases) -> Table:
    return Table(
        "corpora",
        "Accuracy of the voice score",
        f"{AGE_MATCHING} UAR is the mean of sensitivity and specificity at a probability of one half.",
        BOTH_CLASSES,
        "Corpus",
        (*COUNTS, AUC, AGE_MATCHED, UAR),
        {name: _ranking(part) for name, part in with_pooled(cases).items()},
    )


def outcomes(cases: Cases) -> Table:
    return Table(
        "outcomes",
        "Outcomes",
        RATES,
        "scored recordings",
        "Corpus",
        (
            MISSED,
            FALSE_ALARMS,
            Column("older_false_alarms", f"False alarms, {OLDER_YEARS}+", "share"),
            Column("older_healthy", f"Healthy, {OLDER_YEARS}+", "count"),
            BORDERLINE,
            Column("retakes", "Retakes", "share"),
        ),
        {name: _outcome_row(part) for name, part in with_pooled(cases).items()},
    )


def _outcome_row(cases: Cases) -> dict[str, Cell]:
    older = ~cases.pathological & (cases.age >= OLDER_YEARS)
    return error_rates(cases) | {
        "older_false_alarms": cases.rate("pathological", older),
        "older_healthy": int(older.sum()),
        "retakes": cases.rate("retake"),
    }


def left_out(by_corpus: Mapping[str, Cases]) -> Table:
    return Table(
        "left_out",
        "Each corpus left out of training",
        "The model is fitted on the other corpora, less any speaker of this one. "
        "This is the nearest thing here to a new clinic.",
        "two or more corpora, with enough other speakers left to fit a model",
        "Corpus",
        (AUC, AGE_MATCHED, MISSED, FALSE_ALARMS, BORDERLINE),
        {name: _ranking(part) | error_rates(part) for name, part in by_corpus.items()},
    )


def baselines(cases: Cases) -> Table:
    return Table(
        "baselines",
        "AUC beside the published methods, and beside age",
        "The published methods are fitted on the same folds as the model. Age alone ranks older speakers as "
        "pathological and hears no audio: where it scores well, the corpus's healthy speakers are young, "
        "and the age-matched AUC is the figure to trust.",
        BOTH_CLASSES,
        "Corpus",
        (
            Column("model", "Model"),
            Column("cooccurrence", "Co-occurrence"),
            Column("csd", "CSD"),
            Column("age", "Age alone"),
            Column("age_and_sex", "Age and sex"),
        ),
        {
            name: {
                key: part.auc(scores)
                for key, scores in (rival_scores(part) | {"age_and_sex": _from_age_and_sex(part)}).items()
            }
            for name, part in cases.by_corpus().items()
        },
    )


def rival_scores(cases: Cases) -> dict[str, Array]:
    return {
        "model": cases.score(),
        "cooccurrence": cases.score(name="glcm_probability"),
        "csd": cases.score(name="csd_probability"),
        "age": cases.age,
    }


def _from_age_and_sex(cases: Cases, folds: int = 5) -> Array:
    # Imported here, since measuring a fixed model takes less time than loading these.
    from sklearn.linear_model import LogisticRegression
    from sklearn.model_selection import GroupKFold, cross_val_predict

    scores = np.full(len(cases), np.nan)
    known = ~np.isnan(cases.age) & (cases.sex != "")
    inputs = np.column_stack([cases.age / 10, cases.sex == "male"])[known]
    sick, speakers = cases.pathological[known], cases.speaker[known]
    if min(len(set(speakers[sick])), len(set(speakers[~sick]))) < folds:
        return scores
    splits = list(GroupKFold(folds).split(inputs, sick, speakers))
    if all(len(set(sick[train])) == 2 for train, _ in splits):
        regression = LogisticRegression(class_weight="balanced")
        scores[known] = cross_val_predict(regression, inputs, sick, cv=splits, method="decision_function")
    return scores


def calibration(cases: Cases) -> Table:
    rows = {name: calibration_row(part, part.score()) for name, part in with_pooled(cases).items()}
    return Table("calibration", "Calibration", CALIBRATION, BOTH_CLASSES, "Corpus", CALIBRATION_COLUMNS, rows)


def calibration_row(cases: Cases, probabilities: Array) -> dict[str, Cell]:
    stated, observed, weights = reliability(cases, probabilities)
    errors = (probabilities - cases.pathological) ** 2
    by_class = [errors[(cases.pathological == sick) & ~np.isnan(errors)] for sick in (False, True)]
    return {
        "calibration_error": float(weights @ np.abs(stated - observed)) if len(weights) else math.nan,
        "brier": sum(map(metrics.share, by_class)) / 2,
    }


def reliability(cases: Cases, probabilities: Array) -> tuple[Array, Array, Array]:
    """For each bin of probability that has cases: the mean stated, the share observed, and its weight."""
    known = ~np.isnan(probabilities)
    scores, sick = probabilities[known], cases.pathological[known]
    if sick.all() or not sick.any():
        return np.empty(0), np.empty(0), np.empty(0)
    weights = np.where(sick, 0.5 / sick.sum(), 0.5 / (~sick).sum())
    bins = np.minimum(scores * CALIBRATION_BINS, CALIBRATION_BINS - 1).astype(int)
    total, stated, observed = (np.bincount(bins, weights * values) for values in (1, scores, sick))
    used = total > 0
    return stated[used] / total[used], observed[used] / total[used], total[used].astype(float)


def paired(cases: Cases) -> Cases:
    return cases.where(~np.isnan(cases.score("voice") + cases.score("egg")))


def channel_scores(cases: Cases) -> dict[str, Array]:
    return {"voice": cases.score("voice"), "egg": cases.score("egg"), "fused": cases.probability}


def channels(cases: Cases) -> Table:
    both, with_egg = paired(cases), cases.where(~np.isnan(cases.score("egg")))
    scored = {name: (both, scores) for name, scores in channel_scores(both).items()}
    if 0 < len(usual := both.usual_vowel) < len(both):
        scored |= {f'{name}, "ah" only': (usual, scores) for name, scores in channel_scores(usual).items()}
    if len(with_egg) > len(both):
        scored["egg, paired or not"] = with_egg, with_egg.score("egg")
    return Table(
        "channels",
        "Voice, EGG and both",
        "The first three rows are the same recordings: those with a usable voice and EGG, at any pitch. "
        'The voice model is fitted on "ah" at normal pitch only.',
        "EGG recordings of healthy and of pathological speakers",
        "Score",
        (*COUNTS, AUC, UAR),
        {
            name: {**part.counts(), "auc": part.auc(scores), "uar": part.uar(scores)}
            for name, (part, scores) in scored.items()
        },
    )


def severities(cases: Cases) -> tuple[Array, Array]:
    """As rated and as estimated."""
    return cases.numbers(lambda case: case.entry.severity), cases.measure("cape_v_severity")


def severity(cases: Cases) -> Table:
    rows: dict[str, dict[str, Cell]] = {}
    for name, part in cases.by_corpus().items():
        rated, estimated = severities(part)
        errors = np.abs(rated - estimated)
        if count := int(np.count_nonzero(~np.isnan(errors))):
            rows[name] = {
                "recordings": count,
                "rank_correlation": part.estimate(metrics.rank_correlation, rated, estimated, known=errors),
                "mean_error": float(np.nanmean(errors)),
            }
    return Table(
        "cape_v",
        "Estimated CAPE-V severity",
        "Against the manifest's severity, on a scale from 0 to 100.",
        "enough recordings with a severity to fit the estimate",
        "Corpus",
        (
            Column("recordings", "Recordings", "count"),
            Column("rank_correlation", "Rank correlation"),
            Column("mean_error", "Mean error, points", "count"),
        ),
        rows,
    )


def shifts(cases: Cases, scores: Array) -> dict[str, dict[str, Cell]]:
    """How far each degradation moves the scores."""
    scored, scores = cases.where(~np.isnan(scores)), scores[~np.isnan(scores)]
    rows: dict[str, dict[str, Cell]] = {}
    for name in sorted({name for case in scored.cases for name in case.variant_probabilities}):
        own = np.array([name in case.variant_probabilities for case in scored.cases])
        part, before = scored.where(own), scores[own]
        changed = np.array([case.variant_probabilities[name] for case in part.cases], dtype=float)
        moved = np.abs(changed - before)
        known = ~np.isnan(moved)
        rows[name] = {
            "recordings": len(part),
            "mean_shift": metrics.share(moved[known]),
            "large_shift": float(np.quantile(moved[known], 0.95)) if known.any() else math.nan,
            "auc_before": metrics.auc(part.pathological[known], before[known]),
            "auc_after": metrics.auc(part.pathological[known], changed[known]),
            "retakes": metrics.share(~known),
        }
    return rows


def robustness(cases: Cases) -> Table:
    return Table(
        "robustness",
        "Phones and rooms",
        "How far the probability moves when a held-out voice passes through a codec, a noise suppressor "
        "or a simulated home. Training uses the same kinds of change, on other speakers. A voice note that "
        "arrives as Opus gets no definite outcome, so its row is for one that was saved in another form.",
        "scored voice recordings",
        "Change",
        SHIFT_COLUMNS,
        shifts(cases, cases.score()),
    )
