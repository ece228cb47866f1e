"""What the patient is told, by channel and code."""

from voxscreen.results.measures import Channel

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
