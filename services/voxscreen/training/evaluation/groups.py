"""The accuracy of the model for each kind of speaker and signal."""

from collections import Counter
from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike

from voxscreen.training.evaluation import accuracy
from voxscreen.training.evaluation.accuracy import AGE_MATCHED, AUC, BORDERLINE, COUNTS, FALSE_ALARMS, MISSED
from voxscreen.training.evaluation.cases import Cases
from voxscreen.training.evaluation.tables import Cell, Column, Table

AGE_BANDS = {"under 30": (0, 30), "30 to 44": (30, 45), "45 to 59": (45, 60), "60 and over": (60, np.inf)}
_SIGNAL_TYPES = {"1, nearly periodic": 1, "2, strongly modulated": 2, "3, aperiodic": 3}
_FEWEST_FOR_A_DIAGNOSIS = 5
_MOST_DIAGNOSES = 25


def by_sex(cases: Cases) -> Table:
    groups = {sex: cases.sex == sex for sex in ("female", "male")}
    return _by_group(cases, groups, "by_sex", "Sex", "the speakers' sex")


def by_age(cases: Cases) -> Table:
    groups = {name: (low <= cases.age) & (cases.age < high) for name, (low, high) in AGE_BANDS.items()}
    return _by_group(cases, groups, "by_age", "Age", "the speakers' ages")


def by_signal_type(cases: Cases) -> Table:
    return _by_group(cases, _signal_types(cases), "by_signal_type", "Signal type", "scored voice recordings")


def by_diagnosis(cases: Cases) -> Table:
    named = [
        {name.casefold(): name for name in case.entry.diagnoses if case.entry.pathological}
        for case in cases.cases
    ]
    spelling = {key: name for names in reversed(named) for key, name in names.items()}
    rows: dict[str, dict[str, Cell]] = {}
    for key, count in Counter(key for names in named for key in names).most_common(_MOST_DIAGNOSES):
        if count < _FEWEST_FOR_A_DIAGNOSIS:
            break
        has_it = np.array([key in names for names in named])
        patients = cases.where(has_it)
        part = cases.where(has_it | (~cases.pathological & np.isin(cases.corpus, patients.corpus)))
        rows[spelling[key]] = {
            **patients.counts(),
            "auc": part.auc(part.score()),
            "age_matched_auc": part.age_matched_auc(part.score()),
            "missed": patients.rate("healthy"),
            "flagged": patients.rate("pathological"),
        }
    return Table(
        "by_diagnosis",
        "By diagnosis",
        "The commonest diagnoses, each against the healthy speakers of its own corpus. "
        "A recording counts under each of its diagnoses.",
        f"a diagnosis with at least {_FEWEST_FOR_A_DIAGNOSIS} recordings",
        "Diagnosis",
        (
            Column("pathological", "Recordings", "count"),
            Column("speakers", "Speakers", "count"),
            AUC,
            AGE_MATCHED,
            MISSED,
            Column("flagged", "Called pathological", "share"),
        ),
        rows,
    )


def cooccurrence_channels(cases: Cases) -> Table:
    both = accuracy.paired(cases)
    parts = {"all": both} | {name: both.where(keep) for name, keep in _signal_types(both).items()}
    rows: dict[str, dict[str, Cell]] = {}
    for name, part in parts.items():
        voice, egg = part.score("voice", "glcm_probability"), part.score("egg", "glcm_probability")
        scores = {"voice": voice, "egg": egg, "fused": (voice + egg) / 2}
        if len(part):
            right = {key: (values >= 0.5) == part.pathological for key, values in scores.items()}
            rows[name] = {
                **part.counts(),
                **{f"{key}_accuracy": float(flags.mean()) for key, flags in right.items()},
                **{f"{key}_auc": part.auc(values) for key, values in scores.items()},
            }
    names = {"voice": "Voice", "egg": "EGG", "fused": "Fused"}
    return Table(
        "cooccurrence_channels",
        "Voice against EGG against fused",
        "The mixtures alone, on recordings with both channels, fused by the sum rule with equal weights. "
        "The paper reports accuracies of 99%, 89.4% and 99.87%, with EGG doing poorly on type 3.",
        "recordings with both a voice and an EGG",
        "Signal type",
        (
            *COUNTS[:2],
            *(Column(f"{key}_accuracy", f"{name} accuracy", "share") for key, name in names.items()),
            *(Column(f"{key}_auc", f"{name} AUC") for key, name in names.items()),
        ),
        rows,
    )


def _signal_types(cases: Cases) -> dict[str, ArrayLike]:
    return {name: cases.measure("signal_type") == number for name, number in _SIGNAL_TYPES.items()}


def _by_group(cases: Cases, groups: Mapping[str, ArrayLike], key: str, subject: str, needs: str) -> Table:
    parts = {name: cases.where(keep) for name, keep in groups.items()}
    return Table(
        key,
        f"By {subject.lower()}",
        "",
        needs,
        subject,
        (*COUNTS[:2], AUC, MISSED, FALSE_ALARMS, BORDERLINE),
        {
            name: {**part.counts(), "auc": part.auc(part.score()), **accuracy.error_rates(part)}
            for name, part in parts.items()
            if len(part)
        },
    )
