"""Whether a model has heard a recording. It knows one again in any lossless file, and never a speaker."""

from collections.abc import Iterable

import numpy as np

from voxscreen.acoustics.audio.framing import Values
from voxscreen.acoustics.features import ChannelFeatures
from voxscreen.screening.analysis import Features
from voxscreen.screening.model import Model

_FINGERPRINT_BINS = 12
_SAME_SOUND = 2e-3
# As a share of the usual squared distance to a landmark. In the corpora no two vowels are nearer than 0.04.
_SAME_LANDMARK = 0.005


def fingerprints(recordings: Iterable[ChannelFeatures]) -> Values:
    """Of those that have descriptors."""
    found = [f.arrays["csd_screen"][:_FINGERPRINT_BINS] for f in recordings if "csd_screen" in f.arrays]
    return np.log(np.abs(np.array(found, np.float32).reshape(-1, _FINGERPRINT_BINS)) + 0.01)


def place_among(known: Values | None, features: ChannelFeatures) -> int | None:
    """Which of some fingerprints is this recording's."""
    own = fingerprints([features])
    if known is None or not len(known) or not len(own):
        return None
    distances = np.abs(known - own).max(axis=1)
    return int(distances.argmin()) if distances.min() < _SAME_SOUND else None


def was_fitted_on(model: Model, sitting: Features) -> bool:
    """A vowel's regressor is made of its training recordings, so even release 0.1.0's models can tell."""
    for channel, features in sitting.items():
        known = {
            "voice": model.held_out.fingerprints if model.held_out else None,
            "speech": model.speech_fitted_on,
        }
        if place_among(known.get(channel), features) is not None:
            return True
        if features.usable and (fitted := model.channel(channel)):
            distances = fitted.narrow.distances(features)
            if distances.min() < _SAME_LANDMARK * np.median(distances):
                return True
    return False


def was_recalibrated_on(model: Model, sitting: Features) -> bool:
    return any(place_among(model.recalibrated_on, features) is not None for features in sitting.values())
