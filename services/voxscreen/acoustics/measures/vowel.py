"""The steady vowel that every measure and descriptor is computed from."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from voxscreen.acoustics.audio.framing import HOP_S, RATE_HZ, Samples, Values, median
from voxscreen.acoustics.measures.cycles import Cycles, find_cycles
from voxscreen.acoustics.measures.fundamental import heard_f0_hz, low_f0_hz
from voxscreen.acoustics.measures.pitch import CEILING_HZ, PitchTrack
from voxscreen.acoustics.measures.spectrum import strongest_line

__all__ = ["HOP_S", "RATE_HZ", "Cycles", "PitchTrack", "Vowel"]


@dataclass(frozen=True)
class Vowel:
    """`samples` is at RATE_HZ with unit RMS, no offset or drift, and its steeper slopes rising.

    `start_s` places it in the recording; the times in `pitch` and `cycles` count from that start.
    `spectrum` is its long-term spectrum. A voiceless vowel has no voiced frames and no cycles.
    """

    samples: Samples
    pitch: PitchTrack
    spectrum: Values
    bandwidth_hz: float
    start_s: float

    @cached_property
    def cycles(self) -> Cycles:
        return find_cycles(self.samples, self.pitch)

    @cached_property
    def heard_f0_hz(self) -> Values:
        """One value a voiced frame."""
        return heard_f0_hz(self.samples, self.pitch, self.spectrum)

    @cached_property
    def outlying_f0_hz(self) -> float | None:
        """The F0 of a voice too low or too high for `pitch`, and for all that is computed from it."""
        heard = self.heard_f0_hz
        if 2 * len(heard) > len(self.pitch.f0_hz) and median(heard) > CEILING_HZ:
            return float(heard[heard > CEILING_HZ].mean())
        return low_f0_hz(self.samples, self.pitch)

    @cached_property
    def strongest_line(self) -> tuple[float, float]:
        """Its frequency, and how far that typically strays, in Hz."""
        return strongest_line(self.samples, self.spectrum)

    @property
    def duration_s(self) -> float:
        return len(self.samples) / RATE_HZ

    @property
    def end_s(self) -> float:
        return self.start_s + self.duration_s

    def middle(self, longest_s: float) -> "Vowel":
        """The vowel itself, or the middle of a longer one."""
        spare = int((self.duration_s - longest_s) / 2 / HOP_S)
        if spare <= 0:
            return self
        skipped = round(spare * HOP_S * RATE_HZ)
        samples = self.samples[skipped:-skipped]
        pitch = PitchTrack(
            self.pitch.times_s[: -2 * spare],
            self.pitch.f0_hz[spare:-spare],
            self.pitch.strength[spare:-spare],
        )
        return replace(self, samples=normalised(samples), pitch=pitch, start_s=self.start_s + spare * HOP_S)


def normalised(samples: Samples) -> Samples:
    """At unit RMS, and the way up in which the steeper slopes rise, as an EGG's do when the folds close."""
    slopes = np.diff(samples)
    sign = -1 if np.dot(slopes * slopes, slopes) < 0 else 1
    return samples * np.float32(sign / (np.sqrt(np.dot(samples, samples) / len(samples)) + 1e-12))
