"""Reports for speakers whom the model never saw. Calibration and thresholds are fitted without them too."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from voxscreen.errors import ModelError
from voxscreen.results.measures import VOWEL_CHANNELS, Channel
from voxscreen.results.report import ChannelResult, Report
from voxscreen.screening.fusion import fuse
from voxscreen.screening.model import Model
from voxscreen.screening.scoring import score_channel
from voxscreen.training.dataset import Example
from voxscreen.training.fitting.model import train
from voxscreen.training.fitting.weighting import fold_numbers

SITTINGS: Mapping[str, tuple[Channel, ...]] = {
    "vowel": ("voice",),
    "speech": ("speech",),
    "vowel and speech": ("voice", "speech"),
}


@dataclass(frozen=True)
class HeldOut:
    example: Example
    results: Mapping[Channel, ChannelResult]
    report: Report
    """Without any speech."""
    variant_probabilities: Mapping[str, float | None]
    """Of the voice alone after each degradation; None where that made it a retake."""
    sittings: Mapping[str, Report]
    """By the names in SITTINGS, if it has speech that can be scored or needs a retake."""
    sitting_variants: Mapping[str, Mapping[str, float | None]]


def speaker_folds(examples: Sequence[Example], folds: int = 5, seed: int = 0) -> NDArray[np.intp]:
    """Each example's fold. A speaker is in one fold, whichever manifests list them."""
    return fold_numbers([example.entry for example in examples], folds, seed)


def hold_out(training: Sequence[Example], test: Sequence[Example]) -> list[HeldOut]:
    """Fits a whole model on `training`, and screens `test` with it."""
    if both := {e.entry.speaker for e in training} & {e.entry.speaker for e in test}:
        raise ModelError(f"Speaker {min(both)} is in both the training and the test recordings.")
    model = train(training)
    return [_screen(model, example) for example in test]


def _screen(model: Model, example: Example) -> HeldOut:
    results = {channel: score_channel(model, features) for channel, features in example.features.items()}
    copies: dict[Channel, dict[str, ChannelResult]] = {
        "voice": {name: score_channel(model, features) for name, features in example.variants.items()},
        "speech": {
            name: score_channel(model, features) for name, features in example.speech_variants.items()
        },
    }
    sittings, variants = {}, {}
    if model.speech and "speech" in results:
        for sitting, channels in SITTINGS.items():
            if all(channel in results for channel in channels):
                sittings[sitting] = fuse(model, {channel: results[channel] for channel in channels})
                variants[sitting] = {
                    name: fuse(model, {channel: copies[channel][name] for channel in channels}).probability
                    for name in copies["speech"]
                    if all(name in copies[channel] for channel in channels)
                }
    report = fuse(model, {channel: results[channel] for channel in VOWEL_CHANNELS if channel in results})
    probabilities = {name: r.score.probability if r.score else None for name, r in copies["voice"].items()}
    return HeldOut(example, results, report, probabilities, sittings, variants)
