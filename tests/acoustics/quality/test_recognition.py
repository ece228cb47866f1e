import csv

import numpy as np
import pytest

import voxscreen
from tests.support.retakes import RATE_HZ, talk
from voxscreen.acoustics.audio.decoding import decode
from voxscreen.acoustics.audio.encoding import encode, wav_bytes
from voxscreen.acoustics.audio.resampling import resample
from voxscreen.acoustics.audio.synthesis import synthesise
from voxscreen.acoustics.measures.vowel_detection import find_vowel
from voxscreen.acoustics.quality.checks import fault


def vowel(**source):
    return synthesise(**{"duration_s": 1.5, "rate_hz": RATE_HZ, "seed": 1} | source)


def code(samples, rate_hz=RATE_HZ, channel="voice"):
    return fault(find_vowel(np.asarray(samples, np.float32), rate_hz), channel)


def code_of_file(data):
    sound = decode(data)
    return code(sound.sides[0], sound.rate_hz)


@pytest.mark.parametrize("source", [{"f0_hz": 110}, {"f0_hz": 230}, {"hnr_db": 8, "jitter_pct": 2}])
@pytest.mark.parametrize(
    ("formants_hz", "expected"),
    [
        ((730, 1090), None),
        ((800, 1400), None),
        ((270, 2290, 3010), "wrong_vowel"),
        ((300, 870, 2240), "wrong_vowel"),
    ],
)
def test_only_ah_is_scored_in_any_voice(source, formants_hz, expected):
    assert code(vowel(formants_hz=formants_hz, **source).voice) == expected


@pytest.mark.parametrize("f0_hz", [110, 220])
def test_humming(f0_hz):
    voice = vowel(f0_hz=f0_hz).voice
    hz = np.fft.rfftfreq(len(voice), 1 / RATE_HZ)
    assert code(np.fft.irfft(np.fft.rfft(voice) * (0.01 + 1 / (1 + (hz / 350) ** 5)))) == "wrong_vowel"


@pytest.mark.parametrize("speed", [1 / 3, 2, 3])
def test_a_header_with_the_wrong_rate(speed):
    assert code(vowel(rate_hz=48_000, f0_hz=210).voice, round(48_000 * speed)) == "wrong_speed"


def test_half_speed_sounds_like_a_mans_oh_and_is_not_scored():
    assert code(vowel(rate_hz=48_000, f0_hz=210).voice, 24_000) in ("wrong_speed", "wrong_vowel")


@pytest.mark.parametrize("f0_hz", [90, 160])
def test_an_engine(f0_hz):
    random = np.random.default_rng(f0_hz)
    turns = np.cumsum(f0_hz * (1 + 0.04 * resample(random.standard_normal(12), 6, RATE_HZ))) / RATE_HZ
    hz = np.fft.rfftfreq(len(turns), 1 / RATE_HZ)
    # A housing scatters the phases of the harmonics, and has no formants.
    housing = np.exp(1j * np.cumsum(0.3 * random.standard_normal(len(hz)))) / (1 + (hz / 6000) ** 4)
    assert code(np.fft.irfft(np.fft.rfft(turns % 1 - 0.5) * housing)) == "not_a_voice"


@pytest.mark.parametrize("form", ["m4a", "ogg", "mp3"])
@pytest.mark.parametrize(("share", "expected"), [(0, None), (0.1, "clipping"), (0.7, "clipping")])
def test_clipping_under_a_codec(form, share, expected):
    voice = vowel(f0_hz=140).voice
    ceiling = np.quantile(np.abs(voice), 1 - share)
    assert code_of_file(encode(np.clip(voice / ceiling, -1, 1), RATE_HZ, form)) == expected


@pytest.mark.parametrize("under_db", [5, 12])
def test_talk_over_a_trimmed_vowel(under_db):
    voice, other = vowel(duration_s=2).voice, talk(10)
    assert code(voice + other * voice.std() / other.std() * 10 ** (-under_db / 20)) == "background"


def test_talk_too_faint_to_be_sure_of_gets_a_score_and_no_definite_outcome():
    voice, other = vowel(duration_s=2).voice, talk(10)
    mixes = (voice + other * voice.std() / other.std() * 10 ** (-db / 20) for db in range(16, 50, 3))
    reports = [voxscreen.analyze(wav_bytes(mix / np.abs(mix).max(), RATE_HZ)) for mix in mixes]
    doubted = [report for report in reports if "possible_talk" in [p.code for p in report.problems]]
    assert {(report.outcome, report.probability is None) for report in doubted} == {("borderline", False)}
    assert not reports[-1].problems


def egg_along(semitones, stops_s):
    egg = vowel(duration_s=3).egg
    times_s = np.arange(round(1.8 * RATE_HZ)) / RATE_HZ
    speed = 2 ** (np.interp(times_s, np.linspace(0, 1.8, len(semitones)), semitones) / 12)
    sounding = np.all([np.abs(times_s - stop_s) > 0.05 for stop_s in stops_s], axis=0)
    return np.interp(np.cumsum(speed), np.arange(len(egg)), egg) * np.where(sounding, 1, 0.001)


def test_an_egg_of_talk_is_told_from_one_of_a_vowel_that_breaks_and_sags():
    assert code(egg_along((2, 4, 0, 1, -2, 2, -1, -5), (0.3, 0.9, 1.3)), channel="egg") == "no_vowel"
    assert code(egg_along((0.5, 0, 0.3, -0.3, 0, -1.5), (0.3, 0.9, 1.3)), channel="egg") is None


def test_only_the_eggs_own_advice_speaks_of_an_egg():
    swapped = voxscreen.analyze(wav_bytes(vowel().egg, RATE_HZ), wav_bytes(vowel().voice, RATE_HZ))
    assert [(p.code, "swapped" in p.message) for p in swapped.problems] == [
        ("wrong_channel", False),
        ("wrong_channel", True),
    ]


def test_the_samples_from_homes(shared):
    def report(pattern, slot="voice"):
        return voxscreen.analyze(**{slot: next((shared / "samples").glob(pattern))})

    for hz in (52, 700):
        odd = report(f"home/pitch-{hz}-hz.*")
        assert (odd.outcome, odd.problems[0].code) == ("borderline", "unusual_pitch")
        assert odd.voice_measures.f0_hz == pytest.approx(hz, rel=0.02)
    assert report("home/wrong-rate-*").problems[0].code == "wrong_speed"
    assert {report("retake/sentence-with-egg-*", slot).outcome for slot in ("voice", "egg")} == {"retake"}
    both = decode((shared / "samples/retake/sentence-with-egg-6.wav").read_bytes())
    assert code(both.sides[1], both.rate_hz, "egg") == "no_vowel"


def test_the_bundled_networks_still_fit_the_traits(shared):
    """They were fitted on these files, so this guards against drift and measures nothing."""
    corpora = shared / "corpora"
    for folder in ("svd/ee", "svd/oo"):
        codes = [code_of_file(path.read_bytes()) for path in sorted((corpora / folder).iterdir())[::8]]
        assert codes.count("wrong_vowel") >= 0.9 * len(codes)
    rows = csv.DictReader((corpora / "sounds/sounds.csv").read_text().splitlines())
    assert np.mean([code_of_file((corpora / "sounds" / r["file"]).read_bytes()) is None for r in rows]) < 0.04
