"""Changing the sample rate."""

import numpy as np
import soxr

from voxscreen.acoustics.audio.framing import Samples, Values


def resample(samples: Values, from_hz: float, to_hz: float) -> Samples:
    """One channel at another rate, as float32. Equal rates cost nothing."""
    single = np.ascontiguousarray(samples, np.float32)
    if from_hz == to_hz:
        return single
    resampled: Samples = soxr.resample(single, from_hz, to_hz)
    return resampled
