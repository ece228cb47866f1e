"""Whether a recording can be judged, and if not, what the patient should do differently.

The checks look for faults of the recording, never of the voice: a rough, weak or voiceless vowel passes.
"""

from voxscreen.acoustics import signs
from voxscreen.acoustics.clinical import hnr_db
from voxscreen.acoustics.framing import median
from voxscreen.acoustics.pitch import CEILING_HZ
from voxscreen.acoustics.spectrum import NARROW_BAND_BELOW_HZ
from voxscreen.acoustics.survey import Survey
from voxscreen.measures import Channel, Problem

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

_MACHINE_WANDER = 0.0005
_CLIPPED_SHARE = 0.02
_PILED_SHARE = 0.15
_PILED_ON_BOTH_SIDES_SHARE = 0.025
_CLEAR_OF_BACKGROUND_DB = 15
_TALK_S = 0.25
_ROUGH_HNR_DB = 6
# Log odds. They lean towards accepting, as a severely disordered signal resembles neither kind.
SURELY_EGG = 1.3
SURELY_VOICE = -3.0


def problems(found: Survey | None, channel: Channel) -> tuple[bool, tuple[Problem, ...]]:
    """Whether the channel is usable, and what the patient should be told."""
    code = fault(found, channel)
    usable = code is None
    if usable and found and channel == "voice" and found.vowel.bandwidth_hz < NARROW_BAND_BELOW_HZ:
        code = "narrow_band"
    return usable, (Problem(channel=channel, code=code, message=ADVICE[channel][code]),) if code else ()


def fault(found: Survey | None, channel: Channel) -> str | None:
    """The code of the one fault that best explains why this cannot be scored."""
    if found is None:
        return "silence" if channel == "voice" else "no_contact"
    return _voice_fault(found) if channel == "voice" else _egg_fault(found)


def _voice_fault(found: Survey) -> str | None:
    vowel = found.vowel
    if code := _not_held(found) or _machine(found):
        return code
    if _under_hum(found, share=0.35):
        return "hum"
    if not _voiced(found) and not _whispered(found):
        return _nothing_held(found, "no_voice")
    floor, ceiling, *piled = signs.clipped_shares(found.recorded)
    if floor + ceiling > _CLIPPED_SHARE:
        return "clipping"
    if _drowned(found):
        return "background"
    if signs.egg_likeness(vowel) > SURELY_EGG:
        return "wrong_channel"
    # A nearly sinusoidal voice lingers at its peaks by nature.
    blurred = signs.purity_db(vowel.spectrum) < 8 and (
        (min(piled) > _PILED_ON_BOTH_SIDES_SHARE and signs.formant_db(vowel.spectrum) > 3.5)
        or signs.tilted_clipped_share(vowel) > 2 * _PILED_SHARE
    )
    return "clipping" if sum(piled) > _PILED_SHARE or blurred else None


def _egg_fault(found: Survey) -> str | None:
    if _machine(found) or found.vowel.pitch.voiced.mean() < 0.25 or _under_hum(found, share=0.5):
        return _nothing_held(found, "no_contact")
    if code := _not_held(found):
        return code
    if signs.egg_likeness(found.vowel) < SURELY_VOICE:
        return "wrong_channel"
    # An EGG is flat while the folds are apart, so one flat side is no fault.
    return "clipping" if min(signs.clipped_shares(found.recorded)[:2]) > 2 * _CLIPPED_SHARE else None


def _voiced(found: Survey) -> bool:
    return found.stretch.periodicity >= 0.5 and found.vowel.pitch.voiced.mean() >= 0.5


def _whispered(found: Survey) -> bool:
    """Breath through a mouth open for "ah", as against the room's own noise."""
    spectrum = found.vowel.spectrum
    traces_of_voice = found.vowel.pitch.voiced.mean() > 0.3
    a_person = traces_of_voice or signs.peak_db(spectrum) > 2 or _held_in_a_quiet_room(found)
    return signs.formant_db(spectrum) > 3.5 and a_person


def _held_in_a_quiet_room(found: Survey) -> bool:
    return found.stretch.duration_s > 1 and (found.stretch.above_background_db or 0) > _CLEAR_OF_BACKGROUND_DB


