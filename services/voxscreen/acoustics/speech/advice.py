"""What the patient is told about read speech and the longest phonation, by channel and code."""

from voxscreen.acoustics.quality.advice import ADVICE
from voxscreen.results.measures import Channel, Problem

_READ = "read the sentences aloud in your everyday voice"
_HOLD = "take a deep breath and hold 'ah' for as long as you can"


def _for_any_task(task: str) -> dict[str, str]:
    return {
        "silence": f"The recording is silent. Check that the microphone is on and uncovered, then {task}.",
        "no_voice": f"Only other sounds were heard. Hold the microphone 10 cm from your mouth, {task}.",
        "hum": f"An electrical hum hid the voice. Unplug the charger, move away from appliances, {task}.",
        "tone": f"A tone was heard in place of a voice. Turn off anything that beeps, then {task}.",
        "background": ADVICE["voice"]["background"],
        "wrong_channel": "This does not sound like a voice picked up by a microphone. Check that the right "
        f"recording was sent. To record again, {task}.",
    }


_ADVICE: dict[Channel, dict[str, str]] = {
    "speech": {
        **_for_any_task(_READ),
        "clipping": "The sound was too loud for the microphone. Hold it further away or turn its level down, "
        f"then {_READ}.",
        "too_short": f"There was too little speech to measure. Start recording first, then {_READ}.",
        "held_vowel": f"A held sound was heard in place of speech. For this part, {_READ}.",
        "second_talker": "Someone else was heard talking. Turn off the television or the radio, ask others "
        f"to be quiet, then {_READ}.",
        "narrow_band": ADVICE["voice"]["narrow_band"],
        "no_encoder": "The speech was measured but not scored, because the speech encoder is not installed. "
        "Whoever runs voxscreen can install it with `voxscreen fetch-encoder`.",
    },
    "phonation": {
        **_for_any_task(_HOLD),
        "too_short": f"The 'ah' was too short to time. Start recording first, then {_HOLD}.",
        "no_vowel": f"No held 'ah' was found, only talk or changing sounds. Without speaking, {_HOLD}.",
        "cut_off": "The recording ends while the longest 'ah' is still sounding, so the voice may hold for "
        "longer than this. Next time stop recording only after the voice has stopped.",
    },
}


def problem(channel: Channel, code: str) -> Problem:
    return Problem(channel=channel, code=code, message=_ADVICE[channel][code])
