"""Read speech as it would have reached us from a patient's home."""

import zlib

import numpy as np

from voxscreen.acoustics import blocks
from voxscreen.acoustics.audio.decoding import decode
from voxscreen.acoustics.audio.framing import RATE_HZ, Samples
from voxscreen.acoustics.audio.resampling import resample
from voxscreen.acoustics.extraction import extract_samples
from voxscreen.acoustics.features import ChannelFeatures
from voxscreen.acoustics.speech.checks import best_side
from voxscreen.training import suppression
from voxscreen.training.augmentation import DEGRADATIONS

# Each copy costs a run of the encoder, so a recording gets one change from three of these, and noise.
_GROUPS = (
    ("room_far",),
    ("aac", "opus", "mp3", "voice_note", "voice_note"),
    ("room_near", "room_near", "webrtc", "webrtc", "rnnoise"),
    ("narrowband", "telephone", "microphone", "hum", "rumble", "gaps"),
)
# The corpora's sentences are trimmed. At home the room is heard before them, and their echo after.
_ROOM_PAUSE_S = 0.3
_NOISE_DB = (13, 32)


def is_encoded(features: ChannelFeatures | None) -> bool:
    """It passed the quality check, and the encoder was there."""
    return features is not None and blocks.SPEECH[0] in features.arrays


def degraded_speech(data: bytes, recording: str) -> dict[str, ChannelFeatures]:
    """By the name of the change. The same recording always gets the same ones."""
    sound, seed = decode(data), zlib.crc32(recording.encode())
    side, variants = best_side(sound).side if len(sound.sides) > 1 else sound.sides[0], {}
    for number, group in enumerate(_GROUPS):
        random = np.random.default_rng([seed, number])
        name = group[random.integers(len(group))]
        if number == seed % len(_GROUPS) or name in suppression.unavailable():
            continue
        padded = np.pad(side - side.mean(), round(_ROOM_PAUSE_S * sound.rate_hz))
        degraded = DEGRADATIONS[name](padded if name.startswith("room") else side, sound.rate_hz, random)
        variants[name] = extract_samples(*degraded, "speech")
    noisy = _noisy(side, sound.rate_hz, np.random.default_rng([seed, len(_GROUPS)]))
    return variants | {"noise": extract_samples(noisy, RATE_HZ, "speech")}


def _noisy(side: Samples, rate_hz: int, random: np.random.Generator) -> Samples:
    """A fan or traffic, from white to darker than pink."""
    said = resample(side - side.mean(), rate_hz, RATE_HZ)
    heard = np.pad(said, round(_ROOM_PAUSE_S * RATE_HZ))
    colour = np.maximum(np.fft.rfftfreq(len(heard), 1 / RATE_HZ), 50) ** -random.uniform(0, 0.8)
    noise = np.fft.irfft(np.fft.rfft(random.standard_normal(len(heard))) * colour, len(heard))
    return np.asarray(
        heard + noise * said.std() / noise.std() * 10 ** (-random.uniform(*_NOISE_DB) / 20), np.float32
    )
