"""The first layers of wav2vec 2.0 (Baevski and others, 2020), written as an ONNX graph when they are fetched.

After any change here or in `rounding`, raise the number in `weights.FILE_NAME`.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from onnx import NodeProto, TensorProto, helper, numpy_helper

from voxscreen.acoustics.encoder.rounding import Rounded, babble, compensated, rounded

Array = NDArray[np.float32]
Weight = Callable[[str], Array]
"""Gives a tensor by its published name."""

# Of the twelve. The later ones know more of the words and less of the voice.
_LAYERS = 3
_CONVOLUTIONS = 7
_FIRST_STRIDE = 5
# Of the first convolution's 512. With 192 the log odds begin to move.
_BENT_CHANNELS = 256
# The byte that stands for 0. GELU's outputs are never far below it.
_ZERO_AFTER_GELU, _ZERO = 32, 128
_POSITION_GROUPS, _EXACT_REACH = 16, 6
# The positions' convolution reads normalised frames. They, and the sum of its outer taps, stay under this.
_LARGEST_POSITION = 10
_HEADS, _WIDTH = 12, 768


def serialised(weight: Weight) -> bytes:
    """From `samples` as (samples,) to `state0`, `units1`, `state1`... as (frames, units)."""
    graph = _Graph(weight)
    state = graph.dense("feature_projection.projection", graph.convolutions("samples"))
    state = graph.normalised("encoder.layer_norm", graph.add("Add", state, graph.positions(state)))
    layers = {"state0": state}
    for layer in range(1, _LAYERS + 1):
        name = f"encoder.layers.{layer - 1}"
        attended = graph.attention(f"{name}.attention", state)
        state = graph.normalised(f"{name}.layer_norm", graph.add("Add", state, attended))
        gains = weight(f"{name}.layer_norm.weight")
        units = graph.gelu(graph.dense(f"{name}.feed_forward.intermediate_dense", state, gains=gains))
        layers[f"units{layer}"] = units
        if layer < _LAYERS:
            narrowed = graph.dense(f"{name}.feed_forward.output_dense", units, _ZERO_AFTER_GELU)
            state = graph.normalised(f"{name}.final_layer_norm", graph.add("Add", state, narrowed))
            layers[f"state{layer}"] = state
    nodes = [*graph.nodes, *(helper.make_node("Identity", [value], [name]) for name, value in layers.items())]
    samples, *outputs = (
        helper.make_tensor_value_info(n, TensorProto.FLOAT, None) for n in ("samples", *layers)
    )
    model = helper.make_model(
        helper.make_graph(nodes, "wav2vec2", [samples], outputs, graph.constants),
        opset_imports=[helper.make_opsetid("", 20), helper.make_opsetid("com.microsoft", 1)],
        ir_version=9,
    )
    return bytes(model.SerializeToString())


def _by_tap(filters: Array) -> Array:
    """From (outputs, inputs, taps) to (taps × inputs, outputs)."""
    return filters.T.reshape(-1, len(filters))


def _bent_weights(first: Array, gains: Array, second: Array) -> tuple[NDArray[np.intp], Rounded]:
    """The channels whose bend counts most, and the second convolution's weights for s·erf(s), s = z/√2."""
    outputs = sliding_window_view(babble(), len(first), axis=1)[:, ::_FIRST_STRIDE] @ first
    scaled = outputs * (gains * 0.5**0.5 / outputs.std(axis=1, keepdims=True))
    # Near enough to erf, for an example.
    bent = sliding_window_view(scaled * np.tanh(1.2 * scaled), second.shape[2], axis=1)[:, ::2]
    examples = bent.swapaxes(2, 3).reshape(-1, second[0].size)
    # Quiet frames count nearly as much as loud ones.
    examples /= np.linalg.norm(examples, axis=1, keepdims=True) ** 0.8
    kept = np.sort(np.argsort(gains**2 * np.linalg.norm(second, axis=(0, 2)))[-_BENT_CHANNELS:])
    rows = np.arange(second[0].size).reshape(-1, len(gains))[:, kept].ravel()
    return kept, compensated(_by_tap(second) * 0.5**0.5, examples, rows)


