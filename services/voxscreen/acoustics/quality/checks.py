"""Whether a recording can be judged, and if not, what the patient should do differently.

The checks look for faults of the recording, never of the voice: a rough, weak or voiceless vowel passes.
"""

from voxscreen.acoustics.measures.spectrum import NARROW_BAND_BELOW_HZ
from voxscreen.acoustics.measures.vowel_detection import VowelSegment
from voxscreen.acoustics.quality import clipping, indicators, interference, phonation
from voxscreen.acoustics.quality.advice import ADVICE
from voxscreen.results.measures import Channel, Problem

# Log odds. They lean towards accepting, as a severely disordered signal resembles neither kind.
SURELY_EGG = 1.3
SURELY_VOICE = -3.0
_VOICE_MAINS_SHARE = 0.35
_EGG_MAINS_SHARE = 0.5
_LEAST_EGG_VOICED_SHARE = 0.25


def problems(segment: VowelSegment | None, channel: Channel) -> tuple[bool, tuple[Problem, ...]]:
    """Whether the channel is usable, and what the patient should be told."""
    code = fault(segment, channel)
    usable = code is None
    if usable and segment and channel == "voice" and segment.vowel.bandwidth_hz < NARROW_BAND_BELOW_HZ:
        code = "narrow_band"
    return usable, (Problem(channel=channel, code=code, message=ADVICE[channel][code]),) if code else ()


def fault(segment: VowelSegment | None, channel: Channel) -> str | None:
    """The code of the one fault that best explains why this cannot be scored."""
    if segment is None:
        return "silence" if channel == "voice" else "no_contact"
    return _voice_fault(segment) if channel == "voice" else _egg_fault(segment)


def _voice_fault(segment: VowelSegment) -> str | None:
    if code := phonation.not_held(segment) or interference.hum_or_tone(segment):
        return code
    if interference.under_hum(segment, _VOICE_MAINS_SHARE):
        return "hum"
    if not phonation.is_voiced(segment) and not phonation.is_whispered(segment):
        return phonation.nothing_held(segment, "no_voice")
    if clipping.is_cut_flat(segment.recorded):
        return "clipping"
    if interference.is_drowned(segment):
        return "background"
    if indicators.egg_likeness(segment.vowel) > SURELY_EGG:
        return "wrong_channel"
    return "clipping" if clipping.is_cut_and_blurred(segment) else None


def _egg_fault(segment: VowelSegment) -> str | None:
    if (
        interference.hum_or_tone(segment)
        or segment.vowel.pitch.voiced.mean() < _LEAST_EGG_VOICED_SHARE
        or interference.under_hum(segment, _EGG_MAINS_SHARE)
    ):
        return phonation.nothing_held(segment, "no_contact")
    if code := phonation.not_held(segment):
        return code
    if indicators.egg_likeness(segment.vowel) < SURELY_VOICE:
        return "wrong_channel"
    return "clipping" if clipping.is_cut_on_both_sides(segment.recorded) else None
