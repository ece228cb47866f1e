"""Whether a recording can be judged, and if not, what the patient should do differently.

The checks look for faults of the recording, never of the voice: a rough, weak or voiceless vowel passes.
"""

from dataclasses import dataclass

from voxscreen.acoustics.measures.spectrum import NARROW_BAND_BELOW_HZ
from voxscreen.acoustics.measures.vowel import Vowel
from voxscreen.acoustics.measures.vowel_detection import VowelSegment
from voxscreen.acoustics.quality import clipping, indicators, interference, phonation
from voxscreen.acoustics.quality.recognition import OPEN_TO_REVIEW, SUSPICIONS, bundled, recognised_fault
from voxscreen.acoustics.quality.traits import traits
from voxscreen.results.measures import Channel, Problem, problem

# Log odds. It leans towards accepting, as a severely disordered signal resembles neither kind.
SURELY_VOICE = -3.5
_VOICE_MAINS_SHARE = 0.35
_EGG_MAINS_SHARE = 0.5
_LEAST_EGG_VOICED_SHARE = 0.25


@dataclass(frozen=True)
class Finding:
    """A vowel that has been checked. It can be scored when it has no fault."""

    segment: VowelSegment | None
    channel: Channel
    fault: str | None
    suspicion: str | None = None
    """A fault that may be there, so the vowel is scored but gets no definite outcome."""

    @property
    def vowel(self) -> Vowel | None:
        """None when it needs a retake."""
        return self.segment.vowel if self.segment and not self.fault else None

    @property
    def problems(self) -> tuple[Problem, ...]:
        """The fault, or else what makes the score less certain."""
        if self.fault:
            return (problem(self.channel, self.fault),)
        doubts = _doubts(self.segment) if self.segment and self.channel == "voice" else ()
        return tuple(problem(self.channel, code) for code in (self.suspicion, *doubts) if code)


def examine(segment: VowelSegment | None, channel: Channel) -> Finding:
    if segment is None:
        return Finding(segment, channel, "silence" if channel == "voice" else "no_contact")
    code = _voice_fault(segment) if channel == "voice" else _egg_fault(segment)
    return Finding(segment, channel, None, code) if code in SUSPICIONS else Finding(segment, channel, code)


def fault(segment: VowelSegment | None, channel: Channel) -> str | None:
    """The code of the one fault that best explains why this cannot be scored."""
    return examine(segment, channel).fault


def _doubts(segment: VowelSegment) -> list[str]:
    doubts = ["narrow_band"] if segment.vowel.bandwidth_hz < NARROW_BAND_BELOW_HZ else []
    if segment.vowel.outlying_f0_hz:
        return ["unusual_pitch", *doubts]
    return ["voiceless", *doubts] if phonation.is_voiceless(segment) else doubts


def _voice_fault(segment: VowelSegment) -> str | None:
    plain = plain_fault(segment)
    if plain not in OPEN_TO_REVIEW:
        return plain
    heard = traits(segment.vowel, segment.stretch)
    code = recognised_fault(plain, heard, bundled())
    if code == "not_a_voice" and phonation.is_deliberate_whisper(segment):
        return None
    if code == "no_voice" and segment.vowel.outlying_f0_hz:
        # A voice played too slowly has a pitch, though under the tracker's floor.
        return "wrong_speed" if recognised_fault(None, heard, bundled()) == "wrong_speed" else code
    # At such a pitch the formants cannot be judged, so the pitch is what to change.
    if code in ("wrong_vowel", "wrong_channel", "not_a_voice") and segment.vowel.outlying_f0_hz:
        return "unusual_pitch"
    return code


def plain_fault(segment: VowelSegment) -> str | None:
    """The fault of a voice that measurements show, with nothing fitted."""
    if code := phonation.not_held(segment) or interference.hum_or_tone(segment):
        return code
    if interference.under_hum(segment, _VOICE_MAINS_SHARE):
        return "hum"
    if not phonation.is_voiced(segment) and not phonation.is_whispered(segment):
        return phonation.nothing_held(segment, "no_voice")
    if clipping.is_cut_flat(segment.recorded):
        return "clipping"
    return "background" if interference.is_drowned(segment) else None


def _egg_fault(segment: VowelSegment) -> str | None:
    if interference.hum_or_tone(segment) or interference.under_hum(segment, _EGG_MAINS_SHARE):
        return phonation.nothing_held(segment, "no_contact")
    if segment.vowel.outlying_f0_hz:
        return "unusual_pitch"
    if segment.vowel.pitch.voiced.mean() < _LEAST_EGG_VOICED_SHARE:
        return phonation.nothing_held(segment, "no_contact")
    if code := phonation.not_held(segment):
        return code
    if indicators.egg_likeness(segment.vowel) < SURELY_VOICE:
        return "wrong_channel"
    if phonation.is_intoned(segment):
        return "no_vowel"
    return "clipping" if clipping.is_cut_on_both_sides(segment.recorded) else None
