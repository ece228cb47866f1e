"""Weights as small whole numbers.

All is in doubles and from a frozen stream of random numbers, so that every machine gets the same ones.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from voxscreen.acoustics.audio.framing import RATE_HZ, Values

# With a weight of eight bits, two products can overflow on a processor that has AVX2 and no VNNI.
_LARGEST = 63
_DAMPING = 0.01
_PHONE, _PHONES, _SPEAKERS, _KNOTS = 160, 24, 16, 17


class Rounded(NamedTuple):
    whole: NDArray[np.int8]
    """(inputs, outputs)"""
    steps: NDArray[np.float32]
    """What 1 stands for in each output."""


def rounded(weights: Values) -> Rounded:
    """Each of (inputs, outputs) to its nearest step."""
    steps = np.abs(weights).max(axis=0) / _LARGEST
    return Rounded(np.rint(weights / steps).astype(np.int8), steps.astype(np.float32))


def compensated(weights: Values, inputs: Values, kept: NDArray[np.intp]) -> Rounded:
    """The `kept` rows of the weights, which also stand in for the others on (examples, inputs) like these.

    Rows are rounded in turn, and those to come make up for the error so far (Frantar and others, 2022).
    Here the inputs are alike, so the first row takes over from the second:

    >>> whole, steps = compensated(np.array([[1.0], [2.0]]), np.ones((1, 2)), np.array([0]))
    >>> (whole * steps).round(1)
    array([[3.]], dtype=float32)
    """
    products = inputs.T @ inputs
    products[np.diag_indices_from(products)] *= 1 + _DAMPING
    own = products[np.ix_(kept, kept)]
    wanted = np.linalg.solve(own, products[kept] @ weights)
    steps = np.abs(wanted).max(axis=0) / _LARGEST
    # The strongest inputs go first, while most others can still make up for them.
    order = np.argsort(own.diagonal(), kind="stable")
    factor = np.linalg.cholesky(own[np.ix_(order, order)])
    whole, errors = np.zeros(wanted.shape, np.int8), np.zeros(wanted.shape)
    for place, row in reversed(list(enumerate(order))):
        owed = factor[place:, place] @ errors[place:] / factor[place, place]
        whole[row] = np.clip(np.rint(wanted[row] / steps + owed), -_LARGEST, _LARGEST)
        errors[place] = wanted[row] / steps - whole[row]
    return Rounded(whole, steps.astype(np.float32))


def babble() -> Values:
    """(speakers, samples) of noise whose slope, formants and level change as widely as those of speech."""
    random = np.random.RandomState(0)
    hz = np.fft.rfftfreq(_PHONE, 1 / RATE_HZ)
    each = (_SPEAKERS, _PHONES, 1)
    slopes_db = random.uniform(4, 16, (_SPEAKERS, 1, 1)) + random.normal(0, 3, each)
    between = [np.interp(hz, np.linspace(0, hz[-1], _KNOTS), knot) for knot in np.eye(_KNOTS)]
    gains_db = random.normal(0, 10, (_SPEAKERS, _PHONES, _KNOTS)) @ between + random.normal(0, 10, each)
    gains_db -= slopes_db * np.log2(1 + hz / 500)
    noise = np.fft.rfft(random.normal(size=(_SPEAKERS, _PHONES, _PHONE)))
    sounds = np.fft.irfft(noise * 10 ** (gains_db / 20)).reshape(_SPEAKERS, -1)
    return np.asarray(sounds / sounds.std(axis=1, keepdims=True))
