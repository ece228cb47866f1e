"""Runs the encoder."""

import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from voxscreen.acoustics.audio.framing import Samples


class Network:
    def __init__(self, graph: Path) -> None:
        # Unless told so before it loads, onnxruntime reports to its maker.
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        import onnxruntime

        options = onnxruntime.SessionOptions()
        # Sums split over threads may round differently with the number of cores.
        options.intra_op_num_threads = 1
        # Every piece has a length of its own, so a plan of its memory would never be used again.
        options.enable_mem_pattern = False
        self._session = onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])

    def activations(self, samples: Samples, layers: Sequence[str]) -> list[Samples]:
        """The (frames, units) of each of those layers, from (samples,) at 16 kHz. A frame is 20 ms.

        The samples are a whole number of 10 ms. Memory grows with them, so give it a few seconds at a time.
        """
        standard = (samples - samples.mean()) / np.sqrt(samples.var() + 1e-7)
        return list(self._session.run(layers, {"samples": standard}))
