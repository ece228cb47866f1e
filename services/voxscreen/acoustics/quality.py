"""Whether a recording can be judged, and if not, what the patient should do differently.

The checks look for faults of the recording, never of the voice: a rough, weak or voiceless vowel passes.
"""

from voxscreen.acoustics import signs
from voxscreen.acoustics.clinical import hnr_db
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
        "hum": f"Only an electrical hum was heard. Unplug the charger, move away from appliances, {_SAY_AH}.",
        "tone": f"A tone was heard in place of a voice. Turn off anything that beeps, then {_SAY_AH}.",
        "clipping": "The sound was too loud for the microphone. Hold it further away or turn its level down, "
        "and say 'ah' at your everyday loudness.",
        "too_short": f"The vowel was too short to measure. Start recording first, then {_SAY_AH}.",
        "background": "The background was too loud. Go to a quiet room, turn off fans and the television, "
        "and hold the microphone 10 cm from your mouth.",
        "no_vowel": f"No held vowel was found, only talk or changing sounds. Without speaking, {_SAY_AH}.",
        "wrong_channel": "This looks like an EGG signal, not a voice. Check whether the voice and EGG files "
        "or cables are swapped, and send them again.",
        "narrow_band": "The recording has only telephone quality, so the result is less certain and CPPS is "
        "not comparable with its reference range. Next time use the recording page or a better setting.",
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

_MAINS_HZ = (50, 60)
_MACHINE_WANDER_PCT = 0.05
_TONE_PURITY_DB = 27
_CLIPPED_SHARE = 0.15
_CLEAR_OF_BACKGROUND_DB = 14
_SWAPPED_MARGIN = 2.5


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
    if vowel.pitch.voiced.mean() < 0.3 and signs.formant_db(vowel.spectrum) < 3.5:
        return "no_voice"
    if signs.clipped_share(found.recorded) > _CLIPPED_SHARE:
        return "clipping"
    return "background" if _drowned(found) else None


def _egg_fault(found: Survey) -> str | None:
    if code := _not_held(found):
        return code
    if _machine(found) or found.vowel.pitch.voiced.mean() < 0.25:
        return "no_contact"
    return None


def _not_held(found: Survey) -> str | None:
    stretch = found.stretch
    if stretch.talk_s > 0.5 and stretch.steady_s < 0.5:
        return "no_vowel"
    return "too_short" if stretch.duration_s < SHORTEST_VOWEL_S else None


def _machine(found: Survey) -> str | None:
    line_hz, wander_pct = signs.strongest_line(found.vowel)
    if wander_pct < _MACHINE_WANDER_PCT or signs.purity_db(found.vowel.spectrum) > _TONE_PURITY_DB:
        on_mains = any(abs(line_hz / mains - n) < 0.01 * n for mains in _MAINS_HZ for n in (1, 2, 3))
        return "hum" if on_mains else "tone"
    return None


def _drowned(found: Survey) -> bool:
    clear_db = found.stretch.above_background_db
    if signs.hiss_db(found.vowel.spectrum, found.vowel.bandwidth_hz) > -12:
        return True
    return clear_db is not None and clear_db < min(
        _CLEAR_OF_BACKGROUND_DB, (hnr_db(found.vowel.pitch) or 0) + 6
    )
