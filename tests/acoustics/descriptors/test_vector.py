from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from voxscreen.acoustics.audio.encoding import wav_bytes
from voxscreen.acoustics.audio.framing import RATE_HZ
from voxscreen.acoustics.audio.synthesis import synthesise
from voxscreen.acoustics.descriptors.bands import modulation
from voxscreen.acoustics.descriptors.vector import describe
from voxscreen.acoustics.extraction import extract_samples, steady_vowel
from voxscreen.training.augmentation import DEGRADATIONS


def vowel_of(**settings):
    made = synthesise(**{"duration_s": 1.0, "rate_hz": RATE_HZ} | settings)
    return steady_vowel(wav_bytes(made.voice, made.rate_hz), "voice")


@pytest.fixture(scope="module")
def vowel():
    return vowel_of(jitter_pct=0.8, hnr_db=20)


def with_samples(vowel, samples):
    return describe(replace(vowel, samples=samples.astype(np.float32)), "voice")


@pytest.mark.parametrize("gain", [-1, 0.1, -8])
def test_polarity_and_level_are_no_cues(vowel, gain):
    expected, described = describe(vowel, "voice"), with_samples(vowel, gain * vowel.samples)
    for name in expected:
        np.testing.assert_allclose(described[name], expected[name], atol=0.02, err_msg=name)


def test_sound_above_the_telephone_band_moves_only_the_high_blocks(vowel):
    spectrum = np.fft.rfft(np.random.default_rng(0).standard_normal(len(vowel.samples)))
    spectrum[np.fft.rfftfreq(len(vowel.samples), 1 / RATE_HZ) < 4200] = 0
    hiss = np.fft.irfft(spectrum, len(vowel.samples))
    before, after = describe(vowel, "voice"), with_samples(vowel, vowel.samples + 0.1 * hiss)
    moved = {name: np.abs(after[name] - before[name]).max() for name in before}
    assert max(change for name, change in moved.items() if name.startswith("low.")) < 0.1
    assert moved["high.noise"] > 1


@pytest.mark.parametrize("f0_hz", [75, 120, 220, 450])
def test_the_harmonics_follow_the_pitch(f0_hz):
    assert np.exp(describe(vowel_of(f0_hz=f0_hz), "voice")["low.pitch"][0]) == pytest.approx(f0_hz, rel=0.02)


def test_ten_decibels_of_breath_noise_show_between_the_harmonics():
    quiet, breathy = (
        describe(vowel_of(jitter_pct=0.05, shimmer_pct=0.2, hnr_db=hnr_db), "voice") for hnr_db in (25, 15)
    )
    drop_db = 10 / np.log(10) * (quiet["low.clarity"] - breathy["low.clarity"])
    assert drop_db.mean() == pytest.approx(10, abs=2)


def test_a_tremor_lands_in_its_own_band_with_its_variance():
    track = 0.3 * np.sin(2 * np.pi * 6 * np.arange(300) / 100)
    variance = 2 * np.exp(modulation(track[None], 100, (0, 4, 8, 16))[0])
    assert variance[1] == pytest.approx(0.3**2 / 2, rel=0.05)
    assert variance[[0, 2]].max() < variance[1] / 100


@settings(max_examples=40)
@given(
    length=st.integers(1000, 48_000),
    period=st.integers(2, 400),
    noise=st.sampled_from([0, 1e-4, 1, 100]),
    silent=st.floats(0, 0.95),
)
def test_any_signal_gives_finite_vectors_of_fixed_length(vowel, length, period, noise, silent):
    samples = (np.arange(length) % period == 0) + noise * np.random.default_rng(0).standard_normal(length)
    samples[length - int(silent * length) :] = 0
    described = with_samples(vowel, samples / np.sqrt(np.mean(samples**2)))
    assert {name: a.shape for name, a in described.items()} == {
        name: a.shape for name, a in describe(vowel, "voice").items()
    }
    assert all(np.isfinite(values).all() for values in described.values())


@pytest.mark.parametrize("name", DEGRADATIONS)
def test_a_degraded_copy_is_repeatable_and_keeps_its_pitch(name):
    made = synthesise(f0_hz=180, duration_s=0.8)
    first, again = (DEGRADATIONS[name](made.voice, made.rate_hz, np.random.default_rng(1)) for _ in range(2))
    np.testing.assert_array_equal(first[0], again[0])
    features = extract_samples(*first, "voice")
    assert features.measures.f0_hz == pytest.approx(180, rel=0.02)
    assert (features.bandwidth_hz <= 4000) == (name in ("narrowband", "telephone"))
