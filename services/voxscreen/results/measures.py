"""What is measured on one channel. A measure that is undefined for a recording is None."""

from collections.abc import Mapping
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

Channel = Literal["voice", "egg"]
CHANNELS: tuple[Channel, ...] = ("voice", "egg")

MAX_BYTES = 50 * 1024 * 1024
MAX_DURATION_S = 120


def channel_sources(holds_both: Mapping[Channel, bool]) -> dict[Channel, Channel]:
    """For each channel that can be had, the file that it comes from, given which files hold both.

    An EGG machine's stereo file also supplies the channel that has no file of its own.

    >>> channel_sources({"egg": True})
    {'voice': 'egg', 'egg': 'egg'}
    """
    stereo = next((given for given, both in holds_both.items() if both), None)
    return {
        channel: source for channel in CHANNELS if (source := channel if channel in holds_both else stereo)
    }


class Value(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False, protected_namespaces=())


def _measure(label: str, unit: str, ucum: str) -> Any:
    return Field(default=None, title=label, json_schema_extra={"unit": unit, "ucum": ucum})


class Problem(Value):
    """A finding of the quality check. The message tells the patient what to do differently."""

    channel: Channel
    code: str
    message: str


INCONCLUSIVE = {
    "unusual_pitch": "The pitch is outside 60 to 600 Hz, where the model and most measures do not hold",
    "voiceless": "The sound has no voice in it, and aphonia cannot be told from a long breath",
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


class MeasureName(Value):
    """How a measure is shown to people, and its unit in UCUM."""

    channel: Channel
    name: str
    label: str
    unit: str
    ucum: str


MEASURES: tuple[MeasureName, ...] = tuple(
    MeasureName.model_validate({"channel": channel, "name": name, "label": field.title} | extra)
    for channel, fields in zip(CHANNELS, (VoiceMeasures.model_fields, EggMeasures.model_fields), strict=True)
    for name, field in fields.items()
    if isinstance(extra := field.json_schema_extra, dict)
)
