"""One side of a recording, brought to the analysis rate with its gain, offset and padding taken away."""

import numpy as np

from voxscreen.acoustics.audio.framing import RATE_HZ, Samples
from voxscreen.acoustics.audio.resampling import resample

_DRIFT_BLOCK = 80
# A low-pass that is half down at 16 Hz, and leaves 50 Hz and above alone.
_DRIFT_TAPER = np.hanning(15)[1:-1]
# Each block is shared between the knots at its two ends, so that no harmonic aliases into the drift.
_RAMP = (np.arange(_DRIFT_BLOCK, dtype=np.float32) + 0.5) / _DRIFT_BLOCK


def condition(side: Samples, rate_hz: int) -> tuple[Samples, float]:
    """The samples, peaking near 1, and the time at which they start. A flat side gives no samples."""
    start = _padding(side)
    if start == len(side):
        return np.empty(0, np.float32), 0.0
    kept = side[start : len(side) - _padding(side[::-1])]
    if len(kept) * RATE_HZ < _DRIFT_BLOCK * rate_hz:
        return np.empty(0, np.float32), 0.0
    kept = kept - kept.mean()
    kept /= max(kept.max(), -kept.min(), 1e-30)
    return resample(kept, rate_hz, RATE_HZ), start / rate_hz


def _padding(side: Samples) -> int:
    """The length of the constant run that the side starts with."""
    if len(side) > 1 and side[0] != side[1]:
        return 0
    moved = side != side[0]
    first = int(moved.argmax())
    return first if moved[first] else len(side)


def without_drift(samples: Samples) -> Samples:
    """Handling noise and, in an EGG, the larynx's own movement can be far larger than the vibration."""
    count = -(-len(samples) // _DRIFT_BLOCK)
    blocks = np.zeros((count, _DRIFT_BLOCK), np.float32)
    blocks.ravel()[: len(samples)] = samples
    knots, weights = np.zeros(count + 1), np.full(count + 1, float(_DRIFT_BLOCK))
    knots[:-1] = np.vecdot(blocks, 1 - _RAMP)
    knots[1:] += np.vecdot(blocks, _RAMP)
    weights[::count] /= 2
    reach = len(_DRIFT_TAPER) // 2
    drift = (np.convolve(knots, _DRIFT_TAPER) / np.convolve(weights, _DRIFT_TAPER))[reach:-reach]
    drift = drift.astype(np.float32)
    blocks -= drift[:-1, None] + (drift[1:] - drift[:-1])[:, None] * _RAMP
    return blocks.ravel()[: len(samples)]
