import base64
import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.retakes import SAMPLE_CODES, talk
from voxscreen.acoustics.audio.decoding import decode
from voxscreen.acoustics.audio.encoding import encode, wav_bytes
from voxscreen.acoustics.audio.resampling import resample
from voxscreen.acoustics.audio.synthesis import synthesise
from voxscreen.acoustics.extraction import extract, extract_samples, extract_upload, steady_vowel
from voxscreen.acoustics.features import ChannelFeatures
from voxscreen.acoustics.inspection import inspect_audio
from voxscreen.acoustics.views import playback_wav, plots
from voxscreen.errors import UnreadableAudio
from voxscreen.results.measures import advice

RATE_HZ = 24_000
VOWEL = synthesise(duration_s=1.5, rate_hz=RATE_HZ, f0_hz=140)
VOICE, EGG = VOWEL.voice, VOWEL.egg
TIMES_S = np.arange(2 * RATE_HZ) / RATE_HZ


def file(samples, rate_hz=RATE_HZ):
    return encode(np.asarray(samples), rate_hz, "wav-float")


def quiet(seconds):
    return np.zeros(round(seconds * RATE_HZ))


def noise(count, level_db=0, slope=0):
    """At a level relative to the vowel; the power falls as frequency to the `slope`."""
    spectrum = np.fft.rfft(np.random.default_rng(count).standard_normal(count))
    shaped = np.fft.irfft(
        spectrum / np.maximum(np.fft.rfftfreq(count, 1 / RATE_HZ), 20) ** (slope / 2), count
    )
    return shaped / shaped.std() * VOICE.std() * 10 ** (level_db / 20)


def in_room(*parts, level_db=-45, slope=1):
    scene = np.concatenate(parts)
    return scene + noise(len(scene), level_db, slope)


def high_passed(samples):
    hz = np.fft.rfftfreq(len(samples), 1 / RATE_HZ)
    return np.fft.irfft(np.fft.rfft(samples) * 1j * hz / (80 + 1j * hz), len(samples))


def buzz(hz, harmonics):
    return 0.1 * sum(np.sin(2 * np.pi * hz * k * TIMES_S + k * k) / k for k in range(1, harmonics + 1))


def sawtooth(hz):
    """`hz` has a value for each sample."""
    return 0.1 * sum(np.sin(2 * np.pi * k * np.cumsum(hz) / RATE_HZ) / k**1.5 for k in range(1, 20))


def chord(*notes_hz):
    return sum(sawtooth(hz * (1 + 0.005 * np.sin(35 * TIMES_S + hz))) for hz in notes_hz)


def talked_over(samples):
    scene = in_room(quiet(1.5), samples, quiet(1.5))
    return scene + 0.5 * np.resize(np.append(talk(3), quiet(0.15)), len(scene))


TAP = noise(2000, 25) * np.exp(-np.arange(2000) / 250)
BREATH = 0.3 * synthesise(duration_s=0.8, rate_hz=RATE_HZ, hnr_db=-40).voice
REFERENCE = extract(file(VOICE), "voice")


def codes(features):
    return [problem.code for problem in features.problems]


def assert_same_sound(features, reference=REFERENCE):
    assert (features.usable, features.problems) == (True, ())
    assert features.measures.model_dump(exclude={"unreliable"}, exclude_none=True) == pytest.approx(
        reference.measures.model_dump(exclude={"unreliable"}, exclude_none=True), rel=0.01
    )
    np.testing.assert_allclose(
        features.arrays["csd_screen"],
        reference.arrays["csd_screen"],
        atol=0.02 * reference.arrays["csd_screen"].max(),
    )


@settings(max_examples=25)
@given(
    gain_db=st.integers(-80, 40),
    polarity=st.sampled_from([1, -1]),
    offset=st.floats(-0.5, 0.5, width=16),
    silence=st.tuples(st.integers(0, 50_000), st.integers(0, 50_000)),
    rate_hz=st.sampled_from([22_050, RATE_HZ, 44_100, 96_000]),
)
def test_gain_polarity_offset_silence_and_rate_change_nothing(gain_db, polarity, offset, silence, rate_hz):
    samples = np.pad(resample(VOICE, RATE_HZ, rate_hz), silence)
    assert_same_sound(extract(file((polarity * samples + offset) * 10 ** (gain_db / 20), rate_hz), "voice"))


