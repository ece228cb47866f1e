import numpy as np
import parselmouth
import pytest

import voxscreen
from benchmarks.agreement import agreement, chosen_files, own_measures
from benchmarks.praat import praat_measures
from voxscreen.acoustics.audio.encoding import wav_bytes
from voxscreen.acoustics.audio.synthesis import synthesise
from voxscreen.acoustics.extraction import extract_samples
from voxscreen.acoustics.measures.clinical import voice_measures
from voxscreen.acoustics.measures.spectrum import BIN_HZ, tilt_db_per_octave
from voxscreen.acoustics.measures.vowel_detection import find_vowel

RATE_HZ = 25_000


def measured(channel="voice", **source):
    vowel = synthesise(rate_hz=RATE_HZ, **source)
    return extract_samples(getattr(vowel, channel), RATE_HZ, channel).measures


@pytest.mark.parametrize("channel", ["voice", "egg"])
@pytest.mark.parametrize("f0_hz", [65, 100, 120, 220, 350, 550])
def test_f0(channel, f0_hz):
    assert measured(channel, f0_hz=f0_hz, duration_s=1).f0_hz == pytest.approx(f0_hz, rel=0.01)


@pytest.mark.parametrize("channel", ["voice", "egg"])
@pytest.mark.parametrize("jitter_pct", [0.3, 1, 2])
def test_jitter(channel, jitter_pct):
    measures = measured(channel, f0_hz=110, jitter_pct=jitter_pct, hnr_db=40)
    assert measures.jitter_local_pct == pytest.approx(jitter_pct, rel=0.2)


@pytest.mark.parametrize("shimmer_pct", [2, 5, 10])
def test_shimmer(shimmer_pct):
    measures = measured(f0_hz=110, jitter_pct=0.1, shimmer_pct=shimmer_pct, hnr_db=45)
    assert measures.shimmer_local_pct == pytest.approx(shimmer_pct, rel=0.2)


@pytest.mark.parametrize("hnr_db", [0, 10, 20, 30])
def test_hnr(hnr_db):
    assert measured(jitter_pct=0, shimmer_pct=0, hnr_db=hnr_db).hnr_db == pytest.approx(hnr_db, abs=2)


@pytest.mark.parametrize("polarity", [1, -1])
@pytest.mark.parametrize("quotient", [0.3, 0.45, 0.6])
def test_the_egg_cycle_in_either_polarity_and_under_drift(quotient, polarity):
    egg = synthesise(f0_hz=130, contact_quotient=quotient, rate_hz=RATE_HZ).egg
    drift = 2 * np.sin(2 * np.pi * 1.5 * np.arange(len(egg)) / RATE_HZ)
    measures = extract_samples(polarity * egg + drift, RATE_HZ, "egg").measures
    assert measures.contact_quotient == pytest.approx(quotient, abs=0.02)
    # The source closes for 0.168 of the contact above the criterion, and opens for the rest.
    assert measures.speed_quotient == pytest.approx(0.2, abs=0.05)


def test_breaks_are_counted_and_belong_to_the_phonation():
    voice = synthesise(duration_s=3, rate_hz=RATE_HZ).voice
    for start_s in (1, 2):
        voice[start_s * RATE_HZ : int((start_s + 0.15) * RATE_HZ)] *= 0.001
    measures = extract_samples(np.pad(voice, RATE_HZ), RATE_HZ, "voice").measures
    assert (measures.voice_breaks, measures.signal_type) == (2, 2)
    assert measures.phonation_s == pytest.approx(3, abs=0.02)
    assert measures.voiced_fraction == pytest.approx(0.9, abs=0.02)


def test_f0_variation_is_in_semitones():
    low, high = (
        synthesise(f0_hz=hz, duration_s=1, rate_hz=RATE_HZ).voice for hz in (200, 200 * 2 ** (2 / 12))
    )
    measures = extract_samples(np.append(low, high), RATE_HZ, "voice").measures
    assert measures.f0_sd_semitones == pytest.approx(1, abs=0.1)


def test_tilt_is_in_decibels_an_octave():
    hz = np.maximum(np.arange(512) * BIN_HZ, 250)
    assert tilt_db_per_octave(np.ones(512)) == pytest.approx(0)
    # Each band is a little over 6 dB below the last, as the lowest is wider than an octave.
    assert tilt_db_per_octave(hz**-2) == pytest.approx(-6.3, abs=0.4)


