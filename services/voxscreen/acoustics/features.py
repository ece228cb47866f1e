"""What the signal worker hands to the ML worker for one channel."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from voxscreen.acoustics.descriptors import vector
from voxscreen.results.measures import Channel, EggMeasures, Problem, Value, VoiceMeasures

# Raise the first number whenever a change moves the vowel's edges, a measure or a published feature.
FEATURE_VERSION = f"1.{vector.VERSION}"


@dataclass(frozen=True, eq=False)
class ChannelFeatures:
    """When `usable` is false the channel needs a retake: `problems` says why, and there is nothing to score.

    `arrays` holds "glcm", "csd_screen", "csd_subtype" and the descriptors.
    """

    channel: Channel
    version: str
    usable: bool
    problems: tuple[Problem, ...]
    measures: VoiceMeasures | EggMeasures | None
    bandwidth_hz: float
    arrays: Mapping[str, NDArray[np.float32]]

    def to_bytes(self) -> bytes:
        """A line of JSON, then the arrays' bytes in the order that it lists them."""
        header = _Header(
            channel=self.channel,
            version=self.version,
            usable=self.usable,
            problems=self.problems,
            voice=self.measures if isinstance(self.measures, VoiceMeasures) else None,
            egg=self.measures if isinstance(self.measures, EggMeasures) else None,
            bandwidth_hz=self.bandwidth_hz,
            arrays={name: (array.dtype.str, array.shape) for name, array in self.arrays.items()},
        )
        return b"".join(
            (header.model_dump_json().encode(), b"\n", *(a.tobytes() for a in self.arrays.values()))
        )

    @classmethod
    def from_bytes(cls, data: bytes) -> "ChannelFeatures":
        line, _, body = data.partition(b"\n")
        header = _Header.model_validate_json(line)
        arrays, offset = {}, 0
        for name, (dtype, shape) in header.arrays.items():
            arrays[name] = np.frombuffer(body, dtype, math.prod(shape), offset).reshape(shape).copy()
            offset += arrays[name].nbytes
        return cls(
            channel=header.channel,
            version=header.version,
            usable=header.usable,
            problems=header.problems,
            measures=header.voice or header.egg,
            bandwidth_hz=header.bandwidth_hz,
            arrays=arrays,
        )

    def __eq__(self, other: object) -> bool:
        return isinstance(other, ChannelFeatures) and self.to_bytes() == other.to_bytes()


class _Header(Value):
    channel: Channel
    version: str
    usable: bool
    problems: tuple[Problem, ...]
    voice: VoiceMeasures | None
    egg: EggMeasures | None
    bandwidth_hz: float
    arrays: dict[str, tuple[str, tuple[int, ...]]]
