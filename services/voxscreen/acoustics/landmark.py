"""A point in a vowel that the sound itself fixes, so that frames do not move with the vowel's edges."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

_SEARCH_S = 0.8
_PULSE_S = 0.002


def strongest_pulse(samples: NDArray[np.floating[Any]], rate_hz: int) -> int:
    """The index of the strongest 2 ms near the middle of the vowel."""
    start = max(len(samples) - round(_SEARCH_S * rate_hz), 0) // 2
    middle = samples[start : len(samples) - start]
    width = round(_PULSE_S * rate_hz)
    if len(middle) <= width:
        return len(samples) // 2
    running = np.cumsum(np.square(middle - middle.mean()), dtype=np.float64)
    energy = running[width:] - running[:-width]
    # Without this arch a fading vowel would always peak at the edge of the search, which does move.
    position = np.arange(len(energy), dtype=np.float64)
    energy *= position * position[::-1]
    return start + int(energy.argmax()) + width // 2
