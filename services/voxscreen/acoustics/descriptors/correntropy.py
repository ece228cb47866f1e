"""Correntropy spectral density (CSD). docs/methods.md gives the choices made where the paper is silent."""

import math
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from voxscreen.acoustics.audio.framing import quick_size
from voxscreen.acoustics.audio.resampling import resample
from voxscreen.acoustics.descriptors.landmark import strongest_pulse

RATE_HZ = 25_000
BINS = 50
SCREEN_SIGMA, SCREEN_LENGTH = 0.77, 1000
SUBTYPE_SIGMA, SUBTYPE_LENGTH = 1.77, 1300
SCREEN_BIN_HZ = RATE_HZ / SCREEN_LENGTH
SMALLEST_SIGMA = 0.1

_KERNEL_ERROR = 1e-5
# The resampler rings where its input is cut, so it is given this much more on each side.
_MARGIN_S = 0.008

Samples = NDArray[np.floating[Any]]


def csd_descriptors(samples: Samples, rate_hz: int) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """The descriptors for screening and for the subtype, each (50,), from the middle of the vowel.

    Gain, polarity and offset have no effect.
    """
    middle = middle_stretch(samples, rate_hz, SUBTYPE_LENGTH)
    return (
        csd(middle, sigma=SCREEN_SIGMA, length=SCREEN_LENGTH),
        csd(middle, sigma=SUBTYPE_SIGMA, length=SUBTYPE_LENGTH),
    )


def middle_stretch(samples: Samples, rate_hz: int, length: int) -> Samples:
    """`length` samples at 25 kHz around the strongest pulse near the middle, or all of a shorter vowel."""
    count = math.ceil((length / RATE_HZ + 2 * _MARGIN_S) * rate_hz)
    start = max(min(strongest_pulse(samples, rate_hz) - count // 2, len(samples) - count), 0)
    needed = samples[start : start + count]
    return _middle(resample((needed - needed.mean()).astype(np.float32), rate_hz, RATE_HZ), length)


def csd(stretch: Samples, *, sigma: float, length: int) -> NDArray[np.float32]:
    """The first 50 bins of the CSD of the middle `length` samples of a stretch at 25 kHz."""
    return _descriptor(centred_correntropy(_normalised(stretch, length), sigma), length)


def correlation_density(stretch: Samples, *, length: int) -> NDArray[np.float32]:
    """The paper's control: the same descriptor with the product x[n]·x[n−m] in place of the kernel."""
    return _descriptor(_centred_lag_means(_normalised(stretch, length)[None]), length)


def centred_correntropy(x: Samples, sigma: float) -> Samples:
    """V(m) = mean of k(x[n] − x[n−m]), less the mean of k over all pairs, for m from 0 to N − 1.

    `x` lies within ±1, and k(d) = exp(−d²/2σ²). The kernel separates as k(a − b) = Σ f_p(a)·f_p(b) with
    f_p(a) = exp(−a²/2σ²)·(a/σ)^p/√p!, so V is a sum of a few autocorrelations, not of N² exponentials.

    From (N,) to (N,), with m in samples. Here k is 1 for equal samples and e⁻² for others, 0.568 on average:

    >>> centred_correntropy(np.array([1.0, -1.0, 1.0, -1.0]), sigma=1).round(3)
    array([ 0.432, -0.432,  0.432, -0.432])
    """
    if sigma < SMALLEST_SIGMA:
        raise ValueError(f"sigma is {sigma}; below {SMALLEST_SIGMA} the kernel's expansion underflows")
    scaled = x / sigma
    terms = np.empty((_term_count(sigma), len(x)), x.dtype)
    terms[0] = np.exp(-0.5 * scaled**2)
    for power in range(1, len(terms)):
        np.multiply(terms[power - 1], scaled / math.sqrt(power), out=terms[power])
    return _centred_lag_means(terms)


def _centred_lag_means(terms: Samples) -> Samples:
    count = terms.shape[1]
    # Twice the length keeps lags from wrapping round, and numpy transforms four rows side by side.
    size = quick_size(2 * count)
    rows = np.zeros((-(-len(terms) // 4) * 4, size), terms.dtype)
    rows[: len(terms), :count] = terms
    power = (np.abs(np.fft.rfft(rows, norm="ortho")) ** 2).sum(axis=0).astype(np.float64) * size
    centred: Samples = np.fft.irfft(power, size)[:count] / np.arange(count, 0, -1) - power[0] / count**2
    return centred


@lru_cache(maxsize=64)
def _term_count(sigma: float) -> int:
    """The expansion is worst at a = b = 1, where its terms are Poisson probabilities of mean 1/σ²."""
    mean = sigma**-2
    count, term, missing = 0, math.exp(-mean), 1.0
    # Centring leaves values of the order of 1/σ², so a wide kernel needs a smaller absolute error.
    while missing > _KERNEL_ERROR * min(mean, 1):
        missing -= term
        count += 1
        term *= mean / count
    return count


def _descriptor(centred: Samples, length: int) -> NDArray[np.float32]:
    return np.abs(np.fft.rfft(centred, length)[:BINS]).astype(np.float32)


def _normalised(stretch: Samples, length: int) -> Samples:
    x = _middle(stretch, length).astype(np.float32)
    x -= x.mean()
    x /= np.abs(x).max() or 1.0
    return x


def _middle(samples: Samples, length: int) -> Samples:
    start = max(len(samples) - length, 0) // 2
    return samples[start : start + length]
