"""Synthetic sentences test the checks' code. Real ones, where they are at hand, test their limits."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from voxscreen.acoustics.audio.decoding import decode
from voxscreen.acoustics.audio.encoding import encode, wav_bytes
from voxscreen.acoustics.audio.sentences import synthesise_sentences
from voxscreen.acoustics.audio.synthesis import synthesise
from voxscreen.acoustics.speech.checks import CheckedSpeech, best_side
from voxscreen.acoustics.speech.measures import speech_measures

RATE_HZ = 16_000
SAID = synthesise_sentences(f0_hz=140, sentences=2, rate_hz=RATE_HZ)
NOISE = np.random.default_rng(0).standard_normal(len(SAID)).astype(np.float32)
MAINS = sum(np.sin(2 * np.pi * 50 * n * np.arange(len(SAID)) / RATE_HZ) / n for n in range(1, 8))
HELD = synthesise(duration_s=2, rate_hz=RATE_HZ)


def check(samples):
    return CheckedSpeech.of(np.asarray(samples, np.float32), RATE_HZ)


def through_aac(samples):
    return decode(encode(samples, RATE_HZ, "m4a")).sides[0]


@pytest.mark.parametrize(
    ("samples", "code"),
    [
        (0 * SAID, "silence"),
        (0.01 * NOISE, "no_voice"),
        (0.1 * MAINS + 1e-4 * NOISE, "hum"),
        (np.sin(np.arange(RATE_HZ * 2) / 3), "tone"),
        (HELD.voice, "held_vowel"),
        (HELD.egg, "wrong_channel"),
        (SAID[: round(1.1 * RATE_HZ)], "too_short"),
        (SAID.clip(-0.12, 0.12), "clipping"),
        (through_aac(SAID.clip(-0.06, 0.06)), "clipping"),
        (SAID + 0.5 * SAID.std() * NOISE, "background"),
        (SAID + 2 * SAID.std() * MAINS, "hum"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_fault_is_named(samples, code):
    assert check(samples).fault == code


@pytest.mark.parametrize(
    "voice",
    [
        {"f0_hz": 90},
        {"f0_hz": 260},
        {"jitter_pct": 4, "shimmer_pct": 15, "hnr_db": 3},
        {"hnr_db": -30},
    ],
)
def test_a_low_a_high_a_hoarse_and_a_whispering_voice_pass(voice):
    assert check(synthesise_sentences(**voice, sentences=1, rate_hz=RATE_HZ)).fault is None


def test_measures_are_those_of_the_voice():
    clear = speech_measures(check(SAID).speech)
    whisper = speech_measures(check(synthesise_sentences(hnr_db=-30, sentences=1, rate_hz=RATE_HZ)).speech)
    assert clear.f0_hz == pytest.approx(140, rel=0.03)
    assert 1.5 < clear.f0_sd_semitones < 2.5
    assert (whisper.f0_hz, whisper.f0_sd_semitones) == (None, None)
    assert whisper.cpps_db < clear.cpps_db - 8


def test_pauses_taps_and_hum_do_not_move_the_measures():
    home = synthesise_sentences(f0_hz=140, sentences=2, pause_s=1.5, rate_hz=RATE_HZ)
    home[8000:8400] += 0.9 * NOISE[:400].clip(-1, 1)
    home += 0.004 * np.sin(2 * np.pi * 120 * np.arange(len(home)) / RATE_HZ)
    before, after = (speech_measures(check(samples).speech).model_dump() for samples in (SAID, home))
    assert after == pytest.approx(before, rel=0.05)


def test_the_microphones_side_of_a_stereo_file_is_taken():
    louder_egg = 1.5 * np.resize(HELD.egg, len(SAID))
    assert best_side(decode(wav_bytes(np.stack((louder_egg, SAID)), RATE_HZ))).index == 1


@settings(max_examples=25)
@given(st.integers(1, RATE_HZ), st.integers(0, len(SAID) // 2), st.sampled_from([1e-9, 1.0, 1e9]))
def test_any_scrap_is_checked_without_an_error(length, start, gain):
    checked = check(gain * SAID[start:][:length])
    assert checked.fault or checked.speech.spoken_s >= 0.9


def test_patients_sentences_pass(shared):
    files = sorted(shared.glob("corpora/*/speech/*.flac"))
    assert np.mean([best_side(decode(path.read_bytes())).fault is not None for path in files]) <= 0.02
