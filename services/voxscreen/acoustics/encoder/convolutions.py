"""The encoder's seven convolutions, which turn samples into frames of 20 ms.

The second is the dearest, and plain rounding spoils it, because its terms nearly cancel. But the GELU before
it is z/2 + z·erf(z/√2)/2. The straight parts are all sums of the same ten samples, so they cost little to
keep exact. The bent parts are so alike that half of them stand in for all.
"""

from collections.abc import Callable

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from onnx import TensorProto

from voxscreen.acoustics.encoder.nodes import ZERO_AFTER_GELU, Nodes
from voxscreen.acoustics.encoder.rounding import Rounded, babble, compensated, rounded

Array = NDArray[np.float32]
Weight = Callable[[str], Array]
"""Gives a tensor by its published name."""

_NAME = "feature_extractor.conv_layers"
_COUNT = 7
_FIRST_STRIDE = 5
# Of 512. With 192 the log odds begin to move.
_BENT_CHANNELS = 256
_ROOT_HALF = 0.5**0.5


def convolved(nodes: Nodes, weight: Weight, samples: str) -> str:
    first, second, *others = (weight(f"{_NAME}.{layer}.conv.weight") for layer in range(_COUNT))
    gains, biases = (weight(f"{_NAME}.0.layer_norm.{part}") for part in ("weight", "bias"))
    rows = nodes.add("Gelu", _first_two(nodes, samples, first[:, 0].T, gains, biases, second))
    for filters in others:
        product = nodes.product(rows, rounded(_by_tap(filters)), ZERO_AFTER_GELU, taps=filters.shape[2])
        rows = nodes.add("Gelu", product)
    return rows


def _first_two(nodes: Nodes, samples: str, first: Array, gains: Array, biases: Array, second: Array) -> str:
    """The first one's outputs are normalised over time, which here is done to its filters instead."""
    add, taps = nodes.add, second.shape[2]
    windows = add("Concat", *nodes.under_taps(add("Reshape", samples, [-1, _FIRST_STRIDE]), 2, 1), axis=1)
    windows = add("Sub", windows, add("ReduceMean", windows, [0]))
    filters = add("Mul", add("Div", first, _spreads(nodes, windows, first)), gains)

    through_both = add("Reshape", add("MatMul", filters, second.T / 2), [-1, len(second)])
    under_both = add("Concat", *nodes.under_taps(windows, taps, 2), axis=1)
    straight = add("Gemm", under_both, through_both, second.sum(axis=2) @ biases / 2)

    kept, weights = _bent_weights(first, gains, second)
    filters = add("Mul", add("Gather", filters, kept, axis=1), np.float32(_ROOT_HALF))
    scaled = add("Gemm", windows, filters, biases[kept] * _ROOT_HALF)
    return add("Add", straight, nodes.product(add("Mul", scaled, add("Erf", scaled)), weights, 0, taps))


def _spreads(nodes: Nodes, windows: str, filters: Array) -> str:
    """The standard deviation of each filter's output. In doubles, as some pass next to nothing."""
    add, exact = nodes.add, filters.astype(np.float64)
    double = add("Cast", windows, to=TensorProto.DOUBLE)
    count = add("Cast", add("Shape", windows, end=1), to=TensorProto.DOUBLE)
    covariance = add("Div", add("Gemm", double, double, transA=1), count)
    variance = add("ReduceSum", add("Mul", add("MatMul", covariance, exact), exact), [0])
    return add("Cast", add("Sqrt", add("Add", variance, 1e-5)), to=TensorProto.FLOAT)


def _bent_weights(first: Array, gains: Array, second: Array) -> tuple[NDArray[np.intp], Rounded]:
    """The channels whose bend counts most, and the second convolution's weights for s·erf(s), s = z/√2."""
    outputs = sliding_window_view(babble(), len(first), axis=1)[:, ::_FIRST_STRIDE] @ first
    scaled = outputs * (gains * _ROOT_HALF / outputs.std(axis=1, keepdims=True))
    # Near enough to erf, for an example.
    bent = sliding_window_view(scaled * np.tanh(1.2 * scaled), second.shape[2], axis=1)[:, ::2]
    examples = bent.swapaxes(2, 3).reshape(-1, second[0].size)
    # Quiet frames count nearly as much as loud ones.
    examples /= np.linalg.norm(examples, axis=1, keepdims=True) ** 0.8
    kept = np.sort(np.argsort(gains**2 * np.linalg.norm(second, axis=(0, 2)))[-_BENT_CHANNELS:])
    rows = np.arange(second[0].size).reshape(-1, len(gains))[:, kept].ravel()
    return kept, compensated(_by_tap(second) * _ROOT_HALF, examples, rows)


def _by_tap(filters: Array) -> Array:
    """From (outputs, inputs, taps) to (taps × inputs, outputs)."""
    return filters.T.reshape(-1, len(filters))
