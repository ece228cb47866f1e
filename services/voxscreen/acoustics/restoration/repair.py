"""Every repair, in the order that they depend on."""

from dataclasses import dataclass

import numpy as np

from voxscreen.acoustics.audio.framing import HOP, Samples, frames, median, runs, variance
from voxscreen.acoustics.measures.pitch import PitchTrack
from voxscreen.acoustics.restoration.gaps import Gap, hidden_gaps, joined
from voxscreen.acoustics.restoration.hum import without_hum
from voxscreen.acoustics.restoration.rumble import without_rumble

# Shares of the vowel's power.
_PAUSE, _SOUNDING = 10 ** (-12 / 10), 10 ** (-15 / 10)
# The voice's echo and its breath take this long to die away.
_FADING = 6 * HOP
_BESIDE = 2 * HOP
# A gap can be where the vowel seemed to end.
_NEAR = 50 * HOP


@dataclass(frozen=True)
class Repair:
    samples: Samples
    """The very array that was given, if it needed nothing."""
    lost_share: float
    """The part of the vowel that went with its gaps."""


def repair(
    unfiltered: Samples, samples: Samples, vowel: slice, pitch: PitchTrack, zeroed: list[Gap]
) -> Repair:
    """`samples` is `unfiltered` without its drift, and `pitch` is the vowel's."""
    voiced_hz = pitch.f0_hz[pitch.voiced]
    f0_hz = float(median(voiced_hz)) if len(voiced_hz) else None
    power = variance(samples[vowel])
    pause = _longest_pause(samples, vowel, power)
    # Gaps come last, since closing one would put a hum out of step.
    quieter = without_rumble(without_hum(samples, vowel, pause, f0_hz), vowel, pause, f0_hz)
    repaired = unfiltered if quieter is samples else unfiltered + (quieter - samples)
    gaps = [
        (start, end)
        for start, end in zeroed
        if vowel.start - _NEAR < start < vowel.stop + _NEAR
        and min(samples[:start][-_BESIDE:].var(), samples[end:][:_BESIDE].var()) > _SOUNDING * power
    ]
    gaps += [(vowel.start + start, vowel.start + end) for start, end in hidden_gaps(samples[vowel], pitch)]
    if not gaps:
        return Repair(repaired, 0.0)
    whole = joined(repaired, gaps)
    span = max(vowel.stop, *(end for _, end in gaps)) - min(vowel.start, *(start for start, _ in gaps))
    return Repair(whole, (len(repaired) - len(whole)) / span)


def _longest_pause(samples: Samples, vowel: slice, power: float) -> slice:
    blocks = frames(samples, 2 * HOP, HOP)
    quiet = np.vecdot(blocks, blocks) < _PAUSE * power * blocks.shape[1]
    quiet[vowel.start // HOP : vowel.stop // HOP] = False
    first, last = max(runs(quiet), key=lambda run: run[1] - run[0], default=(0, 0))
    return slice(first * HOP + _FADING * (first > 0), max(last * HOP - _FADING * (last < len(quiet)), 0))