OTHER_SIDES = {
    "dead": 0 * VOICE,
    "the same": VOICE,
    "anti-phase": -VOICE,
    "louder hiss": noise(len(VOICE), 6),
    "louder hum": 3 * buzz(50, 8)[: len(VOICE)],
    "a second microphone": 0.5 * np.roll(VOICE, 9) + noise(len(VOICE), -30),
}


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("other", OTHER_SIDES.values(), ids=OTHER_SIDES)
def test_ordinary_stereo_gives_the_voice_alone(other, order):
    data = file([VOICE, other][::order])
    assert not inspect_audio(data).holds_both
    features = extract_upload(data, None)
    assert list(features) == ["voice"]
    assert_same_sound(features["voice"])


@pytest.mark.parametrize("order", [1, -1])
def test_an_egg_machines_stereo_file_gives_both_channels(order):
    data = file([VOICE, EGG][::order])
    assert inspect_audio(data).holds_both
    expected = {"voice": REFERENCE, "egg": extract(file(EGG), "egg")}
    assert extract_upload(data, None) == extract_upload(None, data) == expected
    heard = decode(playback_wav(data, "egg")).sides
    assert heard.shape == (1, len(EGG))
    assert np.corrcoef(heard[0], EGG)[0, 1] > 0.999


def test_a_voice_file_is_preferred_to_the_egg_machines_microphone():
    assert extract_upload(file(VOICE), file([VOICE[::-1], EGG]))["voice"] == REFERENCE


SURROUNDINGS = {
    "a quiet room": ((quiet(9),), (quiet(5),)),
    "taps": ((TAP, quiet(0.3)), (quiet(0.2), TAP)),
    "breaths": ((BREATH, quiet(0.15)), (quiet(0.15), BREATH)),
    "louder talk": ((3 * talk(), quiet(0.4)), (quiet(0.4), talk(12))),
    "a longer beep": ((2 * buzz(880, 1), quiet(0.5)), (quiet(0.5),)),
    "a false start": ((VOICE[:9000], quiet(0.8)), (quiet(0.5),)),
}


@pytest.mark.parametrize(("before", "after"), SURROUNDINGS.values(), ids=SURROUNDINGS)
def test_the_vowel_is_found(before, after):
    vowel = steady_vowel(file(in_room(*before, VOICE, *after)), "voice")
    start_s = sum(map(len, before)) / RATE_HZ
    assert (vowel.start_s, vowel.end_s) == pytest.approx((start_s, start_s + 1.5), abs=0.015)


def test_a_tap_during_the_vowel_is_left_out():
    tapped = VOICE + np.pad(TAP, (9000, len(VOICE) - 11_000))
    vowel = steady_vowel(file(tapped), "voice")
    assert (vowel.start_s, vowel.end_s) == pytest.approx((0.5, 1.5), abs=0.06)


RETAKES = {
    "silence": ("voice", quiet(2), "silence"),
    "offset alone": ("voice", quiet(2) + 0.2, "silence"),
    "hiss": ("voice", noise(48_000), "no_voice"),
    "rumble": ("voice", noise(48_000, slope=3), "no_voice"),
    "taps alone": ("voice", in_room(quiet(1), TAP, quiet(1)), "no_voice"),
    "50 Hz hum": ("voice", in_room(buzz(50, 12), level_db=-25), "hum"),
    "60 Hz hum": ("voice", buzz(120, 20), "hum"),
    "sine": ("voice", buzz(440, 1), "tone"),
    "sawtooth": ("voice", buzz(220, 30), "tone"),
    "whistle": ("voice", np.sin(2 * np.pi * 1200 * TIMES_S + 2 * np.sin(30 * TIMES_S)), "tone"),
    "clipped, then turned down": ("voice", 0.1 * np.clip(VOICE, -0.15, 0.15), "clipping"),
    "clipped, then filtered": ("voice", high_passed(np.clip(VOICE, -0.06, 0.06)), "clipping"),
    "short": ("voice", VOICE[:6000], "too_short"),
    "short in a long file": ("voice", in_room(quiet(2), VOICE[:6000], quiet(2)), "too_short"),
    "white noise throughout": ("voice", in_room(VOICE, level_db=-5, slope=0), "background"),
    "pink noise throughout": ("voice", in_room(VOICE, level_db=-5), "background"),
    "a loud room": ("voice", in_room(quiet(1), VOICE, quiet(1), level_db=-10, slope=1.3), "background"),
    "talk": ("voice", in_room(quiet(1), talk(15), quiet(1)), "no_vowel"),
    "talk over the vowel": ("voice", talked_over(VOICE), "background"),
    "ah, ah, ah": ("voice", in_room(*[VOICE[:5000], quiet(0.2)] * 5), "too_short"),
    "a chord with vibrato": ("voice", in_room(chord(300, 375, 450)), "tone"),
    "hum as loud as the vowel": ("voice", VOICE + 1.45 * buzz(100, 9)[: len(VOICE)], "hum"),
    "EGG as voice": ("voice", EGG, "wrong_channel"),
    "voice as EGG": ("egg", VOICE, "wrong_channel"),
    "flat EGG": ("egg", quiet(2), "no_contact"),
    "drifting EGG": ("egg", noise(48_000, slope=2), "no_contact"),
    "humming EGG": ("egg", in_room(buzz(50, 5), level_db=-20), "no_contact"),
    "hum on a drifting EGG": (
        "egg",
        sum(buzz(hz, 1) for hz in (350, 400, 450)) + noise(48_000, 6, 3),
        "no_contact",
    ),
    "a sweep as EGG": ("egg", in_room(sawtooth(np.geomspace(120, 200, 48_000))), "no_contact"),
    "clipped EGG": ("egg", np.clip(EGG, -0.1, 0.1), "clipping"),
    "short EGG": ("egg", EGG[:5000], "too_short"),
}