class _Graph:
    """Each method adds nodes, and takes and returns the names of values."""

    def __init__(self, weight: Weight) -> None:
        self._weight = weight
        self.nodes: list[NodeProto] = []
        self.constants: list[TensorProto] = []

    def add(self, operator: str, *inputs: Any, **attributes: Any) -> str:
        """An input that is not a name is a constant."""
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        self.nodes.append(helper.make_node(operator, names, [f"value{len(self.nodes)}"], **attributes))
        return self.nodes[-1].output[0]

    def _constant(self, value: Any) -> str:
        self.constants.append(numpy_helper.from_array(np.asarray(value), f"constant{len(self.constants)}"))
        return self.constants[-1].name

    def convolutions(self, samples: str) -> str:
        name = "feature_extractor.conv_layers"
        first, second, *others = (
            self._weight(f"{name}.{layer}.conv.weight") for layer in range(_CONVOLUTIONS)
        )
        rows = self.gelu(
            self._first_two(samples, first[:, 0].T, *self._affine(f"{name}.0.layer_norm"), second)
        )
        for filters in others:
            rows = self.gelu(
                self._halved(rows, filters.shape[2], rounded(_by_tap(filters)), _ZERO_AFTER_GELU)
            )
        return self.normalised("feature_projection.layer_norm", rows)

    def _first_two(self, samples: str, first: Array, gains: Array, biases: Array, second: Array) -> str:
        """The first convolution, its normalisation and its GELU, and then the second, which costs the most.

        GELU(z) is z/2 + z·erf(z/√2)/2. The straight parts of the channels nearly cancel in the second
        convolution, so they are kept exact, which is cheap: all are sums of the same ten samples.
        """
        halves = self.add("Reshape", samples, [-1, _FIRST_STRIDE])
        windows = self.add("Concat", *self._under_taps(halves, 2, stride=1), axis=1)
        windows = self.add("Sub", windows, self.add("ReduceMean", windows, [0]))
        filters = self.add("Mul", self.add("Div", first, self._spreads(windows, first)), gains)

        through = self.add("Reshape", self.add("MatMul", filters, second.T / 2), [-1, len(second)])
        taps = self.add("Concat", *self._under_taps(windows, second.shape[2]), axis=1)
        straight = self.add("Gemm", taps, through, second.sum(axis=2) @ biases / 2)

        kept, weights = _bent_weights(first, gains, second)
        filters = self.add("Mul", self.add("Gather", filters, kept, axis=1), np.float32(0.5**0.5))
        scaled = self.add("Gemm", windows, filters, biases[kept] * 0.5**0.5)
        bent = self.add("Mul", scaled, self.add("Erf", scaled))
        return self.add("Add", straight, self._halved(bent, second.shape[2], weights, zero=0))

    def _spreads(self, windows: str, filters: Array) -> str:
        """The standard deviation of each filter's output. In doubles, as some pass next to nothing."""
        double = self.add("Cast", windows, to=TensorProto.DOUBLE)
        count = self.add("Cast", self.add("Shape", windows, end=1), to=TensorProto.DOUBLE)
        covariance = self.add("Div", self.add("Gemm", double, double, transA=1), count)
        exact = filters.astype(np.float64)
        variance = self.add("ReduceSum", self.add("Mul", self.add("MatMul", covariance, exact), exact), [0])
        return self.add("Cast", self.add("Sqrt", self.add("Add", variance, 1e-5)), to=TensorProto.FLOAT)

    def _under_taps(self, rows: str, taps: int, stride: int = 2) -> list[str]:
        return [
            self.add("Slice", rows, [tap], [tap + 1 - taps or 2**31], [0], [stride]) for tap in range(taps)
        ]

    def _halved(self, rows: str, taps: int, weights: Rounded, zero: int) -> str:
        """A convolution with a stride of two."""
        steps = self.add("Max", *self._under_taps(self._steps(rows, zero), taps))
        return self._product(self._under_taps(rows, taps), steps, weights, zero)

    def positions(self, state: str) -> str:
        """The middle taps are up to a hundred times the others, and only those are kept exact."""
        name = "encoder.pos_conv_embed.conv"
        direction, length = self._weight(f"{name}.weight_v"), self._weight(f"{name}.weight_g")
        norms = np.sqrt(np.square(direction, dtype=np.float64).sum((0, 1), keepdims=True))
        filters = (direction * (length / norms)).astype(np.float32)
        signal = self.add("Unsqueeze", self.add("Transpose", state), [0])

        def convolved(operator: str, reach: int, *inputs: Any) -> str:
            return self.add(operator, *inputs, group=_POSITION_GROUPS, pads=[reach, reach - 1])

        reach = filters.shape[2] // 2
        middle = slice(reach - _EXACT_REACH, reach + _EXACT_REACH)
        near = convolved("Conv", _EXACT_REACH, signal, filters[..., middle], self._weight(f"{name}.bias"))
        filters[..., middle] = 0
        whole, steps = rounded(filters.reshape(len(filters), -1).T)
        byte = (np.float32(_LARGEST_POSITION / 127), np.uint8(_ZERO))
        given = (self.add("QuantizeLinear", signal, *byte), *byte)
        far = convolved(
            "QLinearConv", reach, *given, whole.T.reshape(filters.shape), steps, np.int8(0), *byte
        )
        both = self.add("Add", near, self.add("DequantizeLinear", far, *byte))
        return self.gelu(self.add("Transpose", self.add("Squeeze", both, [0])))

    def attention(self, name: str, state: str) -> str:
        parts = (self.add("Unsqueeze", self.dense(f"{name}.{part}_proj", state), [0]) for part in "qkv")
        mixed = self.add("MultiHeadAttention", *parts, num_heads=_HEADS, domain="com.microsoft")
        return self.dense(f"{name}.out_proj", self.add("Reshape", mixed, [-1, _WIDTH]))

    def dense(self, name: str, rows: str, zero: int = _ZERO, gains: Array | None = None) -> str:
        """`gains` are those of the normalisation before. Its few loud units would coarsen all the others."""
        weights, bias = self._affine(name)
        if gains is not None:
            loudness = np.maximum(np.abs(gains), np.median(np.abs(gains)))
            rows, weights = self.add("Div", rows, loudness), weights * loudness
        return self.add("Add", self._product([rows], self._steps(rows, zero), rounded(weights.T), zero), bias)

    def normalised(self, name: str, rows: str) -> str:
        return self.add("LayerNormalization", rows, *self._affine(name))

    def gelu(self, values: str) -> str:
        return self.add("Gelu", values)

    def _affine(self, name: str) -> tuple[Array, Array]:
        return self._weight(f"{name}.weight"), self._weight(f"{name}.bias")

    def _steps(self, rows: str, zero: int) -> str:
        """For each row, the step with which it fits into a byte where `zero` stands for 0."""
        steps = [self.add("Div", self.add("ReduceMax", rows, [1]), np.float32(255 - zero))]
        if zero:
            steps.append(self.add("Div", self.add("ReduceMin", rows, [1]), np.float32(-zero)))
        return self.add("Max", *steps, np.float32(1e-12))

    def _product(self, parts: list[str], steps: str, weights: Rounded, zero: int) -> str:
        """The parts side by side, times the weights, in whole numbers.

        Each row has its own step, or quiet frames would be lost.
        """
        flat = self.add("Squeeze", steps, [1])
        zeros = self.add("Expand", np.uint8(zero), self.add("Shape", flat))
        rows = self.add(
            "Concat", *(self.add("QuantizeLinear", part, flat, zeros, axis=0) for part in parts), axis=1
        )
        product = self.add(
            "MatMulIntegerToFloat",
            rows,
            weights.whole,
            np.float32(1),
            weights.steps,
            np.uint8(zero),
            domain="com.microsoft",
        )
        return self.add("Mul", product, steps)
