"""A failure here means that a clinic's own model would be silently spoilt. Add a new block instead."""

import json
from pathlib import Path

import numpy as np
import pytest

from tests.acoustics.golden import RECORDINGS, pinned, recording
from voxscreen.acoustics.extraction import extract

GOLDEN = json.loads(Path(__file__).with_name("golden.json").read_text())


def moved(name, **changes):
    """The blocks that differ from the release's by more than another processor's rounding would."""
    found = pinned(extract(*recording(name, **changes)))
    # Descriptors are logarithms, so their error is absolute. The others scale with their size.
    return [
        block
        for block, values in GOLDEN[name].items()
        if not np.allclose(found[block], values, rtol=0.003, atol=0.01 if "." in block else 0.002)
    ]


@pytest.mark.parametrize("name", RECORDINGS)
def test_the_features_are_those_of_the_first_release(name):
    assert moved(name) == []


def test_a_third_of_a_decibel_more_noise_is_noticed():
    assert {"low.noise", "high.clarity", "hnr_db"} <= set(moved("clear", hnr_db=27.67))
