"""Fits one channel's machines and thresholds, and the two published methods beside them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from joblib import Parallel, delayed

from voxscreen.acoustics.features import ChannelFeatures
from voxscreen.acoustics.framing import Values
from voxscreen.measures import Channel
from voxscreen.screening.dataset import Example
from voxscreen.screening.machine import MEASURES_INPUT, Machine, logistic
from voxscreen.screening.machine_fitting import Copy, Design
from voxscreen.screening.model import ChannelModel
from voxscreen.screening.published_fitting import fit_mixtures, fit_nearest_mean
from voxscreen.screening.scoring import is_wide_band
from voxscreen.screening.thresholds import calibrate, choose_thresholds
from voxscreen.screening.weighting import balanced_weights, fold_numbers, labels, speaker_count

FEWEST_SPEAKERS = 5
"""In each class, for a channel to be fitted at all."""
INNER_FOLDS = 10

# With its few speakers, EGG needs a nearly linear machine.
_SHARPNESS = {"voice": 0.3, "egg": 0.1}
_RIDGE = {"voice": 0.35, "egg": 2.0}
_AGE_BALANCE = 0.45
# How hard a degraded copy's score is tied to its original's. Harder ties cost accuracy on clean audio.
_TIES = {
    "aac": 0.9,
    "opus": 0.4,
    "mp3": 0.4,
    "narrowband": 0.4,
    "telephone": 0.6,
    "microphone": 0.15,
    "room_near": 0.25,
    "room_far": 0.3,
}


@dataclass(frozen=True)
class FittedChannel:
    model: ChannelModel
    examples: Sequence[Example]
    held_out: Values
    """Each example's probability, from machines that never saw its speaker."""


def has_enough(examples: Sequence[Example]) -> bool:
    entries = [example.entry for example in examples]
    return min(speaker_count(entries, True), speaker_count(entries, False)) >= FEWEST_SPEAKERS


def _input_names(features: ChannelFeatures, *, wide: bool) -> list[str]:
    prefixes = ("low.", "high.") if wide else ("low.",)
    return [*(name for name in features.arrays if name.startswith(prefixes)), MEASURES_INPUT]


def fit_channel(examples: Sequence[Example], channel: Channel) -> FittedChannel:
    """Every example must have a usable recording of the channel."""
    recordings = [example.features[channel] for example in examples]
    entries = [example.entry for example in examples]
    wide_band = np.flatnonzero([is_wide_band(features) for features in recordings])
    wide_examples = [examples[index] for index in wide_band.tolist()]
    jobs = [delayed(_fit_machine)(examples, channel, wide=False)]
    # A few wide-band recordings among many narrow ones would give the better audio the worse machine.
    if has_enough(wide_examples) and 2 * len(wide_examples) >= len(examples):
        jobs.append(delayed(_fit_machine)(wide_examples, channel, wide=True))
    (narrow, held_out), *rest = Parallel(n_jobs=len(jobs), prefer="threads")(jobs)
    wide = None
    if rest:
        wide, held_out[wide_band] = rest[0]
    sick = labels(entries)
    model = ChannelModel(
        narrow=narrow,
        wide=wide,
        thresholds=choose_thresholds(held_out, entries),
        mixtures=fit_mixtures([features.arrays["glcm"] for features in recordings], sick),
        csd=fit_nearest_mean([features.arrays["csd_screen"] for features in recordings], sick),
    )
    return FittedChannel(model, examples, held_out)


def degraded_copies(examples: Sequence[Example], *, wide: bool) -> list[Copy]:
    return [
        Copy(index, features, _TIES[name])
        for index, example in enumerate(examples)
        for name, features in example.variants.items()
        if features.usable and (is_wide_band(features) or not wide)
    ]


def _fit_machine(examples: Sequence[Example], channel: Channel, *, wide: bool) -> tuple[Machine, Values]:
    """The calibrated machine, and each example's probability out of fold."""
    entries = [example.entry for example in examples]
    recordings = [example.features[channel] for example in examples]
    copies = degraded_copies(examples, wide=wide) if channel == "voice" else []
    design = Design.of(
        _input_names(recordings[0], wide=wide),
        recordings,
        copies,
        sharpness=_SHARPNESS[channel],
        typical=~labels(entries),
    )
    machine, scores = design.fit(
        2.0 * labels(entries) - 1,
        balanced_weights(entries, age_balance=_AGE_BALANCE),
        fold_numbers(entries, INNER_FOLDS, seed=0),
        ridge=_RIDGE[channel],
    )
    slope, offset = calibrate(scores, entries)
    calibrated = replace(
        machine, coefficients=slope * machine.coefficients, intercept=slope * machine.intercept + offset
    )
    return calibrated, logistic(slope * scores + offset)