@pytest.mark.parametrize(("channel", "samples", "code"), RETAKES.values(), ids=RETAKES)
def test_a_retake_has_its_cause_and_nothing_to_score(channel, samples, code):
    features = extract(file(samples), channel)
    assert [(p.channel, p.code, p.message) for p in features.problems] == [
        (channel, code, advice(channel, code))
    ]
    assert (features.usable, features.measures, features.arrays) == (False, None, {})


@pytest.mark.parametrize("hnr_db", [5, 0, -10, -40])
def test_a_nearly_voiceless_patient_is_scored(hnr_db):
    voice = synthesise(rate_hz=RATE_HZ, hnr_db=hnr_db, jitter_pct=5, shimmer_pct=20).voice
    features = extract(file(in_room(quiet(3), voice, quiet(3), level_db=-20)), "voice")
    assert features.usable
    assert features.measures.phonation_s == pytest.approx(2, abs=0.25)


def test_a_whisper_with_weak_formants_is_scored_if_the_room_is_heard_to_be_quiet():
    whisper = synthesise(rate_hz=RATE_HZ, hnr_db=-40).voice
    whisper = whisper + noise(len(whisper), -6, slope=0.5)
    assert extract(file(in_room(quiet(1), whisper, quiet(1), level_db=-30)), "voice").usable
    assert not extract(file(whisper), "voice").usable


def test_a_voice_that_keeps_breaking_is_scored():
    assert extract(file(in_room(*[VOICE[:6000], quiet(0.08)] * 6)), "voice").usable


def test_subharmonics_in_a_short_vowel_are_not_taken_for_the_glide_of_talk():
    times_s = TIMES_S[: round(0.7 * RATE_HZ)]
    doubled = VOICE[: len(times_s)] * (1 + 0.5 * (times_s > 0.35) * np.sin(2 * np.pi * 70 * times_s))
    assert extract(file(in_room(talk(), quiet(0.6), doubled, quiet(0.6))), "voice").usable


def test_a_hoarse_ah_is_preferred_to_a_clearer_murmur():
    murmur = np.convolve(synthesise(duration_s=0.45, rate_hz=RATE_HZ).egg, np.hanning(48) / 30, "same")
    murmur *= np.linspace(1.2, 0.8, len(murmur))
    hoarse = synthesise(duration_s=1.2, rate_hz=RATE_HZ, hnr_db=-10, jitter_pct=5).voice
    vowel = steady_vowel(file(in_room(murmur, quiet(0.55), hoarse, quiet(0.5))), "voice")
    assert (vowel.start_s, vowel.end_s) == pytest.approx((1, 2.2), abs=0.03)


