"""The first layers of wav2vec 2.0 (Baevski and others, 2020), written as an ONNX graph when they are fetched.

After any change to what it writes, raise the number in `weights.FILE_NAME`.
"""

import numpy as np

from voxscreen.acoustics.encoder.convolutions import Array, Weight, convolved
from voxscreen.acoustics.encoder.nodes import ZERO, ZERO_AFTER_GELU, Nodes
from voxscreen.acoustics.encoder.rounding import rounded

# Of the twelve. The later ones know more of the words and less of the voice.
_LAYERS = 3
_HEADS, _WIDTH = 12, 768
_POSITION_GROUPS, _EXACT_REACH = 16, 6
# The positions' convolution reads normalised frames. They, and the sum of its outer taps, stay under this.
_LARGEST_POSITION = 10


def serialised(weight: Weight) -> bytes:
    """From `samples` as (samples,) to `state0`, `units1`, `state1`... as (frames, units)."""
    graph = _Layers(weight)
    frames = graph.normalised("feature_projection.layer_norm", convolved(graph, weight, "samples"))
    state = graph.dense("feature_projection.projection", frames)
    state = graph.normalised("encoder.layer_norm", graph.add("Add", state, graph.positions(state)))
    layers = {"state0": state}
    for layer in range(1, _LAYERS + 1):
        name = f"encoder.layers.{layer - 1}"
        attended = graph.attention(f"{name}.attention", state)
        state = graph.normalised(f"{name}.layer_norm", graph.add("Add", state, attended))
        gains = weight(f"{name}.layer_norm.weight")
        units = graph.add("Gelu", graph.dense(f"{name}.feed_forward.intermediate_dense", state, gains=gains))
        layers[f"units{layer}"] = units
        if layer < _LAYERS:
            narrowed = graph.dense(f"{name}.feed_forward.output_dense", units, ZERO_AFTER_GELU)
            state = graph.normalised(f"{name}.final_layer_norm", graph.add("Add", state, narrowed))
            layers[f"state{layer}"] = state
    return graph.serialised("samples", layers)


class _Layers(Nodes):
    def __init__(self, weight: Weight) -> None:
        super().__init__()
        self._weight = weight

    def positions(self, state: str) -> str:
        """The middle taps are up to a hundred times the others, and only those are kept exact."""
        name = "encoder.pos_conv_embed.conv"
        direction, length = self._weight(f"{name}.weight_v"), self._weight(f"{name}.weight_g")
        norms = np.sqrt(np.square(direction, dtype=np.float64).sum((0, 1), keepdims=True))
        filters = (direction * (length / norms)).astype(np.float32)
        signal = self.add("Unsqueeze", self.add("Transpose", state), [0])

        def grouped(operator: str, reach: int, *inputs: object) -> str:
            return self.add(operator, *inputs, group=_POSITION_GROUPS, pads=[reach, reach - 1])

        reach = filters.shape[2] // 2
        middle = slice(reach - _EXACT_REACH, reach + _EXACT_REACH)
        near = grouped("Conv", _EXACT_REACH, signal, filters[..., middle], self._weight(f"{name}.bias"))
        filters[..., middle] = 0
        whole, steps = rounded(filters.reshape(len(filters), -1).T)
        byte = (np.float32(_LARGEST_POSITION / 127), np.uint8(ZERO))
        given = (self.add("QuantizeLinear", signal, *byte), *byte)
        far = grouped("QLinearConv", reach, *given, whole.T.reshape(filters.shape), steps, np.int8(0), *byte)
        both = self.add("Add", near, self.add("DequantizeLinear", far, *byte))
        return self.add("Gelu", self.add("Transpose", self.add("Squeeze", both, [0])))

    def attention(self, name: str, state: str) -> str:
        parts = (self.add("Unsqueeze", self.dense(f"{name}.{part}_proj", state), [0]) for part in "qkv")
        mixed = self.add("MultiHeadAttention", *parts, num_heads=_HEADS, domain="com.microsoft")
        return self.dense(f"{name}.out_proj", self.add("Reshape", mixed, [-1, _WIDTH]))

    def dense(self, name: str, rows: str, zero: int = ZERO, gains: Array | None = None) -> str:
        """`gains` are those of the normalisation before. Its few loud units would coarsen all the others."""
        weights, bias = self._affine(name)
        if gains is not None:
            loudness = np.maximum(np.abs(gains), np.median(np.abs(gains)))
            rows, weights = self.add("Div", rows, loudness), weights * loudness
        return self.add("Add", self.product(rows, rounded(weights.T), zero), bias)

    def normalised(self, name: str, rows: str) -> str:
        return self.add("LayerNormalization", rows, *self._affine(name))

    def _affine(self, name: str) -> tuple[Array, Array]:
        return self._weight(f"{name}.weight"), self._weight(f"{name}.bias")
