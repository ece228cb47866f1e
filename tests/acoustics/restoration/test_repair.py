"""Damage is added to a synthetic vowel, and must leave its features as they were."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from voxscreen.acoustics.audio.encoding import encode
from voxscreen.acoustics.audio.framing import RATE_HZ
from voxscreen.acoustics.audio.synthesis import synthesise
from voxscreen.acoustics.extraction import extract, extract_samples
from voxscreen.acoustics.measures import vowel_detection
from voxscreen.acoustics.restoration.repair import Repair


def vowel(*, pauses=False, **settings):
    voice = synthesise(**{"f0_hz": 190, "rate_hz": RATE_HZ, "hnr_db": 32} | settings).voice
    voice = np.pad(voice / voice.std(), RATE_HZ * pauses)
    return voice + 0.001 * np.random.default_rng(0).standard_normal(len(voice))


def hum(length, hz, strengths, under_db=30):
    times_s = np.arange(length) / RATE_HZ
    turns = hz * times_s + 0.005 * times_s**2
    lines = sum(size * np.sin(2 * np.pi * k * turns + k) for k, size in enumerate(strengths, 1))
    return lines / lines.std() * 10 ** (-under_db / 20)


def features(samples):
    return extract_samples(samples, RATE_HZ, "voice")


@pytest.fixture
def unrepaired(monkeypatch):
    def as_it_is(samples):
        with monkeypatch.context() as patched:
            patched.setattr(vowel_detection, "repair", lambda given, *_: Repair(given, 0.0))
            return features(samples)

    return as_it_is


def change_db(first, second, block):
    return 10 / np.log(10) * np.abs(first.block(block) - second.block(block)).max()


@pytest.mark.parametrize("pauses", [False, True])
@pytest.mark.parametrize(
    ("f0_hz", "hz", "strengths"),
    [
        (190, 50, [1]),
        (215, 59.7, [1, 0, 0.5, 0, 0.3]),
        (165, 100.4, [1, 0.6, 0.3]),
        (240, 87, [1, 0.5]),
        (122, 60, [1, 1, 0.4]),
    ],
)
def test_hum_is_taken_out(unrepaired, f0_hz, hz, strengths, pauses):
    voice = vowel(f0_hz=f0_hz, pauses=pauses)
    humming, clean = voice + hum(len(voice), hz, strengths), features(voice)
    assert change_db(unrepaired(humming), clean, "low.first_noise") > 8
    assert change_db(features(humming), clean, "low.first_noise") < 1.5
    assert features(humming).measures.hnr_db == pytest.approx(clean.measures.hnr_db, abs=0.7)


def test_a_pause_reveals_hum_that_lies_under_the_first_harmonic(unrepaired):
    voice = vowel(f0_hz=123, pauses=True)
    humming, clean = voice + hum(len(voice), 120, [1], under_db=22), features(voice)
    assert change_db(unrepaired(humming), clean, "low.skirts") > 3
    assert change_db(features(humming), clean, "low.skirts") < 1


def test_rumble_that_a_pause_reveals_is_turned_down(unrepaired):
    voice = vowel(pauses=True)
    spectrum = np.fft.rfft(np.random.default_rng(1).standard_normal(len(voice)))
    rumble = np.fft.irfft(spectrum / (1 + (np.fft.rfftfreq(len(voice), 1 / RATE_HZ) / 80) ** 6))
    rumbling, clean = voice + 0.08 * rumble / rumble.std(), features(voice).measures.hnr_db
    assert unrepaired(rumbling).measures.hnr_db < clean - 3
    assert features(rumbling).measures.hnr_db == pytest.approx(clean, abs=1)


def with_gaps(voice, length_ms, left_out):
    lost = np.zeros(len(voice), bool)
    for start_s in (0.6, 1.3):
        lost[round(start_s * RATE_HZ) :][: length_ms * RATE_HZ // 1000] = True
    return voice[~lost] if left_out else voice * ~lost


@pytest.mark.parametrize(
    ("length_ms", "left_out"), [(3, False), (20, False), (150, False), (3, True), (23, True)]
)
def test_gaps_are_closed(unrepaired, length_ms, left_out):
    broken, clean = with_gaps(vowel(), length_ms, left_out), features(vowel())
    assert change_db(unrepaired(broken), clean, "low.phase_change") > 2
    assert change_db(features(broken), clean, "low.phase_change") < 1
    assert features(broken).measures.voice_breaks == 0


def test_zeros_that_a_codec_has_blurred_are_no_voice_breaks():
    data = encode(0.1 * with_gaps(vowel(), 40, left_out=False), RATE_HZ, "m4a")
    assert extract(data, "voice").measures.voice_breaks == 0


def test_a_voice_that_fades_and_comes_back_keeps_its_break():
    voice = vowel()
    voice *= np.interp(np.arange(len(voice)) / RATE_HZ, (0.9, 0.93, 1.0, 1.03), (1, 0, 0, 1))
    assert features(voice).measures.voice_breaks == 1


def test_a_subharmonic_is_no_hum(unrepaired):
    turns = 2 * np.pi * 170 * np.arange(2 * RATE_HZ) / RATE_HZ
    voice = vowel(f0_hz=170) + 0.1 * np.sin(turns / 2)
    assert features(voice) == unrepaired(voice)


@settings(max_examples=25)
@given(f0_hz=st.floats(70, 400), roughness=st.floats(0, 1), seed=st.integers(0, 99), pauses=st.booleans())
def test_a_clean_vowel_is_left_exactly_as_it_is(f0_hz, roughness, seed, pauses):
    rough = {
        "jitter_pct": 0.2 + 3 * roughness,
        "shimmer_pct": 1 + 12 * roughness,
        "hnr_db": 35 - 33 * roughness,
    }
    voice = vowel(f0_hz=f0_hz, duration_s=1, seed=seed, pauses=pauses, **rough)
    with pytest.MonkeyPatch.context() as patched:
        patched.setattr(vowel_detection, "repair", lambda given, *_: Repair(given, 0.0))
        expected = features(voice)
    assert features(voice) == expected
