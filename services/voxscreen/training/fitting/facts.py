"""What a reader needs beside a report: reference ranges, ordinary variation and the error rates."""

from collections.abc import Sequence
from itertools import compress
from typing import Literal

import numpy as np
from scipy.special import stdtrit

from voxscreen.acoustics.audio.framing import Values
from voxscreen.results.measures import MEASURES, WITHOUT_NORM, Channel
from voxscreen.results.report import ChannelResult, ReferenceRange, Thresholds
from voxscreen.training.fitting.channel import INNER_FOLDS
from voxscreen.training.fitting.thresholds import OLDER_FROM_YEARS, Limits, choose_thresholds
from voxscreen.training.fitting.weighting import (
    fold_numbers,
    labels,
    patient_share,
    speaker_count,
    speaker_weights,
    weighted_quantile,
)
from voxscreen.training.manifests.entries import Entry

_SEXES: tuple[Literal["female", "male", "any"], ...] = ("female", "male", "any")
_TAIL = 0.025
_FEWEST_SPEAKERS = 3
_FEWEST_SPEAKERS_FOR_QUANTILES = 40
_MOST_AGE_WEIGHT = 8
_OPEN_ABOVE = {"voiced_fraction": 1.0}
_SCALE_ENDS = {"contact_quotient": 1.0, "signal_type": 3.0, "cape_v_severity": 100.0}
_SIGNED = ("hnr_db", "spectral_tilt_db_per_octave", "avqi", "abi")


def reference_ranges(
    channel: Channel, entries: Sequence[Entry], results: Sequence[ChannelResult | None]
) -> list[ReferenceRange]:
    """The central 95% of healthy speakers, weighted to be as old as the patients. Patients need no result."""
    share = patient_share(entries)
    odds = share / (1 - share)
    weights = speaker_weights(entries) * np.minimum(
        odds, _MOST_AGE_WEIGHT * np.median(odds[~labels(entries)])
    )
    ranges = []
    for measure in (name for name in MEASURES if name.channel == channel and name.name not in WITHOUT_NORM):
        values = np.array([_value(result, measure.name) for result in results])
        for sex in _SEXES:
            chosen = [
                index
                for index, entry in enumerate(entries)
                if not entry.pathological and sex in ("any", entry.sex) and not np.isnan(values[index])
            ]
            speakers = speaker_count([entries[index] for index in chosen])
            if speakers >= _FEWEST_SPEAKERS:
                low, high = _central(values[chosen], weights[chosen], speakers)
                low = low if measure.name in _SIGNED else max(low, 0.0)
                high = _OPEN_ABOVE.get(measure.name, min(high, _SCALE_ENDS.get(measure.name, high)))
                ranges.append(
                    ReferenceRange(
                        channel=channel, measure=measure.name, sex=sex, low=low, high=high, speakers=speakers
                    )
                )
    return ranges


def _value(result: ChannelResult | None, name: str) -> float:
    measures = result and result.measures
    value = getattr(measures, name, getattr(result and result.indices, name, None))
    # Only a type 1 signal has one pitch; in the others the track jumps between octaves.
    if value is None or (name.startswith("f0_") and getattr(measures, "signal_type", 1) != 1):
        return np.nan
    return float(value)


def _central(values: Values, weights: Values, speakers: int) -> tuple[float, float]:
    if speakers >= _FEWEST_SPEAKERS_FOR_QUANTILES:
        return weighted_quantile(values, _TAIL, weights), weighted_quantile(values, 1 - _TAIL, weights)
    # A few speakers have no tails to read, so this is Student's interval for one more speaker.
    logarithmic = values.min() > 0
    scaled = np.log(values) if logarithmic else values
    mean = np.average(scaled, weights=weights)
    variance = np.average((scaled - mean) ** 2, weights=weights) * (speakers + 1) / (speakers - 1)
    ends = mean + np.array([-1, 1]) * stdtrit(speakers - 1, 1 - _TAIL) * np.sqrt(variance)
    low, high = np.exp(ends) if logarithmic else ends
    return float(low), float(high)


def error_rates(
    probabilities: Values, entries: Sequence[Entry], recordings: str, rule: Limits | Thresholds
) -> str:
    """Under limits, each fold gets thresholds chosen on the others: the final ones have seen every score."""
    folds, outcomes = fold_numbers(entries, INNER_FOLDS, seed=0), np.empty(len(entries), object)
    for fold in np.unique(folds):
        own = folds == fold
        others = probabilities[~own], list(compress(entries, ~own))
        thresholds = rule if isinstance(rule, Thresholds) else choose_thresholds(*others, rule)
        outcomes[own] = [thresholds.outcome(probability) for probability in probabilities[own].tolist()]
    sick = labels(entries)
    older = ~sick & np.array([(entry.age or 0) >= OLDER_FROM_YEARS for entry in entries])
    alarms = outcomes == "pathological"
    among_older = f" ({alarms[older].mean():.0%} from age {OLDER_FROM_YEARS})" if older.any() else ""
    return (
        f"In cross-validation on the {recordings} of {speaker_count(entries):,} speakers, "
        f"{np.mean(outcomes[sick] == 'healthy'):.0%} of pathological voices were called healthy, "
        f"{alarms[~sick].mean():.0%} of healthy voices were called pathological{among_older}, "
        f"and {np.mean(outcomes == 'borderline'):.0%} of all were borderline."
    )
