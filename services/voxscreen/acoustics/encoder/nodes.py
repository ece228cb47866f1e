"""Builds an ONNX graph whose matrix products are in whole numbers."""

from typing import Any

import numpy as np
from onnx import NodeProto, TensorProto, helper, numpy_helper

from voxscreen.acoustics.encoder.rounding import Rounded

ZERO, ZERO_AFTER_GELU = 128, 32
"""The byte that stands for 0. GELU's outputs are never far below it."""


class Nodes:
    """Each method adds nodes, and takes and returns the names of values. Rows are frames."""

    def __init__(self) -> None:
        self._nodes: list[NodeProto] = []
        self._constants: list[TensorProto] = []

    def add(self, operator: str, *inputs: Any, **attributes: Any) -> str:
        """An input that is not a name is a constant."""
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        self._nodes.append(helper.make_node(operator, names, [f"value{len(self._nodes)}"], **attributes))
        return self._nodes[-1].output[0]

    def under_taps(self, rows: str, taps: int, stride: int) -> list[str]:
        """For each tap of a convolution, the rows that it meets."""
        return [self.add("Slice", rows, [i], [i + 1 - taps or 2**31], [0], [stride]) for i in range(taps)]

    def product(self, rows: str, weights: Rounded, zero: int, taps: int = 1) -> str:
        """`rows @ weights`. With several taps it is a convolution that halves the rows.

        Each row is rounded with a step of its own, or quiet frames would be lost.
        """
        parts, steps = [rows], self._steps(rows, zero)
        if taps > 1:
            parts, steps = self.under_taps(rows, taps, 2), self.add("Max", *self.under_taps(steps, taps, 2))
        flat = self.add("Squeeze", steps, [1])
        zeros = self.add("Expand", np.uint8(zero), self.add("Shape", flat))
        parts = [self.add("QuantizeLinear", part, flat, zeros, axis=0) for part in parts]
        inputs = (self.add("Concat", *parts, axis=1), weights.whole, np.float32(1), weights.steps)
        product = self.add("MatMulIntegerToFloat", *inputs, np.uint8(zero), domain="com.microsoft")
        return self.add("Mul", product, steps)

    def serialised(self, given: str, outputs: dict[str, str]) -> bytes:
        nodes = [*self._nodes, *(helper.make_node("Identity", [value], [n]) for n, value in outputs.items())]
        first, *rest = (helper.make_tensor_value_info(n, TensorProto.FLOAT, None) for n in (given, *outputs))
        model = helper.make_model(
            helper.make_graph(nodes, "wav2vec2", [first], rest, self._constants),
            opset_imports=[helper.make_opsetid("", 20), helper.make_opsetid("com.microsoft", 1)],
            ir_version=9,
        )
        return bytes(model.SerializeToString())

    def _constant(self, value: Any) -> str:
        self._constants.append(numpy_helper.from_array(np.asarray(value), f"constant{len(self._constants)}"))
        return self._constants[-1].name

    def _steps(self, rows: str, zero: int) -> str:
        """For each row, the step with which it fits into a byte."""
        steps = [self.add("Div", self.add("ReduceMax", rows, [1]), np.float32(255 - zero))]
        if zero:
            steps.append(self.add("Div", self.add("ReduceMin", rows, [1]), np.float32(-zero)))
        return self.add("Max", *steps, np.float32(1e-12))