def _not_held(found: Survey) -> str | None:
    stretch = found.stretch
    if stretch.talk_s > _TALK_S and stretch.steady_s < _longest_syllable_s(found):
        return "no_vowel"
    if stretch.duration_s < SHORTEST_VOWEL_S or stretch.in_bursts:
        return "too_short"
    # A voice that breaks is unsteady in level too, but it keeps its vowel.
    changing = stretch.steady_s < stretch.duration_s / 3 and stretch.variation_db > 2.7
    return "no_vowel" if changing and not _rough_ah(found) else None


def _rough_ah(found: Survey) -> bool:
    """A lone "ah" that the voice is too disordered to keep steady. Another try would be no better."""
    rough = (hnr_db(found.vowel.pitch) or 0) < _ROUGH_HNR_DB
    return rough and found.stretch.talk_s <= _TALK_S and signs.formant_db(found.vowel.spectrum) > 10


def _longest_syllable_s(found: Survey) -> float:
    """Among talk, the less a sound is like a deliberate "ah", the longer it must be held to count as one."""
    if signs.formant_db(found.vowel.spectrum) < -3:
        return 1.0
    return 0.8 if found.stretch.adjoins_talk or _glides(found) else 0.45


def _glides(found: Survey) -> bool:
    """A rough voice's pitch jumps to subharmonics while its harmonics stay put. In talk both move."""
    line_hz, wander_hz = signs.strongest_line(found.vowel)
    return signs.glide_semitones(found.vowel.pitch) > 1.2 and wander_hz > 0.01 * line_hz


def _nothing_held(found: Survey, otherwise: str) -> str:
    """When only the background held still, the advice is about any voice that was heard over it."""
    louder_s = found.stretch.louder_s
    return "no_vowel" if louder_s > 0.4 else "too_short" if louder_s > 0.05 else otherwise


def _machine(found: Survey) -> str | None:
    line_hz, wander_hz = signs.strongest_line(found.vowel)
    pitch = found.vowel.pitch
    # In a buzz no single line is clear of the noise, but all of them together fix the pitch.
    fixed_hz = float(median(pitch.f0_hz)) if pitch.voiced.all() and signs.glide_semitones(pitch) < 0.08 else 0
    for mains_hz in signs.MAINS_HZ:
        if min(abs(fixed_hz - mains_hz), abs(fixed_hz / 2 - mains_hz)) < 0.1:
            return "hum"
        harmonic = max(round(line_hz / mains_hz), 1)
        on_mains = abs(line_hz / harmonic - mains_hz) < 0.2
        if on_mains and harmonic <= 10 and wander_hz < (0.5 if harmonic == 1 else 0.15):
            return "hum"
    # A soft "oo" is nearly a pure tone, but no voice is one above the range of its pitch.
    pure = signs.purity_db(found.vowel.spectrum) > (16 if line_hz > CEILING_HZ else 27)
    fixed = wander_hz < min(_MACHINE_WANDER * line_hz, 0.5)
    swept = signs.glide_semitones(pitch) > 1.2 and signs.unevenness_semitones(pitch) < 0.006
    return "tone" if pure or fixed or swept or _chord(found) else None


def _chord(found: Survey) -> bool:
    vowel = found.vowel
    # A telephone takes away a low voice's first harmonics too.
    if vowel.bandwidth_hz < NARROW_BAND_BELOW_HZ or not _voiced(found):
        return False
    return signs.fundamental_db(vowel) < -35 and signs.glide_semitones(vowel.pitch) < 0.3


def _under_hum(found: Survey, share: float) -> bool:
    """Hum mixed with drift, noise or a voice has no steady pitch or line, and passes for a rough voice."""
    return (hnr_db(found.vowel.pitch) or 0) < _ROUGH_HNR_DB and signs.mains_share(found.vowel) > share


def _drowned(found: Survey) -> bool:
    hiss_db = signs.hiss_db(found.vowel.spectrum, found.vowel.bandwidth_hz)
    hissing = hiss_db > -12.5 if _voiced(found) else hiss_db > -9 and not _held_in_a_quiet_room(found)
    if hissing or found.stretch.talked_over:
        return True
    clear_db = found.stretch.above_background_db
    if clear_db is None or clear_db >= _CLEAR_OF_BACKGROUND_DB:
        return False
    hnr = hnr_db(found.vowel.pitch) or 0.0
    # Background caps the HNR, so a far higher one shows that the other sound stopped for the vowel.
    stopped = hnr > clear_db + 8
    # No quieter room would help a voice that is nearly all breath, and it must reach a clinician.
    own_noise = hnr < min(clear_db - 6, 2)
    return not stopped and not own_noise
