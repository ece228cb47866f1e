"""The part of a model that scores read speech, alone and beside the vowel."""

from dataclasses import dataclass

import numpy as np

from voxscreen.acoustics.audio.framing import Values
from voxscreen.acoustics.features import ChannelFeatures
from voxscreen.acoustics.measures.spectrum import NARROW_BAND_BELOW_HZ
from voxscreen.results.report import DECIMALS, ChannelScore
from voxscreen.screening.kernel_ridge import logistic
from voxscreen.screening.linear import Linear
from voxscreen.screening.published import Mixtures, NearestMean


@dataclass(frozen=True)
class Blend:
    """A weighted mean of the vowel's and the speech's log odds, calibrated again.

    A mean of probabilities is never surer than its parts, and two recordings that agree should be.
    """

    speech_share: float
    slope: float
    offset: float

    def probability(self, vowel: Values | float, speech: Values | float) -> Values:
        mean = (1 - self.speech_share) * log_odds(vowel) + self.speech_share * log_odds(speech)
        return logistic(self.slope * mean + self.offset)


EVEN = Blend(speech_share=0.5, slope=1.0, offset=0.0)
"""For when too few speakers had both."""


@dataclass(frozen=True)
class SpeechModel:
    """The regressors estimate the log odds of pathology at equal priors."""

    wide: Linear
    narrow: Linear
    """Also held steady against the loss of high frequencies, which costs a little accuracy."""
    mixtures: Mixtures
    csd: NearestMean
    with_vowel: Blend
    egg_weight: float
    egg_weight_with_vowel: float

    def score(self, features: ChannelFeatures) -> ChannelScore:
        regressor = self.wide if features.bandwidth_hz >= NARROW_BAND_BELOW_HZ else self.narrow
        return ChannelScore(
            probability=round(float(logistic(regressor.estimates(features)[0])), DECIMALS),
            weight=1.0,
            glcm_probability=round(self.mixtures.probability(features.block("glcm")), DECIMALS),
            csd_probability=round(self.csd.probability(features.block("csd_screen")), DECIMALS),
        )


def log_odds(probability: Values | float) -> Values:
    """Finite for a probability that was rounded to 0 or 1."""
    within = np.clip(probability, 10**-DECIMALS, 1 - 10**-DECIMALS)
    return np.asarray(np.log(within / (1 - within)))
