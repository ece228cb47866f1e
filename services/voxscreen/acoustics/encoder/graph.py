"""The first layers of wav2vec 2.0 (Baevski and others, 2020), written as an ONNX graph when they are fetched.

After any change here, raise the number in `weights.FILE_NAME`.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import NodeProto, TensorProto, helper, numpy_helper

Weight = Callable[[str], NDArray[np.float32]]
"""Gives a tensor by its published name."""

# Of the twelve. The later ones know more of the words and less of the voice.
_LAYERS = 3
_TAPS = (10, 3, 3, 3, 3, 2, 2)
_FIRST_STRIDE = 5
_POSITION_GROUPS, _POSITION_TAPS = 16, 128
_HEADS, _WIDTH = 12, 768
# With a weight of eight bits, two products can overflow on a processor that has AVX2 and no VNNI.
_LARGEST_WEIGHT = 63


def serialised(weight: Weight) -> bytes:
    """From `samples` as (1, 1, samples) to `state0`, `units1`, `state1`... as (frames, units)."""
    graph = _Graph(weight)
    state = graph.dense("feature_projection.projection", graph.convolutions("samples"))
    state = graph.normalised("encoder.layer_norm", graph.add("Add", state, graph.positions(state)))
    layers = {"state0": state}
    for layer in range(1, _LAYERS + 1):
        name = f"encoder.layers.{layer - 1}"
        attended = graph.attention(f"{name}.attention", state)
        state = graph.normalised(f"{name}.layer_norm", graph.add("Add", state, attended))
        units = graph.gelu(graph.dense(f"{name}.feed_forward.intermediate_dense", state))
        layers[f"units{layer}"] = units
        if layer < _LAYERS:
            narrowed = graph.dense(f"{name}.feed_forward.output_dense", units)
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
        """The second one's terms nearly cancel, so in whole numbers it would move the log odds by 0.4."""
        name = "feature_extractor.conv_layers"
        filters = [self._weight(f"{name}.{layer}.conv.weight") for layer in range(len(_TAPS))]
        signal = self.add("Conv", samples, filters[0], strides=[_FIRST_STRIDE])
        signal = self.gelu(self.add("InstanceNormalization", signal, *self._affine(f"{name}.0.layer_norm")))
        signal = self.gelu(self.add("Conv", signal, filters[1], strides=[2]))
        rows = self.add("Transpose", self.add("Squeeze", signal, [0]))
        for taps, weights in zip(_TAPS[2:], filters[2:], strict=True):
            under_taps = (
                self.add("Slice", rows, [tap], [tap + 1 - taps or 2**31], [0], [2]) for tap in range(taps)
            )
            side_by_side = self.add("Concat", *under_taps, axis=1)
            rows = self.gelu(self._product(side_by_side, weights.swapaxes(1, 2).reshape(len(weights), -1)))
        return self.normalised("feature_projection.layer_norm", rows)

    def positions(self, state: str) -> str:
        name = "encoder.pos_conv_embed.conv"
        direction, length = self._weight(f"{name}.weight_v"), self._weight(f"{name}.weight_g")
        norms = np.sqrt(np.square(direction, dtype=np.float64).sum((0, 1), keepdims=True))
        signal = self.add(
            "Conv",
            self.add("Unsqueeze", self.add("Transpose", state), [0]),
            (direction * (length / norms)).astype(np.float32),
            self._weight(f"{name}.bias"),
            group=_POSITION_GROUPS,
            pads=[_POSITION_TAPS // 2, _POSITION_TAPS // 2 - 1],
        )
        return self.gelu(self.add("Transpose", self.add("Squeeze", signal, [0])))

    def attention(self, name: str, state: str) -> str:
        parts = (self.add("Unsqueeze", self.dense(f"{name}.{part}_proj", state), [0]) for part in "qkv")
        mixed = self.add("MultiHeadAttention", *parts, num_heads=_HEADS, domain="com.microsoft")
        return self.dense(f"{name}.out_proj", self.add("Reshape", mixed, [-1, _WIDTH]))

    def dense(self, name: str, rows: str) -> str:
        weights, bias = self._affine(name)
        return self.add("Add", self._product(rows, weights), bias)

    def normalised(self, name: str, rows: str) -> str:
        return self.add("LayerNormalization", rows, *self._affine(name))

    def gelu(self, values: str) -> str:
        return self.add("Gelu", values, approximate="tanh")

    def _affine(self, name: str) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        return self._weight(f"{name}.weight"), self._weight(f"{name}.bias")

    def _product(self, rows: str, weights: NDArray[np.float32]) -> str:
        """`rows @ weights.T` in whole numbers. Each row has its own scale, or quiet frames would be lost."""
        steps = np.abs(weights).max(axis=1) / _LARGEST_WEIGHT
        peaks = self.add("Add", self.add("ReduceMax", self.add("Abs", rows), [1]), np.float32(1e-9))
        whole = np.rint(weights.T / steps).astype(np.int8)
        levelled = self.add("Div", rows, peaks)
        product = self.add("DynamicQuantizeMatMul", levelled, whole, steps, domain="com.microsoft")
        return self.add("Mul", product, peaks)
