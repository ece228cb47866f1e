"""Estimates of what a panel of clinicians would rate on the CAPE-V scales, each with its interval."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from voxscreen.acoustics.audio.framing import Values
from voxscreen.acoustics.features import ChannelFeatures
from voxscreen.acoustics.measures.spectrum import NARROW_BAND_BELOW_HZ
from voxscreen.results.measures import Channel
from voxscreen.results.report import DECIMALS, CapeV, Rating
from voxscreen.screening.linear import Linear

SCALES = tuple(CapeV.model_fields)
RATED: tuple[tuple[Channel, ...], ...] = (("voice",), ("speech",), ("voice", "speech"))
"""The combinations that estimates come from."""


@dataclass(frozen=True)
class CapeVModel:
    """It works on `stretched` ratings. An entry is NaN where the estimate is no better than a guess."""

    voice: Linear | None
    speech: Linear | None
    weights: Values
    """(RATED, SCALES, 2): of the vowel's estimate and of the speech's."""
    offsets: Values
    """(RATED, SCALES, 3): from their weighted sum to the estimate and to the two ends of its interval."""

    def ratings(self, features: ChannelFeatures) -> tuple[float, ...]:
        """What one recording says of each scale. The raters heard the whole band, so a call says nothing."""
        regressor = {"voice": self.voice, "speech": self.speech}.get(features.channel)
        if regressor is None or features.bandwidth_hz < NARROW_BAND_BELOW_HZ:
            return ()
        return tuple(regressor.estimates(features).round(DECIMALS).tolist())

    def estimates(self, ratings: Mapping[Channel, tuple[float, ...]]) -> CapeV | None:
        given = tuple(channel for channel in RATED[-1] if ratings.get(channel))
        if not given:
            return None
        said = np.column_stack([ratings.get(channel) or np.zeros(len(SCALES)) for channel in RATED[-1]])
        row = RATED.index(given)
        points = unstretched(np.vecdot(self.weights[row], said)[:, None] + self.offsets[row]).round(1)
        found = {
            scale: Rating(estimate=estimate, low=low, high=high)
            for scale, (estimate, low, high) in zip(SCALES, points.tolist(), strict=True)
            if not np.isnan(estimate)
        }
        return CapeV(**found) if found else None


def stretched(ratings: Values) -> Values:
    """Raters agree best near a scale's ends. On this scale, from 0 to π/2, errors are of one size."""
    return np.asarray(np.arcsin(np.sqrt(ratings / 100)))


def unstretched(values: Values) -> Values:
    return np.asarray(100 * np.sin(np.clip(values, 0, np.pi / 2)) ** 2)
