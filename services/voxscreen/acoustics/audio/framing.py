"""The analysis rate, and the cutting of a signal into frames."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import NDArray

Samples = NDArray[np.float32]
Values = NDArray[np.floating[Any]]

RATE_HZ = 16_000
HOP = 160
HOP_S = HOP / RATE_HZ
# Keeps logarithms and ratios finite on digital silence. Signals are scaled to about 1 before analysis.
TINY = 1e-20
_QUICK_SIZES = np.sort(np.outer((16, 18, 20, 24, 25, 27, 30), 2 ** np.arange(2, 22)), axis=None)


@contextmanager
def small_buffers() -> Iterator[None]:
    """numpy copies rows that are shorter than its buffer into it, which here takes longer than the sums."""
    with np.errstate():
        np.setbufsize(512)
        yield


def frames(samples: Samples, length: int, hop: int = HOP) -> Samples:
    """A (frames, length) view with no copy. A signal shorter than one frame is padded to one.

    `length` and `hop` are in samples. Samples after the last whole frame are left out.

    >>> frames(np.arange(8, dtype=np.float32), length=3, hop=2)
    array([[0., 1., 2.],
           [2., 3., 4.],
           [4., 5., 6.]], dtype=float32)
    """
    if len(samples) < length:
        samples = np.pad(samples, (0, length - len(samples)))
    samples = np.ascontiguousarray(samples)
    count = (len(samples) - length) // hop + 1
    # `sliding_window_view` gives the same, but its checks add 3% to the time of a report.
    return np.ndarray((count, length), samples.dtype, samples, 0, (hop * samples.itemsize, samples.itemsize))


def padded(samples: Samples, before: int, after: int) -> Samples:
    return np.concatenate((np.zeros(before, np.float32), samples, np.zeros(after, np.float32)))


def batches(count: int, size: int = 128) -> Iterator[slice]:
    """Rows in groups that stay in the processor's cache, so that time and memory are linear in length.

    They also keep matrix products too small for BLAS to start threads, which would cost more than they save.
    """
    return (slice(start, min(start + size, count)) for start in range(0, count, size))


def quick_size(length: int) -> int:
    """At least `length`, with only small prime factors: other sizes take several times as long to transform.

    >>> quick_size(20_000)
    20480
    """
    return int(_QUICK_SIZES[_QUICK_SIZES.searchsorted(length)])


def spectra(rows: Samples, size: int) -> NDArray[np.complex64]:
    """The transform of each row, padded with zeros to `size` and divided by its square root."""
    # numpy transforms several rows at once only if it need not pad them, and in single precision only if
    # the norm is not its default. Each of the two doubles the speed.
    if rows.shape[-1] < size:
        whole = np.zeros((*rows.shape[:-1], size), np.float32)
        whole[..., : rows.shape[-1]] = rows
        rows = whole
    return np.asarray(np.fft.rfft(rows, size, norm="ortho"))


def tapered(rows: Samples, taper: Samples, size: int) -> Samples:
    """Each row times the taper, padded with zeros to `size`."""
    whole = np.zeros((len(rows), size), np.float32)
    np.multiply(rows, taper, out=whole[:, : len(taper)])
    return whole


def power_spectra(rows: Samples, size: int, bins: int | None = None) -> Samples:
    """The squared magnitude of the first `bins` bins of each row, on an arbitrary scale."""
    power: Samples = np.abs(spectra(rows, size)[..., :bins])
    power *= power
    return power


def decibels(power: Values) -> Values:
    levels: Values = 10 * np.log10(power + TINY)
    return levels


def moving_mean(values: Values, width: int) -> Values:
    """The mean of every `width` consecutive rows; the result is `width - 1` rows shorter."""
    running = np.zeros((len(values) + 1, *values.shape[1:]))
    np.cumsum(values, axis=0, dtype=np.float64, out=running[1:])
    return (running[width:] - running[:-width]) / width


def moving_sum(values: Samples, width: int) -> Samples:
    """The sum of every `width` consecutive values along the last axis.

    It adds sums of 1, 2, 4... neighbours, which is several times quicker than a running sum.

    >>> moving_sum(np.arange(6, dtype=np.float32), 3)
    array([ 3.,  6.,  9., 12.], dtype=float32)
    """
    sums, covered = values, 1
    for bit in f"{width:b}"[1:]:
        sums = sums[..., covered:] + sums[..., :-covered]
        covered *= 2
        if bit == "1":
            sums = sums[..., :-1] + values[..., covered:]
            covered += 1
    return sums


def row_means(rows: Samples) -> Samples:
    """As (rows, 1). A dot product spares the overhead of `mean`."""
    count = rows.shape[1]
    return np.asarray(np.vecdot(rows, np.full(count, 1 / count, np.float32))[:, None])


def variance(samples: Values) -> float:
    """A dot product spares `var` two of its passes, and most of its overhead."""
    centred = samples - samples.sum() / len(samples)
    return float(centred @ centred) / len(samples)


def ramp(length: int) -> Samples:
    """From -1 to 1 in equal steps. A report needs several, and this spares the checks of `linspace`."""
    return np.divide(np.arange(1 - length, length, 2), max(length - 1, 1), dtype=np.float32)


def median(values: Values) -> Values:
    """Along the last axis. Sorting short rows is several times quicker than `numpy.median`."""
    ordered = np.sort(values)
    count = ordered.shape[-1]
    return (ordered[..., (count - 1) // 2] + ordered[..., count // 2]) / 2


def runs(mask: NDArray[np.bool_]) -> list[tuple[int, int]]:
    """The start and the exclusive end of each run of true values."""
    bounded = np.zeros(len(mask) + 2, bool)
    bounded[1:-1] = mask
    edges = (bounded[1:] != bounded[:-1]).nonzero()[0].tolist()
    return list(zip(edges[::2], edges[1::2], strict=True))


def vertex(before: Values, peak: Values, after: Values) -> tuple[Values, Values]:
    """The offset in samples and the height of the parabola through three points around a peak."""
    slope = 0.5 * (after - before)
    offset = np.minimum(np.maximum(slope / np.maximum(2 * peak - before - after, TINY), -0.5), 0.5)
    return offset, peak + 0.5 * slope * offset
