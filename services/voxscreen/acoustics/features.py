"""What the signal worker hands to the ML worker for one channel."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import accumulate, pairwise

import numpy as np
from numpy.typing import NDArray

from voxscreen.acoustics import blocks
from voxscreen.errors import ModelError
from voxscreen.results.measures import (
    Channel,
    EggMeasures,
    Indices,
    Measures,
    PhonationMeasures,
    Problem,
    SpeechMeasures,
    Value,
    VoiceMeasures,
)

_REMEDY = "Extract the recording's features again."


@dataclass(frozen=True, eq=False)
class ChannelFeatures:
    """When `usable` is false the channel needs a retake: `problems` says why, and there is nothing to score.

    `arrays` holds blocks by the names in `blocks.VERSIONS`, each as this release defines it.
    """

    channel: Channel
    usable: bool
    problems: tuple[Problem, ...]
    measures: Measures | None
    bandwidth_hz: float
    arrays: Mapping[str, NDArray[np.float32]]
    span_s: tuple[float, float] = (0.0, 0.0)
    """Where the vowel starts and ends in the recording."""
    other_attempts: tuple["ChannelFeatures", ...] = ()
    """Further tries at the vowel in the same recording."""
    indices: Indices | None = None
    """Only when it was extracted beside its usable partner."""

    def block(self, name: str) -> NDArray[np.float32]:
        """Raises ModelError when these were stored by a release that lacked the block."""
        if name not in self.arrays:
            raise ModelError(f"These features lack the block {name}, which the model reads. {_REMEDY}")
        return self.arrays[name]

    def to_bytes(self) -> bytes:
        """A line of JSON, then the arrays' bytes in the order that it lists them, then each other attempt."""
        others = [attempt.to_bytes() for attempt in self.other_attempts]
        header = _Header(
            channel=self.channel,
            versions={name: blocks.VERSIONS[name] for name in (blocks.MEASURES, blocks.CPPS, *self.arrays)},
            usable=self.usable,
            # Only the codes are kept. Without the field, a worker of release 0.1.0 would fail the recording.
            problems=tuple(problem.model_copy(update={"message": ""}) for problem in self.problems),
            **{self.channel: self.measures},
            indices=self.indices,
            bandwidth_hz=self.bandwidth_hz,
            arrays={name: (array.dtype.str, array.shape) for name, array in self.arrays.items()},
            span_s=self.span_s,
            other_sizes=tuple(map(len, others)),
        )
        return b"".join(
            (header.model_dump_json().encode(), b"\n", *(a.tobytes() for a in self.arrays.values()), *others)
        )

    @classmethod
    def from_bytes(cls, data: bytes) -> "ChannelFeatures":
        """Arrays of another version are left out, so only a model that reads them will miss them."""
        line, _, body = data.partition(b"\n")
        header = _Header.model_validate_json(line)
        outdated = blocks.outdated(header.versions)
        if {blocks.MEASURES, blocks.CPPS} & set(outdated):
            raise ModelError(f"These features hold another release's measures. {_REMEDY}")
        arrays, offset = {}, 0
        for name, (dtype, shape) in header.arrays.items():
            arrays[name] = np.frombuffer(body, dtype, math.prod(shape), offset).reshape(shape).copy()
            offset += arrays[name].nbytes
        ends = accumulate(header.other_sizes, initial=offset)
        return cls(
            channel=header.channel,
            usable=header.usable,
            problems=header.problems,
            measures=getattr(header, header.channel),
            indices=header.indices,
            bandwidth_hz=header.bandwidth_hz,
            arrays={name: array for name, array in arrays.items() if name not in outdated},
            span_s=header.span_s,
            other_attempts=tuple(cls.from_bytes(body[start:end]) for start, end in pairwise(ends)),
        )

    def __eq__(self, other: object) -> bool:
        return isinstance(other, ChannelFeatures) and self.to_bytes() == other.to_bytes()


class _Header(Value):
    channel: Channel
    version: str = "by block"
    """Makes a worker of release 0.1.0 wait for its own upgrade, and not fail the recording."""
    versions: Mapping[str, int] = blocks.FIRST_RELEASE
    usable: bool
    problems: tuple[Problem, ...]
    voice: VoiceMeasures | None = None
    speech: SpeechMeasures | None = None
    phonation: PhonationMeasures | None = None
    egg: EggMeasures | None = None
    indices: Indices | None = None
    bandwidth_hz: float
    arrays: dict[str, tuple[str, tuple[int, ...]]]
    span_s: tuple[float, float] = (0.0, 0.0)
    other_sizes: tuple[int, ...] = ()
