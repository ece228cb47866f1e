"""What is measured on one channel. A measure that is undefined for a recording is None."""

from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

from pydantic import BaseModel, ConfigDict, Field, model_validator

from voxscreen.languages.words import ENGLISH, say

Channel = Literal["voice", "speech", "phonation", "egg"]
"""One task on one sensor, named as its part of an upload is."""


class Task(NamedTuple):
    task: Literal["vowel", "speech", "phonation"]
    sensor: Literal["microphone", "egg"]
    label: str


TASKS: Mapping[Channel, Task] = {
    "voice": Task("vowel", "microphone", "Voice"),
    "speech": Task("speech", "microphone", "Speech"),
    "phonation": Task("phonation", "microphone", "Longest phonation"),
    "egg": Task("vowel", "egg", "EGG"),
}
CHANNELS: tuple[Channel, ...] = tuple(TASKS)
VOWEL_CHANNELS: tuple[Channel, ...] = ("voice", "egg")
"""The pair that an EGG machine's stereo file holds."""
PARTNERS: Mapping[Channel, Channel] = {"voice": "speech", "speech": "voice"}
"""The indices are computed from these two together."""

MAX_BYTES = 50 * 1024 * 1024
MAX_DURATION_S = 120


def channel_sources(holds_both: Mapping[Channel, bool]) -> dict[Channel, Channel]:
    """For each channel that can be had, the file that it comes from, given which files hold both.

    An EGG machine's stereo file also supplies the channel that has no file of its own.

    >>> channel_sources({"egg": True})
    {'voice': 'egg', 'egg': 'egg'}
    >>> channel_sources({"speech": True})
    {'speech': 'speech'}
    """
    stereo = next((given for given in VOWEL_CHANNELS if holds_both.get(given)), None)
    sources = dict.fromkeys(VOWEL_CHANNELS, stereo) | {given: given for given in holds_both}
    return {channel: source for channel in CHANNELS if (source := sources.get(channel))}


class Value(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False, protected_namespaces=())


def _measure(label: str, unit: str, ucum: str) -> Any:
    described = f"{label}{unit and f', in {unit}'}. Null if it is undefined for this recording"
    return Field(
        default=None, title=label, description=described, json_schema_extra={"unit": unit, "ucum": ucum}
    )


class Problem(Value):
    """A finding of the quality check. The message tells the patient what to do differently."""

    channel: Channel = Field(description="The recording that has it")
    code: str = Field(
        description="Stable for programs. Releases add codes, so show an unknown one by its `message`"
    )
    message: str = Field(description="In English")

    @model_validator(mode="before")
    @classmethod
    def _worded(cls, stored: Any) -> Any:
        """Only the code is stored. What release 0.1.0 stored keeps the words that its clinician read."""
        if isinstance(stored, dict) and not stored.get("message"):
            return stored | {"message": advice(stored["channel"], stored["code"])}
        return stored


def advice(channel: Channel, code: str, language: str = ENGLISH) -> str:
    return say(f"advice.{channel}.{code}", language)


def problem(channel: Channel, code: str) -> Problem:
    return Problem(channel=channel, code=code, message=advice(channel, code))


INCONCLUSIVE = {
    "voice_note": "The recording is a compressed voice note, whose added noise passes for hoarseness",
    "unusual_pitch": "The pitch is outside 60 to 600 Hz, where the model and most measures do not hold",
    "voiceless": "The sound has no voice in it, and aphonia cannot be told from a long breath",
    "possible_talk": "There may be talk under the vowel, which passes for hoarseness",
    "possible_clipping": "The recording may have been too loud, and its distortion would change the score",
}
"""Problems that leave a recording scored but with no definite outcome, and the reason for a clinician."""


class VoiceMeasures(Value):
    f0_hz: float | None = _measure("Fundamental frequency", "Hz", "Hz")
    f0_sd_semitones: float | None = _measure("F0 variation", "semitones", "{semitone}")
    jitter_local_pct: float | None = _measure("Jitter", "%", "%")
    shimmer_local_pct: float | None = _measure("Shimmer", "%", "%")
    hnr_db: float | None = _measure("Harmonics-to-noise ratio", "dB", "dB")
    cpps_db: float | None = _measure("CPPS", "dB", "dB")
    spectral_tilt_db_per_octave: float | None = _measure("Spectral tilt", "dB/octave", "dB/{octave}")
    voiced_fraction: float | None = _measure("Voiced fraction", "", "1")
    voice_breaks: int | None = _measure("Voice breaks", "", "{count}")
    phonation_s: float | None = _measure("Phonation time", "s", "s")
    signal_type: int | None = _measure("Titze signal type", "", "{type}")
    cape_v_severity: float | None = _measure("Estimated CAPE-V severity", "", "{score}")
    unreliable: tuple[str, ...] = Field(default=(), description="Measures that this signal invalidates")


class EggMeasures(Value):
    f0_hz: float | None = _measure("Fundamental frequency", "Hz", "Hz")
    contact_quotient: float | None = _measure("Contact quotient", "", "1")
    speed_quotient: float | None = _measure("Speed quotient", "", "1")
    jitter_local_pct: float | None = _measure("Jitter", "%", "%")


class SpeechMeasures(Value):
    """Over what was said, without the pauses."""

    cpps_db: float | None = _measure("CPPS", "dB", "dB")
    f0_hz: float | None = _measure("Fundamental frequency", "Hz", "Hz")
    f0_sd_semitones: float | None = _measure("F0 variation", "semitones", "{semitone}")
    voiced_fraction: float | None = _measure("Voiced fraction", "", "1")
    speaking_s: float | None = _measure("Speaking time", "s", "s")


class Indices(Value):
    """Of the vowel and the speech together. Both need sound up to 10 kHz, and a voice with some pulses."""

    avqi: float | None = _measure("Acoustic Voice Quality Index (AVQI)", "", "{score}")
    abi: float | None = _measure("Acoustic Breathiness Index (ABI)", "", "{score}")


class PhonationMeasures(Value):
    longest_s: float | None = _measure("Maximum phonation time", "s", "s")
    tries: int | None = _measure("Tries", "", "{count}")


Measures = VoiceMeasures | SpeechMeasures | PhonationMeasures | EggMeasures


WITHOUT_NORM = ("phonation_s", "speaking_s", "tries")
"""These tell of the instructions, or of how a corpus trimmed its files, so they have no healthy range."""


class MeasureName(Value):
    """How a measure is shown to people, and its unit in UCUM."""

    channel: Channel = Field(description="The recording that it is of")
    group: str = Field(description="The field of the report that holds it")
    name: str = Field(description="Its field within that group")
    label: str = Field(description="Its name for people")
    unit: str = Field(description="For people; empty if it has none")
    ucum: str = Field(description="The same unit as a UCUM code")


_GROUPS: tuple[tuple[Channel, str, type[Value]], ...] = (
    ("voice", "voice_measures", VoiceMeasures),
    ("speech", "indices", Indices),
    ("speech", "speech_measures", SpeechMeasures),
    ("phonation", "phonation_measures", PhonationMeasures),
    ("egg", "egg_measures", EggMeasures),
)
MEASURES: tuple[MeasureName, ...] = tuple(
    MeasureName.model_validate(
        {"channel": channel, "group": group, "name": name, "label": field.title} | extra
    )
    for channel, group, kind in _GROUPS
    for name, field in kind.model_fields.items()
    if isinstance(extra := field.json_schema_extra, dict)
)
