"""The check at the door: is this audio that extraction will accept, and what is in it?"""

from dataclasses import dataclass

from voxscreen.acoustics.audio.decoding import decode
from voxscreen.acoustics.quality.sides import distinct_sides, find_layout


@dataclass(frozen=True)
class AudioInfo:
    duration_s: float
    sample_rate_hz: int
    media_type: str
    extension: str
    holds_both: bool
    """True for the stereo file that EGG machines write, with the voice on either side."""


def inspect_audio(data: bytes, *, may_hold_both: bool = True) -> AudioInfo:
    """Raises UnreadableAudio for exactly the files that extraction would.

    Telling an EGG from a second microphone takes finding each side's vowel, which costs more than decoding.
    """
    sound = decode(data)
    return AudioInfo(
        duration_s=sound.duration_s,
        sample_rate_hz=sound.source_rate_hz,
        media_type=sound.media_type,
        extension=sound.extension,
        holds_both=may_hold_both and len(distinct_sides(sound)) > 1 and find_layout(sound).holds_both,
    )
