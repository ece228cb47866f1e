"""Whether a recording can be judged, and if not, what the patient should do differently.

The checks look for faults of the recording, never of the voice: a rough, weak or voiceless vowel passes.
"""

from voxscreen.acoustics.audio.framing import median
from voxscreen.acoustics.measures.clinical import hnr_db
from voxscreen.acoustics.measures.pitch import CEILING_HZ
from voxscreen.acoustics.measures.spectrum import NARROW_BAND_BELOW_HZ
from voxscreen.acoustics.measures.vowel_detection import VowelSegment
from voxscreen.acoustics.quality import indicators
from voxscreen.results.measures import Channel, Problem

SHORTEST_VOWEL_S = 0.3

_SAY_AH = "take a breath and hold a steady 'ah' for about five seconds"
_ELECTRODES = "Moisten the electrodes, strap them firmly on either side of the Adam's apple"
ADVICE: dict[Channel, dict[str, str]] = {
    "voice": {
        "silence": f"The recording is silent. Check that the microphone is on and uncovered, then {_SAY_AH}.",
        "no_voice": f"Only background noise was heard. Hold the microphone 10 cm from your mouth, {_SAY_AH}.",
        "hum": f"An electrical hum hid the voice. Unplug the charger, move away from appliances, {_SAY_AH}.",
        "tone": f"A tone was heard in place of a voice. Turn off anything that beeps, then {_SAY_AH}.",
        "clipping": "The sound was too loud for the microphone. Hold it further away or turn its level down, "
        "and say 'ah' at your everyday loudness.",
        "too_short": f"The vowel was too short to measure. Start recording first, then {_SAY_AH}.",
        "background": "The background was too loud. Go to a quiet room, turn off fans and the television, "
        "and hold the microphone 10 cm from your mouth.",
        "no_vowel": f"No held vowel was found, only talk or changing sounds. Without speaking, {_SAY_AH}.",
        "wrong_channel": "This looks like an EGG signal, not a voice. Check whether the voice and EGG files "
        "or cables are swapped, and send them again.",
        "narrow_band": "The recording lacks high frequencies, as a phone call does, so the result is less "
        "certain and CPPS may read low. Next time use the recording page, or a higher quality setting.",
    },
    "egg": {
        "no_contact": f"The EGG shows no vibration of the vocal folds. {_ELECTRODES}, then {_SAY_AH}.",
        "clipping": "The EGG signal is cut off at its peaks. Turn the gain down and record again.",
        "too_short": f"The vowel was too short to measure. Start recording first, then {_SAY_AH}.",
        "no_vowel": f"No held vowel was found in the EGG. Without speaking, {_SAY_AH}.",
        "wrong_channel": "This looks like sound from a microphone, not an EGG. Check whether the voice "
        "and EGG files or cables are swapped, and send them again.",
    },
}

_TONE_WANDER = 0.0005
_CLIPPED_SHARE = 0.02
_PILED_SHARE = 0.15
_PILED_ON_BOTH_SIDES_SHARE = 0.025
_CLEAR_OF_BACKGROUND_DB = 15
_TALK_S = 0.25
_ROUGH_HNR_DB = 6
# Log odds. They lean towards accepting, as a severely disordered signal resembles neither kind.
SURELY_EGG = 1.3
SURELY_VOICE = -3.0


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
    vowel = segment.vowel
    if code := _not_held(segment) or _hum_or_tone(segment):
        return code
    if _under_hum(segment, share=0.35):
        return "hum"
    if not _voiced(segment) and not _whispered(segment):
        return _nothing_held(segment, "no_voice")
    floor, ceiling, *piled = indicators.clipped_shares(segment.recorded)
    if floor + ceiling > _CLIPPED_SHARE:
        return "clipping"
    if _drowned(segment):
        return "background"
    if indicators.egg_likeness(vowel) > SURELY_EGG:
        return "wrong_channel"
    # A nearly sinusoidal voice lingers at its peaks by nature.
    blurred = indicators.purity_db(vowel.spectrum) < 8 and (
        (min(piled) > _PILED_ON_BOTH_SIDES_SHARE and indicators.formant_db(vowel.spectrum) > 3.5)
        or indicators.tilted_clipped_share(vowel) > 2 * _PILED_SHARE
    )
    return "clipping" if sum(piled) > _PILED_SHARE or blurred else None


def _egg_fault(segment: VowelSegment) -> str | None:
    if _hum_or_tone(segment) or segment.vowel.pitch.voiced.mean() < 0.25 or _under_hum(segment, share=0.5):
        return _nothing_held(segment, "no_contact")
    if code := _not_held(segment):
        return code
    if indicators.egg_likeness(segment.vowel) < SURELY_VOICE:
        return "wrong_channel"
    # An EGG is flat while the folds are apart, so one flat side is no fault.
    return "clipping" if min(indicators.clipped_shares(segment.recorded)[:2]) > 2 * _CLIPPED_SHARE else None


def _voiced(segment: VowelSegment) -> bool:
    return segment.stretch.periodicity >= 0.5 and segment.vowel.pitch.voiced.mean() >= 0.5


def _whispered(segment: VowelSegment) -> bool:
    """Breath through a mouth open for "ah", as against the room's own noise."""
    spectrum = segment.vowel.spectrum
    traces_of_voice = segment.vowel.pitch.voiced.mean() > 0.3
    a_person = traces_of_voice or indicators.peak_db(spectrum) > 2 or _held_in_a_quiet_room(segment)
    return indicators.formant_db(spectrum) > 3.5 and a_person