def test_a_short_rough_ah_that_never_settles_is_scored():
    rough = synthesise(duration_s=0.6, rate_hz=RATE_HZ, hnr_db=0, jitter_pct=4).voice
    parts = [resample(rough, RATE_HZ * speed, RATE_HZ)[2000:4400] for speed in (1, 1.35, 0.8, 1.35, 0.9)]
    lurching = np.concatenate([part * gain for part, gain in zip(parts, (1, 0.2, 1, 0.2, 1), strict=True)])
    assert extract(file(lurching), "voice").usable


def test_clipping_is_noticed_through_a_codec():
    ceiling = np.quantile(np.abs(VOICE), 0.85)
    assert codes(extract(encode(np.clip(VOICE, -ceiling, ceiling), RATE_HZ, "m4a"), "voice")) == ["clipping"]


@pytest.mark.parametrize("rate_hz", [8000, 48_000])
def test_a_telephone_call_is_scored_and_says_so_at_any_rate(rate_hz):
    features = extract(wav_bytes(resample(resample(VOICE, RATE_HZ, 8000), 8000, rate_hz), rate_hz), "voice")
    assert (features.usable, codes(features)) == (True, ["narrow_band"])
    assert features.bandwidth_hz == pytest.approx(4000, abs=250)


@pytest.mark.filterwarnings("error")
@settings(max_examples=120)
@given(
    parts=st.lists(
        st.tuples(
            st.sampled_from([VOICE, EGG, TAP, BREATH, quiet(1), TIMES_S, buzz(60, 3)]),
            st.integers(1, 20_000),
            st.sampled_from([1e-30, 0.01, 1, 1e9]),
        ),
        min_size=1,
        max_size=4,
    ),
    channel=st.sampled_from(["voice", "egg"]),
)
def test_any_sound_gives_finite_features_that_survive_storage(parts, channel):
    features = extract_samples(np.concatenate([part[:n] * gain for part, n, gain in parts]), RATE_HZ, channel)
    assert features.usable or features.problems
    assert all(np.isfinite(array).all() for array in features.arrays.values())
    stored = ChannelFeatures.from_bytes(features.to_bytes())
    assert (stored.measures, stored.problems) == (features.measures, features.problems)
    np.testing.assert_equal(dict(stored.arrays), dict(features.arrays))


@pytest.mark.parametrize("seconds", [0, 60])
def test_plots_are_bounded_and_mark_the_vowel(seconds):
    drawn = plots(file(np.append(quiet(seconds), EGG)), "egg")
    assert len(json.dumps(drawn, allow_nan=False)) < 230_000
    assert drawn["vowel"] == pytest.approx({"start_s": seconds, "end_s": seconds + 1.5}, abs=0.015)
    assert np.shape(drawn["cycles"]) == (6, 128)
    picture = drawn["spectrogram"]
    image = np.frombuffer(base64.b64decode(picture["data"]), np.uint8).reshape(
        picture["rows"], picture["columns"]
    )
    assert (picture["rows"] - 1 - image.sum(axis=1).argmax()) * 8000 / picture["rows"] == pytest.approx(
        140, abs=32
    )


def test_a_retake_can_still_be_seen_and_heard():
    data = file(quiet(1))
    assert plots(data, "voice")["vowel"] is None
    assert inspect_audio(playback_wav(data, "voice")).duration_s == 1


def test_the_sample_files(shared):
    def read(pattern):
        files = sorted((shared / "samples").glob(pattern))
        assert files
        return [path.read_bytes() for path in files]

    reference = extract(read("same/reference.wav")[0], "voice")
    for data in read("same/*"):
        assert_same_sound(extract(data, "voice"), reference)
    for data in read("egg/*"):
        assert_same_sound(extract(data, "egg"), extract(read("egg/egg-reference.wav")[0], "egg"))
    assert all(extract(data, "voice").usable for data in read("close/*"))
    for name, code in SAMPLE_CODES.items():
        assert codes(extract(read(f"retake/{name}")[0], "voice")) == [code]
    assert len(read("retake/*")) == len(SAMPLE_CODES)
    for data in read("refuse/*"):
        with pytest.raises(UnreadableAudio):
            inspect_audio(data)


@pytest.mark.parametrize(("corpus", "step"), [("svd", 6), ("pvqd", 1), ("voiced", 1)])
def test_at_most_one_real_vowel_in_fifty_needs_a_retake(shared, corpus, step):
    files = sorted((shared / "corpora" / corpus / "voice").iterdir())[::step]
    assert np.mean([steady_vowel(path.read_bytes(), "voice") is None for path in files]) <= 0.02
