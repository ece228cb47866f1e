"""A point in a vowel that the sound itself fixes, so that frames do not move with the vowel's edges."""

from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from voxscreen.acoustics.audio.framing import moving_sum

_SEARCH_S = 0.8
_PULSE_S = 0.002


def strongest_pulse(samples: NDArray[np.floating[Any]], rate_hz: int) -> int:
    """The index of the strongest 2 ms or so near the middle of the vowel."""
    start = max(len(samples) - round(_SEARCH_S * rate_hz), 0) // 2
    middle = samples[start : len(samples) - start]
    longest = round(_PULSE_S * rate_hz)
    if len(middle) <= longest:
        return len(samples) // 2
    width = 1 << longest.bit_length() - 1
    energy = moving_sum(np.square(middle - middle.mean(), dtype=np.float32), width)
    # Without this arch a fading vowel would always peak at the edge of the search, which does move.
    return start + int((energy * _arch(len(energy))).argmax()) + width // 2 - 1


@lru_cache(maxsize=4)
def _arch(length: int) -> NDArray[np.float32]:
    position = np.arange(length, dtype=np.float32)
    return position * position[::-1]
