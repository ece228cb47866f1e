"""Reports for speakers whom the model never saw. Calibration and thresholds are fitted without them too."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from voxscreen.errors import ModelError
from voxscreen.results.measures import Channel
from voxscreen.results.report import ChannelResult, Report
from voxscreen.screening.fusion import fuse
from voxscreen.screening.scoring import score_channel
from voxscreen.training.dataset import Example
from voxscreen.training.fitting.model import train
from voxscreen.training.fitting.weighting import fold_numbers


@dataclass(frozen=True)
class HeldOut:
    example: Example
    results: Mapping[Channel, ChannelResult]
    report: Report
    variant_probabilities: Mapping[str, float | None]
    """Of the voice alone after each degradation; None where that made it a retake."""


def speaker_folds(examples: Sequence[Example], folds: int = 5, seed: int = 0) -> NDArray[np.intp]:
    """Each example's fold. A speaker is in one fold, whichever manifests list them."""
    return fold_numbers([example.entry for example in examples], folds, seed)


def hold_out(training: Sequence[Example], test: Sequence[Example]) -> list[HeldOut]:
    """Fits a whole model on `training`, and screens `test` with it."""
    if both := {e.entry.speaker for e in training} & {e.entry.speaker for e in test}:
        raise ModelError(f"Speaker {min(both)} is in both the training and the test recordings.")
    model = train(training)
    held = []
    for example in test:
        results = {channel: score_channel(model, features) for channel, features in example.features.items()}
        scores = {name: score_channel(model, features).score for name, features in example.variants.items()}
        probabilities = {name: score.probability if score else None for name, score in scores.items()}
        held.append(HeldOut(example, results, fuse(model, results), probabilities))
    return held
