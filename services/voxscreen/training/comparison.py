"""A newly fitted model beside the bundled one, which it would replace."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from voxscreen.acoustics.audio.framing import Values
from voxscreen.results.report import ReferenceRange
from voxscreen.screening.model import HeldOutScores, Model
from voxscreen.screening.scoring import score_channel
from voxscreen.training.dataset import Example
from voxscreen.training.metrics import auc, share

# The size of sample that clinical laboratories ask for a reference interval.
_AMPLE_SPEAKERS = 120
_FINGERPRINT_BINS = 12
_SAME_SOUND = 2e-3


class Performance(NamedTuple):
    auc: float
    borderline: float


def held_out_scores(voices: Sequence[Example], probabilities: Values) -> HeldOutScores:
    return HeldOutScores(
        np.array([_fingerprint(voice) for voice in voices]), probabilities.astype(np.float32)
    )


def _fingerprint(example: Example) -> Values:
    """It tells a recording again in another lossless file, and nothing of who spoke."""
    return np.log(np.abs(example.features["voice"].block("csd_screen")[:_FINGERPRINT_BINS]) + 0.01)


def unseen_probability(model: Model, example: Example) -> float:
    if model.held_out:
        distances = np.abs(model.held_out.fingerprints - _fingerprint(example)).max(axis=1)
        if distances.min() < _SAME_SOUND:
            return float(model.held_out.probabilities[distances.argmin()])
    score = score_channel(model, example.features["voice"]).score
    assert score
    return score.probability


def performance(model: Model, examples: Sequence[Example]) -> Performance:
    """Of the vowel. One that the model was fitted on gets the score that it had when held out."""
    voices = [example for example in examples if example.has("voice") and example.entry.is_usual_vowel]
    probabilities = [unseen_probability(model, voice) for voice in voices]
    undecided = [model.voice.thresholds.outcome(each) == "borderline" for each in probabilities]
    return Performance(auc([voice.entry.pathological for voice in voices], probabilities), share(undecided))


def with_better_norms(model: Model, bundled: Model) -> tuple[Model, int]:
    """Takes each of the bundled model's healthy ranges that this has too few speakers to improve on.

    Returns how many were taken, too.
    """

    def by_name(ranges: Sequence[ReferenceRange]) -> dict[tuple[str, str, str], ReferenceRange]:
        return {(limits.channel, limits.measure, limits.sex): limits for limits in ranges}

    own = by_name(model.facts.reference_ranges)
    kept = {
        name: limits
        for name, limits in by_name(bundled.facts.reference_ranges).items()
        # A tenth fewer is no fewer: a refit on the same corpora may send a speaker to retake.
        if (own[name].speakers if name in own else 0) < min(_AMPLE_SPEAKERS, 0.9 * limits.speakers)
    }
    variation = model.facts.ordinary_variation | {
        name: change
        for name, change in bundled.facts.ordinary_variation.items()
        if ("voice", name, "any") in kept
    }
    norms = {"reference_ranges": tuple((own | kept).values()), "ordinary_variation": variation}
    return replace(model, facts=model.facts.model_copy(update=norms)).named_by_content(), len(kept)
