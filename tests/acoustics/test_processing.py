import numpy as np
import pytest

import voxscreen
from tests.support.sounds import CLEAR, HOARSE
from voxscreen.acoustics.audio.encoding import encode, wav_bytes
from voxscreen.acoustics.audio.synthesis import synthesise
from voxscreen.training import suppression

RATE_HZ = suppression.RATE_HZ


def voice(settings, **changes):
    return synthesise(**settings | {"rate_hz": RATE_HZ, "duration_s": 1.2} | changes).voice


def codes(report):
    return [problem.code for problem in report.problems]


@pytest.mark.parametrize(("form", "bit_rate"), [("ogg", 16_000), ("ogg", 24_000), ("webm", 20_000)])
def test_a_voice_note_gets_no_definite_outcome_and_says_why(form, bit_rate):
    paused = np.pad(voice(CLEAR), RATE_HZ)
    report = voxscreen.analyze(encode(paused, RATE_HZ, form, bit_rate=bit_rate, application="voip"))
    assert (report.outcome, codes(report)) == ("borderline", ["voice_note"])
    assert {"hnr_db", "cpps_db", "shimmer_local_pct"} <= set(report.voice_measures.unreliable)
    assert "f0_hz" not in report.voice_measures.unreliable


def test_a_voice_that_is_noisier_than_the_codec_keeps_its_outcome():
    report = voxscreen.analyze(encode(voice(HOARSE), RATE_HZ, "ogg", bit_rate=16_000, application="voip"))
    assert (report.outcome, codes(report)) == ("pathological", [])


@pytest.mark.parametrize("pause_s", [0, 3])
def test_opus_as_a_browser_records_it_is_no_voice_note(pause_s):
    report = voxscreen.analyze(encode(np.pad(voice(CLEAR), pause_s * RATE_HZ), RATE_HZ, "webm"))
    assert (codes(report), report.voice_measures.unreliable) == ([], ())


def test_a_voice_with_half_of_its_blocks_lost_is_not_scored():
    whole = voice(CLEAR, duration_s=2)
    report = voxscreen.analyze(wav_bytes(whole * (np.arange(len(whole)) // 4096 % 2 == 0), RATE_HZ))
    assert (report.outcome, codes(report)) == ("retake", ["gaps"])


def test_a_voice_that_rnnoise_cut_off_is_not_blamed_on_the_patient():
    pytest.importorskip("pyrnnoise")
    heard = np.pad(voice(HOARSE, hnr_db=-15), RATE_HZ)
    heard += np.random.default_rng(0).normal(0, 0.001, len(heard))
    assert voxscreen.analyze(wav_bytes(heard, RATE_HZ)).outcome != "retake"
    suppressed = suppression.rnnoise((heard * 32767).astype(np.int16)) / 32768
    assert codes(voxscreen.analyze(wav_bytes(suppressed, RATE_HZ))) == ["noise_suppression"]


@pytest.mark.parametrize("settings", [CLEAR, HOARSE])
def test_a_short_vowel_in_digital_silence_is_still_too_short(settings):
    short = np.pad(voice(settings, duration_s=0.2), RATE_HZ)
    assert codes(voxscreen.analyze(wav_bytes(short, RATE_HZ))) == ["too_short"]


@pytest.mark.parametrize(
    ("name", "code"),
    [("rnnoise.svd-887.flac", "noise_suppression"), ("voice-note.pvqd-SJ5005.ogg", "voice_note")],
)
def test_real_recordings_are_told_the_true_cause(shared, name, code):
    assert codes(voxscreen.analyze(shared / "samples/home" / name)) == [code]
