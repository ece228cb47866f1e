import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from skimage.feature import graycomatrix, graycoprops

from voxscreen.acoustics.audio.synthesis import synthesise
from voxscreen.acoustics.descriptors.cooccurrence import (
    cooccurrence_features,
    cooccurrence_matrices,
    mel_energies,
    quantise,
    summarise,
)


@pytest.fixture(scope="module")
def vowel():
    return synthesise(duration_s=1.3, rate_hz=16000, jitter_pct=1, shimmer_pct=4, hnr_db=18).voice


@given(frames=st.integers(3, 20), seed=st.integers(0, 1000))
def test_features_equal_scikit_images(frames, seed):
    levels = np.random.default_rng(seed).integers(0, 8, (frames, 24))
    expected = []
    for start in range(max(frames - 11, 1)):
        matrices = graycomatrix(levels[start : start + 12], [1, 2], [np.pi / 2, 0], levels=8, normed=True)
        by_name = [graycoprops(matrices, name) for name in ("ASM", "entropy", "contrast", "homogeneity")]
        expected.append(np.transpose(by_name).ravel())
    np.testing.assert_allclose(summarise(cooccurrence_matrices(levels)), expected, rtol=1e-5)


def test_the_example_in_the_docstring():
    matrices = cooccurrence_matrices(np.array([[0, 0, 1, 1]]))
    np.testing.assert_allclose(matrices[0, 2, :2, :2], [[1 / 3, 1 / 3], [0, 1 / 3]])
    np.testing.assert_allclose(summarise(matrices)[0, 8:12], [1 / 3, np.log(3), 1 / 3, 5 / 6], rtol=1e-6)
    assert not matrices[0, :2].any()


@pytest.mark.parametrize(("tone_hz", "strongest"), [(200, 0), (7950, 23)])
@pytest.mark.parametrize("rate_hz", [16000, 44100])
def test_filters_are_centred_from_200_to_8000_hz(tone_hz, strongest, rate_hz):
    tone = np.sin(2 * np.pi * tone_hz * np.arange(rate_hz) / rate_hz)
    assert mel_energies(tone, rate_hz).argmax(axis=1).tolist() == [strongest] * 25


def test_levels_are_eight_decibels_apart_below_the_strongest():
    decibels = np.array([[0, -7, -9, -50, -57, -200]], np.float32)
    assert quantise(3 * 10 ** (decibels / 10)).tolist() == [[7, 7, 6, 1, 0, 0]]


@pytest.mark.parametrize(("gain", "offset"), [(-1, 0), (1e-4, 0), (300, 0), (1, 0.2)])
def test_gain_polarity_and_offset_have_no_effect(vowel, gain, offset):
    changed = cooccurrence_features(vowel * gain + offset, 16000)
    np.testing.assert_allclose(changed, cooccurrence_features(vowel, 16000), atol=1e-5)


@pytest.mark.parametrize("late", [1, 5, 16])
def test_a_later_start_leaves_the_frames_in_place(vowel, late):
    moved, original = cooccurrence_features(vowel[late:], 16000), cooccurrence_features(vowel, 16000)
    np.testing.assert_allclose(moved, original[-len(moved) :], atol=1e-5)


@pytest.mark.parametrize("length", [1, 100, 640, 1500, 4800])
def test_a_short_vowel_is_one_window(vowel, length):
    for samples in (vowel[8000 : 8000 + length], np.zeros(length)):
        features = cooccurrence_features(samples, 16000)
        assert features.shape == (1, 16)
        assert np.isfinite(features).all()
