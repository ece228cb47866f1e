"""What the screening model sees of a vowel.

Descriptors come in blocks. A block named `low.*` uses nothing above 3.4 kHz, so it means the same on a
telephone call as in a studio; `high.*` adds 3.4 to 7 kHz. None depends on level or polarity, and none uses
the rumble under 60 Hz, which tells of the room and the microphone.
"""

import numpy as np

from voxscreen.acoustics.audio.framing import RATE_HZ, Samples
from voxscreen.acoustics.descriptors.bands import TELEPHONE_TOP_HZ
from voxscreen.acoustics.descriptors.envelopes import envelope_blocks
from voxscreen.acoustics.descriptors.frames import frame_blocks
from voxscreen.acoustics.descriptors.harmonics import harmonic_blocks, track_harmonics
from voxscreen.acoustics.measures.vowel import Vowel
from voxscreen.results.measures import Channel

_LONGEST_S = 3.0
_SHORTEST_S = 0.3


def describe(vowel: Vowel, channel: Channel) -> dict[str, Samples]:
    """Finite vectors of fixed length, whether or not the vowel has a pitch."""
    samples = vowel.middle(_LONGEST_S).samples
    if len(samples) < _SHORTEST_S * RATE_HZ:
        samples = np.resize(samples, round(_SHORTEST_S * RATE_HZ))
    contour, blocks = frame_blocks(samples)
    harmonics = track_harmonics(samples, contour)
    blocks |= harmonic_blocks(harmonics)
    if channel == "voice":
        blocks |= envelope_blocks(harmonics)
    described = {}
    for name, (values, top_hz) in blocks.items():
        low = len(values) if top_hz is None else top_hz.searchsorted(TELEPHONE_TOP_HZ, "right")
        described[f"low.{name}"] = values[:low].astype(np.float32).ravel()
        if channel == "voice" and low < len(values):
            described[f"high.{name}"] = values[low:].astype(np.float32).ravel()
    return described
