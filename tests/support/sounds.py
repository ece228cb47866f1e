"""Synthetic recordings. They test the code, and say nothing of accuracy."""

from functools import cache

import numpy as np

from voxscreen.acoustics.audio.encoding import wav_bytes
from voxscreen.acoustics.audio.sentences import synthesise_sentences
from voxscreen.acoustics.audio.synthesis import synthesise

CLEAR = {"f0_hz": 190, "jitter_pct": 0.2, "shimmer_pct": 1.5, "hnr_db": 29, "contact_quotient": 0.48}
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


@cache
def speech(hoarse=False, seed=0, sentences=1):
    voice = {
        name: value for name, value in (HOARSE if hoarse else CLEAR).items() if name != "contact_quotient"
    }
    return wav_bytes(synthesise_sentences(**voice, sentences=sentences, seed=seed), 44_100)


def phonation(lengths_s=(2.0, 3.0), hoarse=False):
    """A try of each length, with a second of a quiet room around each."""
    room = 1e-4 * np.random.default_rng(0).standard_normal(44_100)
    tries = (_vowel(hoarse, seed, length_s).voice for seed, length_s in enumerate(lengths_s))
    return wav_bytes(np.concatenate([room, *(part for held in tries for part in (held, room))]), 44_100)


def silence(duration_s=1.0):
    return wav_bytes(np.zeros(round(16_000 * duration_s), np.float32), 16_000)
