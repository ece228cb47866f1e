"""The thresholds, the EGG's weight and the error rates of each combination of recordings."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from voxscreen.results.measures import Channel
from voxscreen.results.report import Combination
from voxscreen.training.fitting import facts
from voxscreen.training.fitting.thresholds import (
    choose_egg_weight,
    choose_thresholds,
    limits_for,
)
from voxscreen.training.fitting.weighting import speaker_count
from voxscreen.training.manifests.entries import Entry

Channels = tuple[Channel, ...]
HeldOut = Mapping[Entry, float]
"""Probabilities from regressors that never saw the speaker."""

_RECORDINGS = {"voice": "voices", "speech": "read speech", "egg": "EGGs"}
# In each class. With fewer, thresholds of their own would be noisier than those without the EGG.
_FEWEST_SPEAKERS_FOR_EGG_THRESHOLDS = 100
# With fewer, no error may have happened yet, and "0%" would be read as a promise.
FEWEST_SPEAKERS_FOR_RATES = 30


class WithEgg(NamedTuple):
    weight: float
    combination: Combination


def combination(channels: Channels, held_out: HeldOut, borrowed: Combination | None = None) -> Combination:
    """`borrowed` gives the thresholds, when too few speakers have these channels to choose their own."""
    entries, probabilities = list(held_out), np.array(list(held_out.values()))
    if borrowed and smaller_class(held_out) < FEWEST_SPEAKERS_FOR_RATES:
        unmeasured = f"Too few speakers had {in_words(channels)} to measure their error rates."
        return borrowed.model_copy(
            update={"channels": channels, "error_rates": f"{unmeasured} {borrowed.error_rates}"}
        )
    limits = limits_for(channels)
    thresholds = borrowed.thresholds if borrowed else choose_thresholds(probabilities, entries, limits)
    rates = facts.error_rates(probabilities, entries, in_words(channels), thresholds if borrowed else limits)
    if smaller_class(held_out) < FEWEST_SPEAKERS_FOR_RATES:
        # A fold may even be too small to give an outcome that the whole model gives.
        rates += " These speakers are so few that the true rates may be far higher."
    return Combination(channels=channels, thresholds=thresholds, error_rates=rates)


def with_egg(alone: Combination, held_out: HeldOut, eggs: HeldOut) -> WithEgg:
    """The EGG joins the microphone's probability by the sum rule."""
    entries = [entry for entry in eggs if entry in held_out]
    heard, felt = (np.array([scores[entry] for entry in entries]) for scores in (held_out, eggs))
    weight = choose_egg_weight(heard, felt, entries, alone.thresholds)
    fused = dict(zip(entries, ((1 - weight) * heard + weight * felt).tolist(), strict=True))
    is_few = smaller_class(fused) < _FEWEST_SPEAKERS_FOR_EGG_THRESHOLDS
    return WithEgg(weight, combination((*alone.channels, "egg"), fused, alone if is_few else None))


def smaller_class(held_out: HeldOut) -> int:
    return min(speaker_count(list(held_out), pathological) for pathological in (False, True))


def in_words(channels: Channels) -> str:
    *others, last = (_RECORDINGS[channel] for channel in channels)
    return f"{', '.join(others)} and {last}" if others else last
