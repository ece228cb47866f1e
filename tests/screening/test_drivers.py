"""Synthetic voices with one fault each. They test the attribution, and say nothing of accuracy."""

import numpy as np
import pytest

from tests.support.sounds import CLEAR
from voxscreen.acoustics.audio.synthesis import synthesise
from voxscreen.acoustics.extraction import extract_samples
from voxscreen.screening.drivers import DRIVERS, explained
from voxscreen.screening.model import load_model


def drivers(regressor, features):
    log_odds, shares = explained(regressor, features)
    assert log_odds == pytest.approx(regressor.estimate(features), abs=1e-4)
    return shares


def features_of(**fault):
    vowel = synthesise(**CLEAR | fault, duration_s=1.5)
    return extract_samples(vowel.voice, vowel.rate_hz, "voice")


@pytest.mark.parametrize("band", ["narrow", "wide"])
def test_the_drivers_account_for_the_whole_difference_between_two_voices(band):
    regressor = getattr(load_model().voice, band)
    clear, hoarse = features_of(), features_of(hnr_db=8, jitter_pct=2)
    accounted = sum(drivers(regressor, hoarse).values()) - sum(drivers(regressor, clear).values())
    assert accounted == pytest.approx(regressor.estimate(hoarse) - regressor.estimate(clear), abs=0.05)


@pytest.mark.parametrize(
    ("fault", "driver"), [({"hnr_db": 10}, "noise"), ({"jitter_pct": 1.5, "shimmer_pct": 12}, "irregularity")]
)
def test_a_fault_raises_its_own_driver(fault, driver):
    regressor = load_model().voice.wide
    before, after = (drivers(regressor, features_of(**each)) for each in ({}, fault))
    rises = np.array([after[name] - before[name] for name in DRIVERS])
    assert rises[DRIVERS.index(driver)] > max(0.2, np.median(rises))