def test_a_clear_voice_is_type_1():
    measures = measured()
    assert (measures.signal_type, measures.voice_breaks, measures.unreliable) == (1, 0, ())


def test_a_voiceless_patient_keeps_low_values_and_has_no_invented_ones():
    measures = measured(hnr_db=-30)
    assert measures.signal_type == 3
    assert measures.unreliable == ("jitter_local_pct", "shimmer_local_pct")
    assert measures.hnr_db < 1
    assert measures.cpps_db < 7
    assert measures.voiced_fraction < 0.3


def assert_agrees(ours, theirs, f0_share):
    agreed = agreement(ours, theirs)
    assert agreed["f0_within_1_pct"] >= f0_share
    assert agreed["jitter_local_pct_rank_correlation"] >= 0.9
    assert agreed["shimmer_local_pct_rank_correlation"] >= 0.9
    assert agreed["hnr_db_median_difference"] <= 1
    assert agreed["cpps_db_median_difference"] <= 0.5


def test_synthetic_vowels_agree_with_praat():
    voices = [
        synthesise(
            f0_hz=100 + 20 * i, duration_s=0.6, jitter_pct=0.2 + i / 4, shimmer_pct=1 + i, hnr_db=30 - 3 * i
        ).voice
        for i in range(7)
    ]
    theirs = [praat_measures(parselmouth.Sound(voice, 44_100)) for voice in voices]
    assert_agrees([own_measures(wav_bytes(voice, 44_100)) for voice in voices], theirs, f0_share=1)


def test_real_vowels_agree_with_praat(shared):
    files = chosen_files(shared / "corpora/svd/voice", "development", 16)
    theirs = [praat_measures(parselmouth.Sound(str(path))) for path in files]
    assert_agrees([own_measures(path.read_bytes()) for path in files], theirs, f0_share=0.85)


@pytest.mark.parametrize("f0_hz", [40, 52, 620, 700])
def test_a_pitch_beyond_the_clinical_range_is_tracked_and_what_rests_on_it_is_marked(f0_hz):
    report = voxscreen.analyze(wav_bytes(synthesise(f0_hz=f0_hz, rate_hz=RATE_HZ).voice, RATE_HZ))
    assert report.voice_measures.f0_hz == pytest.approx(f0_hz, rel=0.01)
    assert {"jitter_local_pct", "hnr_db", "cpps_db", "signal_type"} <= set(report.voice_measures.unreliable)
    assert (report.outcome, [problem.code for problem in report.problems]) == (
        "borderline",
        ["unusual_pitch"],
    )


@pytest.mark.parametrize("f0_hz", [850, 1000])
def test_the_highest_pitches_are_tracked(f0_hz):
    segment = find_vowel(synthesise(f0_hz=f0_hz, duration_s=1, rate_hz=RATE_HZ).voice, RATE_HZ)
    assert voice_measures(segment).f0_hz == pytest.approx(f0_hz, rel=0.01)


@pytest.mark.parametrize("f0_hz", [45, 700])
def test_an_egg_beyond_the_clinical_range_is_not_measured(f0_hz):
    features = extract_samples(synthesise(f0_hz=f0_hz, rate_hz=RATE_HZ).egg, RATE_HZ, "egg")
    assert (features.measures, features.problems[0].code) == (None, "unusual_pitch")


def with_subharmonic(until_s):
    """Alternate cycles of a 220 Hz voice differ a little, so that two match better than one."""
    times_s = np.arange(2 * RATE_HZ) / RATE_HZ
    phases = 2 * np.pi * np.cumsum(220 + 1.5 * np.sin(25 * times_s)) / RATE_HZ
    voice = sum(level * np.sin(k * phases + k * k) for k, level in enumerate((5, 4, 8, 9, 7, 3, 1), 1))
    voice = voice * (1 + 0.25 * (times_s < until_s) * np.sin(phases / 2))
    return voice_measures(find_vowel(voice.astype(np.float32), RATE_HZ))


def test_a_faint_subharmonic_does_not_halve_the_f0():
    measures = with_subharmonic(until_s=2)
    assert (measures.f0_hz, measures.unreliable) == (pytest.approx(220, rel=0.01), ())


def test_a_mean_over_two_octaves_is_marked():
    assert with_subharmonic(until_s=0.7).unreliable == ("f0_hz", "f0_sd_semitones")
