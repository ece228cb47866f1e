"""A synthetic sound of each kind in ../shared/samples/retake, and the code that each must get."""

from functools import cache

import numpy as np

from voxscreen.acoustics.audio.resampling import resample
from voxscreen.acoustics.audio.synthesis import synthesise

RATE_HZ = 24_000
SAMPLE_CODES = {
    "overdriven-voice-memo.m4a": "clipping",
    "overdriven.wav": "clipping",
    "room-hiss-only.wav": "no_voice",
    "sentence-not-vowel-1340.wav": "no_vowel",
    "sentence-not-vowel-34.wav": "no_vowel",
    "sentence-with-egg-6.wav": "no_vowel",
    "silence.wav": "silence",
    "test-tone.wav": "tone",
    "vowel-80-ms.wav": "too_short",
}


@cache
def _voice():
    return synthesise(duration_s=1.5, rate_hz=RATE_HZ, f0_hz=140).voice


def talk(syllables=7):
    """Playing a vowel faster or slower moves its formants and pitch, as syllables do."""
    speeds = np.resize([0.6, 1.5, 0.8, 1.9, 1.2], syllables)
    parts = (resample(_voice(), RATE_HZ * speed, RATE_HZ)[: RATE_HZ // 5] for speed in speeds)
    return np.concatenate([part * np.hanning(len(part)) ** 0.5 for part in parts])


def kinds():
    """By code, at RATE_HZ."""
    return {
        "clipping": np.clip(12 * _voice(), -1, 1),
        "no_voice": 0.01 * np.random.default_rng(0).standard_normal(2 * RATE_HZ),
        "no_vowel": talk(10),
        "silence": np.zeros(2 * RATE_HZ),
        "tone": 0.3 * np.sin(2 * np.pi * 440 / RATE_HZ * np.arange(2 * RATE_HZ)),
        "too_short": _voice()[: round(0.08 * RATE_HZ)],
    }
