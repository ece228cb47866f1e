"""The frequency scales of the descriptors, and power by band of modulation."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from voxscreen.acoustics.audio.framing import Samples, Values, batches, ramp, row_means

TELEPHONE_TOP_HZ = 3400
TOP_HZ = 7000

# OpenBLAS keeps a matrix product of up to this many terms on one thread.
_ONE_THREAD = 1 << 18


class Block(NamedTuple):
    """Related descriptors. With `top_hz`, they have one row a band, and it gives each band's upper edge."""

    values: Values
    top_hz: Values | None = None


def mel_steps_hz(low_hz: float, high_hz: float, count: int) -> Values:
    mels = np.linspace(np.log1p(low_hz / 700), np.log1p(high_hz / 700), count)
    return np.asarray(np.round(700 * np.expm1(mels)))


def log(power: Values) -> Values:
    """With a floor 90 dB down, under which there is only rounding noise."""
    return np.asarray(np.log(power + 1e-9))


def weighted_sums(rows: Values, weights: Values) -> Values:
    """`rows @ weights.T`, but never split over threads, which would change the last bits of the result."""
    if rows.ndim == 1 or len(weights) == 1:
        return np.asarray(np.vecdot(rows[..., None, :], weights))
    rows = np.ascontiguousarray(rows)
    sums = np.empty((len(rows), len(weights)), np.result_type(rows, weights))
    for batch in batches(len(rows), max(_ONE_THREAD // weights.size, 1)):
        np.matmul(rows[batch], weights.T, out=sums[batch])
    return sums


@lru_cache(maxsize=64)
def hann(length: int) -> Samples:
    """Periodic, so that a harmonic on a bin leaks into the next bin and no further."""
    return np.hanning(length + 1)[:-1].astype(np.float32)


def modulation(tracks: Values, rate_hz: float, edges_hz: tuple[float, ...]) -> Values:
    """The log variance that each of (tracks, steps) has between each two edges, about its straight trend."""
    steps = tracks.shape[1]
    time = ramp(steps)
    level = tracks - row_means(tracks)
    taper = np.minimum(1, 5 * (1.001 - np.abs(time)))
    wander = (level - (level @ time / (time @ time))[:, None] * time) * taper
    size = max(128, 1 << steps.bit_length())
    running = np.cumsum(np.abs(np.fft.rfft(wander, size, norm="ortho")) ** 2, axis=1, dtype=np.float64)
    bins = [min(int(edge * size / rate_hz), size // 2) for edge in edges_hz]
    return np.asarray(np.log((running[:, bins[1:]] - running[:, bins[:-1]]) / (taper @ taper) + 1e-10))