def _held_in_a_quiet_room(segment: VowelSegment) -> bool:
    return (
        segment.stretch.duration_s > 1
        and (segment.stretch.above_background_db or 0) > _CLEAR_OF_BACKGROUND_DB
    )


def _not_held(segment: VowelSegment) -> str | None:
    stretch = segment.stretch
    if stretch.talk_s > _TALK_S and stretch.steady_s < _longest_syllable_s(segment):
        return "no_vowel"
    if stretch.duration_s < SHORTEST_VOWEL_S or stretch.in_bursts:
        return "too_short"
    # A voice that breaks is unsteady in level too, but it keeps its vowel.
    changing = stretch.steady_s < stretch.duration_s / 3 and stretch.variation_db > 2.7
    return "no_vowel" if changing and not _rough_ah(segment) else None


def _rough_ah(segment: VowelSegment) -> bool:
    """A lone "ah" that the voice is too disordered to keep steady. Another try would be no better."""
    rough = (hnr_db(segment.vowel.pitch) or 0) < _ROUGH_HNR_DB
    return rough and segment.stretch.talk_s <= _TALK_S and indicators.formant_db(segment.vowel.spectrum) > 10


def _longest_syllable_s(segment: VowelSegment) -> float:
    """Among talk, the less a sound is like a deliberate "ah", the longer it must be held to count as one."""
    if indicators.formant_db(segment.vowel.spectrum) < -3:
        return 1.0
    return 0.8 if segment.stretch.adjoins_talk or _glides(segment) else 0.45


def _glides(segment: VowelSegment) -> bool:
    """A rough voice's pitch jumps to subharmonics while its harmonics stay put. In talk both move."""
    line_hz, wander_hz = indicators.strongest_line(segment.vowel)
    return indicators.glide_semitones(segment.vowel.pitch) > 1.2 and wander_hz > 0.01 * line_hz


def _nothing_held(segment: VowelSegment, otherwise: str) -> str:
    """When only the background held still, the advice is about any voice that was heard over it."""
    louder_s = segment.stretch.louder_s
    return "no_vowel" if louder_s > 0.4 else "too_short" if louder_s > 0.05 else otherwise


def _hum_or_tone(segment: VowelSegment) -> str | None:
    line_hz, wander_hz = indicators.strongest_line(segment.vowel)
    pitch = segment.vowel.pitch
    # In a buzz no single line is clear of the noise, but all of them together fix the pitch.
    fixed_hz = (
        float(median(pitch.f0_hz)) if pitch.voiced.all() and indicators.glide_semitones(pitch) < 0.08 else 0
    )
    for mains_hz in indicators.MAINS_HZ:
        if min(abs(fixed_hz - mains_hz), abs(fixed_hz / 2 - mains_hz)) < 0.1:
            return "hum"
        harmonic = max(round(line_hz / mains_hz), 1)
        on_mains = abs(line_hz / harmonic - mains_hz) < 0.2
        if on_mains and harmonic <= 10 and wander_hz < (0.5 if harmonic == 1 else 0.15):
            return "hum"
    # A soft "oo" is nearly a pure tone, but no voice is one above the range of its pitch.
    pure = indicators.purity_db(segment.vowel.spectrum) > (16 if line_hz > CEILING_HZ else 27)
    fixed = wander_hz < min(_TONE_WANDER * line_hz, 0.5)
    swept = indicators.glide_semitones(pitch) > 1.2 and indicators.unevenness_semitones(pitch) < 0.006
    return "tone" if pure or fixed or swept or _chord(segment) else None


def _chord(segment: VowelSegment) -> bool:
    vowel = segment.vowel
    # A telephone takes away a low voice's first harmonics too.
    if vowel.bandwidth_hz < NARROW_BAND_BELOW_HZ or not _voiced(segment):
        return False
    return indicators.fundamental_db(vowel) < -35 and indicators.glide_semitones(vowel.pitch) < 0.3


def _under_hum(segment: VowelSegment, share: float) -> bool:
    """Hum mixed with drift, noise or a voice has no steady pitch or line, and passes for a rough voice."""
    return (hnr_db(segment.vowel.pitch) or 0) < _ROUGH_HNR_DB and indicators.mains_share(
        segment.vowel
    ) > share


def _drowned(segment: VowelSegment) -> bool:
    hiss_db = indicators.hiss_db(segment.vowel.spectrum, segment.vowel.bandwidth_hz)
    hissing = hiss_db > -12.5 if _voiced(segment) else hiss_db > -9 and not _held_in_a_quiet_room(segment)
    if hissing or segment.stretch.talked_over:
        return True
    clear_db = segment.stretch.above_background_db
    if clear_db is None or clear_db >= _CLEAR_OF_BACKGROUND_DB:
        return False
    hnr = hnr_db(segment.vowel.pitch) or 0.0
    # Background caps the HNR, so a far higher one shows that the other sound stopped for the vowel.
    stopped = hnr > clear_db + 8
    # No quieter room would help a voice that is nearly all breath, and it must reach a clinician.
    own_noise = hnr < min(clear_db - 6, 2)
    return not stopped and not own_noise
