"""Fits one channel's regressors and thresholds, and the two published methods beside them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from joblib import Parallel, delayed

from voxscreen.acoustics import blocks
from voxscreen.acoustics.audio.framing import Values
from voxscreen.acoustics.features import ChannelFeatures
from voxscreen.results.measures import Channel
from voxscreen.screening.drivers import driver_numbers
from voxscreen.screening.kernel_ridge import KernelRidge, logistic
from voxscreen.screening.model import ChannelModel
from voxscreen.screening.scoring import is_wide_band
from voxscreen.training.dataset import Example
from voxscreen.training.fitting.kernel_ridge import Copy, Design
from voxscreen.training.fitting.published import fit_mixtures, fit_nearest_mean
from voxscreen.training.fitting.thresholds import calibrate, choose_thresholds
from voxscreen.training.fitting.weighting import balanced_weights, fold_numbers, labels, speaker_count

FEWEST_SPEAKERS = 5
"""In each class, for a channel to be fitted at all."""
INNER_FOLDS = 10

# With its few speakers, EGG needs a nearly linear regressor.
_SHARPNESS = {"voice": 0.4, "egg": 0.1}
_RIDGE = {"voice": 0.4, "egg": 2.0}
_REACH = {"voice": 0.5, "egg": 1.0}
_AGE_BALANCE = 0.45
# How hard a degraded copy's score is tied to its original's. Harder ties cost accuracy on clean audio.
_TIES = {
    "aac": 0.9,
    "opus": 0.4,
    "mp3": 0.4,
    "narrowband": 0.4,
    "telephone": 0.6,
    "microphone": 0.05,
    "room_near": 0.15,
    "room_far": 0.3,
    "voice_note": 0.05,
    "hum": 0.2,
    "rumble": 0.3,
    "gaps": 0.1,
    "part": 0.1,
    "webrtc": 4.5,
    "rnnoise": 1.5,
}


@dataclass(frozen=True)
class FittedChannel:
    model: ChannelModel
    examples: Sequence[Example]
    held_out: Values
    """Each example's probability, from regressors that never saw its speaker."""


def has_enough(examples: Sequence[Example]) -> bool:
    entries = [example.entry for example in examples]
    return min(speaker_count(entries, True), speaker_count(entries, False)) >= FEWEST_SPEAKERS


def _input_names(features: ChannelFeatures, *, wide: bool) -> list[str]:
    prefixes = ("low.", "high.") if wide else ("low.",)
    return [*(name for name in features.arrays if name.startswith(prefixes)), blocks.MEASURES]


def fit_channel(examples: Sequence[Example], channel: Channel) -> FittedChannel:
    """Every example must have a usable recording of the channel."""
    recordings = [example.features[channel] for example in examples]
    entries = [example.entry for example in examples]
    wide_band = np.flatnonzero([is_wide_band(features) for features in recordings])
    wide_examples = [examples[index] for index in wide_band.tolist()]
    jobs = [delayed(_fit_regressor)(examples, channel, wide=False)]
    # A few wide-band recordings among many narrow ones would give the better audio the worse regressor.
    if has_enough(wide_examples) and 2 * len(wide_examples) >= len(examples):
        jobs.append(delayed(_fit_regressor)(wide_examples, channel, wide=True))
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


def _fit_regressor(
    examples: Sequence[Example], channel: Channel, *, wide: bool
) -> tuple[KernelRidge, Values]:
    """The calibrated regressor, and each example's probability out of fold."""
    entries = [example.entry for example in examples]
    recordings = [example.features[channel] for example in examples]
    copies = degraded_copies(examples, wide=wide) if channel == "voice" else []
    inputs = _input_names(recordings[0], wide=wide)
    design = Design.of(
        inputs,
        recordings,
        copies,
        sharpness=_SHARPNESS[channel],
        typical=~labels(entries),
        reach=_REACH[channel],
        # A voice that is odd in one respect is still compared with its like in the others.
        groups=driver_numbers(inputs, recordings[0]) if channel == "voice" else None,
    )
    regressor, scores = design.fit(
        2.0 * labels(entries) - 1,
        balanced_weights(entries, age_balance=_AGE_BALANCE),
        fold_numbers(entries, INNER_FOLDS, seed=0),
        ridge=_RIDGE[channel],
    )
    slope, offset = calibrate(scores, entries)
    calibrated = replace(
        regressor, coefficients=slope * regressor.coefficients, intercept=slope * regressor.intercept + offset
    )
    return calibrated, logistic(slope * scores + offset)
