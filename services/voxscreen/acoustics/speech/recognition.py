"""Faults that only the encoder hears: a sound that is no speech, and a second talker over the first.

Two linear scores decide. `python -m benchmarks.speech_faults` fits them, and measures how often they err.
"""

from collections.abc import Mapping
from functools import cache
from pathlib import Path

import numpy as np

from voxscreen.acoustics.audio.framing import Samples, Values

BUNDLED = Path(__file__).with_name("recognition.npy")
CODES = ("no_voice", "second_talker")
_INPUTS = ("speech.state0.spread", "speech.state2.mean", "speech.units3.mean")


def recognised_fault(described: Mapping[str, Samples]) -> str | None:
    scores = np.vecdot(_weights(), input_row(described))
    return next((code for code, score in zip(CODES, scores, strict=True) if score > 0), None)


def input_row(described: Mapping[str, Samples]) -> Values:
    return np.concatenate([*(described[name] for name in _INPUTS), [1.0]])


@cache
def _weights() -> Values:
    """(CODES, inputs)"""
    return np.asarray(np.load(BUNDLED))
