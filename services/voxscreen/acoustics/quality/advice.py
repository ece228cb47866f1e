"""What the patient is told, by channel and code.

A phone shows every message of the voice channel, so none of those speaks of an EGG or of cables.
"""

from voxscreen.results.measures import Channel, Problem

_SAY_AH = "take a breath and hold a steady 'ah' for about five seconds"
_ELECTRODES = "Moisten the electrodes, strap them firmly on either side of the Adam's apple"
_UNUSUAL_PITCH = (
    f"The pitch was far lower or higher than a speaking voice. At your everyday pitch if you can, {_SAY_AH}."
)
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
        "wrong_channel": "This does not sound like an open 'ah' picked up by a microphone. Check that the "
        f"right recording was sent. To record again, open your mouth wide, {_SAY_AH}.",
        "wrong_vowel": "This sounded like 'ee', 'oo' or humming. Open your mouth wide, as for the word "
        f"'father', {_SAY_AH}.",
        "wrong_speed": "The sound plays much too slowly or too fast, so the file may have been saved with "
        "the wrong sample rate. Save it again, or use the recording page.",
        "not_a_voice": "The sound was not recognised as a person saying 'ah'. Check that the right recording "
        f"was sent. To record again, go to a quiet room, {_SAY_AH}.",
        "unusual_pitch": _UNUSUAL_PITCH,
        "voiceless": "Only breath or a whisper was heard. If you can use your voice, record again aloud. "
        "If you cannot, there is no need to try again.",
        "gaps": f"Pieces of the sound were lost while it was recorded. Close other apps, then {_SAY_AH}.",
        "noise_suppression": "The device's noise suppression seems to have cut the voice off. Turn off noise "
        "reduction or voice isolation, or try another device. If this happens again, tell your clinic.",
        "voice_note": "This was compressed as a messenger's voice note is, which makes a clear voice sound "
        "slightly hoarse. For a definite result, use the recording page or a voice recorder app.",
        "narrow_band": "The recording lacks high frequencies, as a phone call does, so the result is less "
        "certain and CPPS may read low. Next time use the recording page, or a higher quality setting.",
    },
    "egg": {
        "gaps": "Pieces of the EGG were lost while it was recorded. Close other programs, and record again.",
        "no_contact": f"The EGG shows no vibration of the vocal folds. {_ELECTRODES}, then {_SAY_AH}.",
        "clipping": "The EGG signal is cut off at its peaks. Turn the gain down and record again.",
        "too_short": f"The vowel was too short to measure. Start recording first, then {_SAY_AH}.",
        "no_vowel": f"No held vowel was found in the EGG. Without speaking, {_SAY_AH}.",
        "unusual_pitch": _UNUSUAL_PITCH,
        "wrong_channel": "This looks like sound from a microphone, not an EGG. Check whether the voice "
        "and EGG files or cables are swapped, and send them again.",
    },
}


def problem(channel: Channel, code: str) -> Problem:
    return Problem(channel=channel, code=code, message=ADVICE[channel][code])
