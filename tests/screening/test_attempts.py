import numpy as np
import pytest

import voxscreen
from tests.support.sounds import CLEAR, HOARSE
from voxscreen.acoustics.audio.encoding import wav_bytes
from voxscreen.acoustics.audio.synthesis import synthesise
from voxscreen.acoustics.extraction import extract
from voxscreen.acoustics.features import ChannelFeatures
from voxscreen.results.readings import cautions
from voxscreen.results.report import ChannelResult, ChannelScore, Thresholds
from voxscreen.screening.attempts import combined

RATE_HZ = 24_000
VOWELS = [synthesise(**kind, duration_s=1.2, rate_hz=RATE_HZ) for kind in (CLEAR, HOARSE)]
GOOD, BAD = (vowel.voice for vowel in VOWELS)


def one_file(*parts, pause_s=0.8):
    scene = np.concatenate([np.pad(part, (round(pause_s * RATE_HZ), 0)) for part in (*parts, [0.0])])
    return wav_bytes(scene + 1e-4 * np.random.default_rng(0).standard_normal(len(scene)), RATE_HZ)


@pytest.mark.parametrize("pause_s", [0.5, 2])
@pytest.mark.parametrize("order", [(GOOD, BAD / 4, BAD), (BAD, BAD, GOOD)])
def test_every_attempt_counts(order, pause_s):
    report = voxscreen.analyze(one_file(*order, pause_s=pause_s))
    alone = [voxscreen.analyze(one_file(part)) for part in order]
    attempts = report.scores.voice.attempts
    starts_s = [pause_s + n * (1.2 + pause_s) for n in range(3)]
    assert [attempt.start_s for attempt in attempts] == pytest.approx(starts_s, abs=0.03)
    assert [a.probability for a in attempts] == pytest.approx([r.probability for r in alone], abs=0.03)
    assert report.probability == pytest.approx(np.mean([r.probability for r in alone]), abs=0.02)
    hnr_db = np.mean([r.voice_measures.hnr_db for r in alone])
    assert report.voice_measures.hnr_db == pytest.approx(hnr_db, abs=0.3)
    assert "several attempts" in cautions(report)[0]


def test_attempts_on_an_egg_count_too():
    assert len(voxscreen.analyze(egg=one_file(*(vowel.egg for vowel in VOWELS))).scores.egg.attempts) == 2


def test_a_breath_and_a_false_start_are_no_attempts():
    breath = 0.3 * synthesise(duration_s=0.8, rate_hz=RATE_HZ, hnr_db=-40).voice
    assert voxscreen.analyze(one_file(BAD[:8000], breath, GOOD)).scores.voice.attempts == ()


def test_a_spoiled_attempt_is_named_and_leaves_the_other_to_decide():
    report = voxscreen.analyze(one_file(np.clip(6 * GOOD, -1, 1), BAD))
    assert [attempt.outcome for attempt in report.scores.voice.attempts] == ["retake", "pathological"]
    assert (report.outcome, report.problems) == ("pathological", ())
    assert "not usable at 0.8 s" in cautions(report)[0]


def test_attempts_survive_storage():
    features = extract(one_file(GOOD, BAD, GOOD), "voice")
    stored = ChannelFeatures.from_bytes(features.to_bytes())
    assert stored == features
    assert [other.measures for other in stored.other_attempts] == [
        o.measures for o in features.other_attempts
    ]


def test_one_pathological_attempt_keeps_the_whole_from_healthy_and_the_clinician_is_told():
    scores = [
        ChannelScore(probability=p, weight=1, glcm_probability=p, csd_probability=p) for p in (0, 0, 0, 0.8)
    ]
    results = [ChannelResult(channel="voice", model_version="", score=score) for score in scores]
    spans_s = [(3 * n, 3 * n + 2) for n in range(4)]
    score = combined(results, spans_s, Thresholds(healthy_below=0.3, pathological_from=0.7)).score
    assert (score.probability, score.csd_probability) == (0.3, 0.2)
    report = voxscreen.analyze(one_file(GOOD))
    report = report.model_copy(update={"scores": report.scores.model_copy(update={"voice": score})})
    assert "They disagree" in cautions(report)[0]
