import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from voxscreen.acoustics.audio.synthesis import synthesise
from voxscreen.acoustics.descriptors.correntropy import (
    SCREEN_BIN_HZ,
    centred_correntropy,
    correlation_density,
    csd,
    csd_descriptors,
)


@pytest.fixture(scope="module")
def vowel():
    return synthesise(duration_s=1.3, rate_hz=16000, jitter_pct=1, shimmer_pct=4, hnr_db=18).voice


def centred_diagonals(kernel):
    return np.array([kernel.diagonal(lag).mean() for lag in range(len(kernel))]) - kernel.mean()


def direct_formula(x, sigma):
    return centred_diagonals(np.exp(-(np.subtract.outer(x, x) ** 2) / (2 * sigma**2)))


def normalised(x):
    return (x - x.mean()) / np.abs(x - x.mean()).max()


@given(sigma=st.floats(0.1, 5), length=st.integers(1, 200), seed=st.integers(0, 1000))
def test_the_expansion_equals_the_direct_formula(sigma, length, seed):
    x = np.random.default_rng(seed).uniform(-1, 1, length)
    np.testing.assert_allclose(centred_correntropy(x, sigma), direct_formula(x, sigma), atol=2e-5)


@pytest.mark.parametrize(("sigma", "length"), [(0.77, 1000), (1.77, 1300)])
def test_the_descriptor_is_the_first_50_bins(vowel, sigma, length):
    x = vowel[5000 : 5000 + length].astype(float)
    expected = np.abs(np.fft.fft(direct_formula(normalised(x), sigma)))[:50]
    np.testing.assert_allclose(csd(x, sigma=sigma, length=length), expected, atol=2e-3)


def test_the_control_uses_plain_correlation(vowel):
    x = normalised(vowel[5000:6000].astype(float))
    expected = np.abs(np.fft.fft(centred_diagonals(np.outer(x, x))))[:50]
    np.testing.assert_allclose(correlation_density(x, length=1000), expected, atol=2e-3)


@pytest.mark.parametrize("rate_hz", [8000, 16000, 25000, 44100])
def test_a_tone_peaks_in_its_own_bin_at_any_rate(rate_hz):
    screen, subtype = csd_descriptors(np.sin(2 * np.pi * 250 * np.arange(rate_hz) / rate_hz), rate_hz)
    assert screen.argmax() * SCREEN_BIN_HZ == 250
    assert subtype.argmax() == 13


@pytest.mark.parametrize(
    "change", [np.negative, lambda x: x / 1e4, lambda x: x + 0.2, lambda x: x[5:], lambda x: x[16:]]
)
def test_gain_polarity_offset_and_a_later_start_have_no_effect(vowel, change):
    np.testing.assert_allclose(
        csd_descriptors(change(vowel), 16000), csd_descriptors(vowel, 16000), atol=5e-3
    )


@pytest.mark.parametrize("length", [2, 300, 5000])
def test_short_and_silent_input_gives_finite_descriptors(vowel, length):
    for samples in (vowel[8000 : 8000 + length], np.zeros(length)):
        descriptors = np.array(csd_descriptors(samples, 16000))
        assert descriptors.shape == (2, 50)
        assert np.isfinite(descriptors).all()


def test_a_kernel_too_narrow_to_expand_is_refused():
    with pytest.raises(ValueError, match="underflows"):
        centred_correntropy(np.ones(10), 0.01)
