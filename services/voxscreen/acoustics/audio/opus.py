"""Tells a messenger's voice note from other Opus, by its packets."""

from dataclasses import dataclass

# The top five bits of a packet's first byte are under this in the two speech modes (RFC 6716, 3.1).
_FIRST_MUSIC_CONFIGURATION = 16
# Bits a second. Messengers ask for up to 24,000, and the encoder spends a little more on a vowel.
_SILENCE_RATE, _VOICE_NOTE_RATE = 3_000, 34_000


@dataclass
class OpusPackets:
    """Totals over the packets that hold more than silence."""

    bits: int = 0
    duration_s: float = 0.0
    in_speech_mode_s: float = 0.0

    def add(self, packet: bytes, duration_s: float) -> None:
        in_speech_mode = packet[0] >> 3 < _FIRST_MUSIC_CONFIGURATION
        if 8 * len(packet) > _SILENCE_RATE * duration_s:
            self.bits += 8 * len(packet)
            self.duration_s += duration_s
            self.in_speech_mode_s += duration_s * in_speech_mode

    @property
    def are_a_voice_note(self) -> bool:
        return self.bits < _VOICE_NOTE_RATE * self.duration_s or 2 * self.in_speech_mode_s > self.duration_s
