"""One side of a recording, searched for its vowel."""

from dataclasses import dataclass, replace

from voxscreen.acoustics.audio.conditioning import condition, without_drift
from voxscreen.acoustics.audio.framing import RATE_HZ, Samples
from voxscreen.acoustics.measures.pitch import track_pitch
from voxscreen.acoustics.measures.segmentation import Stretch, find_stretch
from voxscreen.acoustics.measures.spectrum import bandwidth_hz, long_term_spectrum
from voxscreen.acoustics.measures.vowel import Vowel, normalised
from voxscreen.acoustics.restoration.gaps import zeroed_gaps
from voxscreen.acoustics.restoration.repair import repair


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
    lost_share: float = 0.0
    """The part of the vowel that went with blocks of samples that the recorder lost."""


def find_vowel(side: Samples, rate_hz: int) -> VowelSegment | None:
    """With any hum, rumble and gaps taken out. None for a side that is flat."""
    unfiltered, offset_s = condition(side, rate_hz)
    if not len(unfiltered):
        return None
    samples = without_drift(unfiltered)
    found = _segment(side, rate_hz, offset_s, unfiltered, samples)
    held = slice(found.stretch.start, found.stretch.end)
    repaired = repair(unfiltered, samples, held, found.vowel.pitch, zeroed_gaps(side, rate_hz, offset_s))
    if repaired.samples is unfiltered:
        return found
    again = _segment(side, rate_hz, offset_s, repaired.samples, without_drift(repaired.samples))
    # Other attempts are looked up in the side itself, which still has its gaps.
    sounds = found.stretch.sounds if repaired.lost_share else again.stretch.sounds
    return replace(again, stretch=replace(again.stretch, sounds=sounds), lost_share=repaired.lost_share)


def _segment(
    side: Samples, rate_hz: int, offset_s: float, unfiltered: Samples, samples: Samples
) -> VowelSegment:
    """`samples` is `unfiltered` without its drift."""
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
