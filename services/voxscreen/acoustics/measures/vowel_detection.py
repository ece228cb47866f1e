"""One side of a recording, searched for its vowel."""

from dataclasses import dataclass

from voxscreen.acoustics.audio.conditioning import condition, without_drift
from voxscreen.acoustics.audio.framing import RATE_HZ, Samples
from voxscreen.acoustics.measures.pitch import track_pitch
from voxscreen.acoustics.measures.segmentation import Stretch, find_stretch
from voxscreen.acoustics.measures.spectrum import bandwidth_hz, long_term_spectrum
from voxscreen.acoustics.measures.vowel import Vowel, normalised


@dataclass(frozen=True)
class VowelSegment:
    """The most vowel-like sound on a side, which may yet be a hum or a hiss."""

    vowel: Vowel
    stretch: Stretch
    recorded: Samples
    """The vowel as it is in the file."""
    unfiltered: Samples
    """The vowel at the analysis rate, with its drift."""
    phonation: Samples
    """The vowel with its onset and its fading end."""


def find_vowel(side: Samples, rate_hz: int) -> VowelSegment | None:
    """None for a side that is flat."""
    unfiltered, offset_s = condition(side, rate_hz)
    if not len(unfiltered):
        return None
    samples = without_drift(unfiltered)
    stretch = find_stretch(samples)
    held = normalised(samples[stretch.start : stretch.end])
    spectrum = long_term_spectrum(held)
    vowel = Vowel(
        samples=held,
        pitch=track_pitch(held),
        spectrum=spectrum,
        bandwidth_hz=bandwidth_hz(spectrum, rate_hz),
        start_s=offset_s + stretch.start / RATE_HZ,
    )
    start = min(int(vowel.start_s * rate_hz), len(side) - 1)
    return VowelSegment(
        vowel=vowel,
        stretch=stretch,
        recorded=side[start : int(vowel.end_s * rate_hz) + 1],
        unfiltered=normalised(unfiltered[stretch.start : stretch.end]),
        phonation=normalised(samples[stretch.onset : stretch.offset]),
    )
