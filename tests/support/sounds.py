"""Synthetic recordings. They test the code, and say nothing of accuracy."""

from functools import cache

import numpy as np

from voxscreen.acoustics.audio.encoding import wav_bytes
from voxscreen.acoustics.audio.synthesis import synthesise

CLEAR = {"f0_hz": 190, "jitter_pct": 0.35, "shimmer_pct": 2.5, "hnr_db": 29, "contact_quotient": 0.48}
HOARSE = {"f0_hz": 150, "jitter_pct": 3.0, "shimmer_pct": 12, "hnr_db": 6, "contact_quotient": 0.3}


@cache
def _vowel(hoarse, seed, duration_s):
    return synthesise(**(HOARSE if hoarse else CLEAR), seed=seed, duration_s=duration_s)


def voice(hoarse=False, seed=0, duration_s=1.5):
    vowel = _vowel(hoarse, seed, duration_s)
    return wav_bytes(vowel.voice, vowel.rate_hz)


def egg(hoarse=False, seed=0, duration_s=1.5):
    vowel = _vowel(hoarse, seed, duration_s)
    return wav_bytes(vowel.egg, vowel.rate_hz)


def stereo(hoarse=False, seed=0, duration_s=1.5):
    """Voice on the left and EGG on the right, as EGG machines write them."""
    vowel = _vowel(hoarse, seed, duration_s)
    return wav_bytes(np.stack([vowel.voice, vowel.egg]), vowel.rate_hz)


def silence(duration_s=1.0):
    return wav_bytes(np.zeros(round(16_000 * duration_s), np.float32), 16_000)
