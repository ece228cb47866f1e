import numpy as np
import pytest

from tests.support import sounds
from voxscreen.acoustics.audio.encoding import wav_bytes
from voxscreen.acoustics.audio.synthesis import synthesise
from voxscreen.acoustics.extraction import extract

RATE_HZ = 16_000
RANDOM = np.random.default_rng(0)


def held(length_s, **voice):
    return synthesise(duration_s=length_s, rate_hz=RATE_HZ, **voice).voice


def pause(length_s):
    return np.zeros(round(length_s * RATE_HZ))


def timed(*parts, hum=0.0):
    whole = np.concatenate(parts)
    whole += 3e-4 * RANDOM.standard_normal(len(whole))
    whole += hum * np.sin(2 * np.pi * 100 * np.arange(len(whole)) / RATE_HZ)
    return extract(wav_bytes(whole, RATE_HZ), "phonation")


BREATH = 0.1 * held(0.5, hnr_db=-30)


@pytest.mark.parametrize(
    ("parts", "longest_s", "tries"),
    [
        ((held(3), pause(1), held(5), pause(1), held(4)), 5, 3),
        ((held(3), pause(0.2), BREATH, pause(0.2), held(4)), 4, 2),
        ((held(6) * np.logspace(0, -1.7, 6 * RATE_HZ),), 6, 1),
        ((0.02 * held(4),), 4, 1),
        ((held(2), pause(1), 0.1 * held(5)), 5, 2),
        ((held(4, jitter_pct=4, shimmer_pct=15, hnr_db=2),), 4, 1),
        ((held(1.5), pause(0.3), held(1), pause(0.2), held(1)), 4, 1),
        ((held(2), 0.6 * held(1, hnr_db=-30), held(2)), 5, 1),
    ],
    ids=["best of three", "gasp", "fading", "faint", "softer try", "hoarse", "lapses", "breaks into breath"],
)
@pytest.mark.parametrize("hum", [0, 0.001])
def test_the_best_try_is_timed(parts, longest_s, tries, hum):
    features = timed(pause(0.8), *parts, pause(0.8), hum=hum)
    assert features.problems == ()
    assert (features.measures.longest_s, features.measures.tries) == (
        pytest.approx(longest_s, abs=0.2),
        tries,
    )


def test_a_recording_that_stops_first_gives_a_lower_bound_and_says_so():
    features = timed(pause(0.5), held(3))
    assert features.measures.longest_s == pytest.approx(3, abs=0.1)
    assert [problem.code for problem in features.problems] == ["cut_off"]


def test_what_is_no_held_voice_is_not_timed():
    refused = [timed(pause(3)), timed(pause(3), hum=0.1), extract(sounds.speech(sentences=2), "phonation")]
    assert [(f.usable, f.problems[0].code) for f in refused] == [
        (False, code) for code in ("no_voice", "hum", "no_vowel")
    ]
