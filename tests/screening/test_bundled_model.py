import os
import re
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import voxscreen
from voxscreen.acoustics.audio.encoding import wav_bytes
from voxscreen.acoustics.audio.resampling import resample
from voxscreen.acoustics.audio.synthesis import synthesise
from voxscreen.acoustics.extraction import extract_samples
from voxscreen.acoustics.features import ChannelFeatures
from voxscreen.errors import ModelError, UnreadableAudio
from voxscreen.results.measures import MEASURES, WITHOUT_NORM
from voxscreen.screening.model import BUNDLED, load_model
from voxscreen.screening.scoring import score_channel


@pytest.fixture(scope="module")
def vowel():
    return synthesise(duration_s=1.2, jitter_pct=0.6, hnr_db=22)


@pytest.fixture(scope="module")
def features(vowel):
    return extract_samples(vowel.voice, vowel.rate_hz, "voice")


def test_it_is_small_and_whole():
    model = load_model()
    assert BUNDLED.stat().st_size < 10_000_000
    assert all((model.voice.wide, model.egg, model.cape_v, model.subtype))
    assert {(limits.channel, limits.measure, limits.sex) for limits in model.facts.reference_ranges} >= {
        (measure.channel, measure.name, sex)
        for measure in MEASURES
        for sex in ("female", "male", "any")
        if measure.channel != "phonation" and measure.name not in WITHOUT_NORM
    }


def test_the_descriptors_are_those_that_it_was_fitted_on(features):
    regressor = load_model().voice.wide
    assert {name for name in features.arrays if "." in name} == set(regressor.inputs) - {"measures"}


def test_a_hoarser_voice_scores_higher():
    vowels = [
        synthesise(jitter_pct=jitter, shimmer_pct=shimmer, hnr_db=hnr, duration_s=1.2)
        for jitter, shimmer, hnr in ((0.2, 1.5, 32), (1.0, 5, 18), (3, 12, 6))
    ]
    clear, rough, hoarse = (voxscreen.analyze(wav_bytes(v.voice, v.rate_hz)) for v in vowels)
    assert clear.probability < rough.probability
    assert hoarse.outcome == "pathological"
    assert (
        clear.voice_measures.cape_v_severity
        < rough.voice_measures.cape_v_severity
        < hoarse.voice_measures.cape_v_severity
    )


@pytest.mark.parametrize(
    ("gain", "offset", "rate_hz"), [(-1, 0, 44_100), (0.002, 0.1, 44_100), (1, 0, 96_000)]
)
def test_gain_polarity_offset_and_rate_do_not_move_the_score(vowel, features, gain, offset, rate_hz):
    changed = extract_samples(resample(vowel.voice, vowel.rate_hz, rate_hz) * gain + offset, rate_hz, "voice")
    before, after = (score_channel(load_model(), one).score.probability for one in (features, changed))
    assert after == pytest.approx(before, abs=0.02)


def test_a_narrow_band_voice_is_scored_without_its_empty_bands_and_says_so(vowel):
    narrow = extract_samples(resample(vowel.voice, vowel.rate_hz, 8000), 8000, "voice")
    result = score_channel(load_model(), narrow)
    kept = {name: values for name, values in narrow.arrays.items() if not name.startswith("high.")}
    assert score_channel(load_model(), replace(narrow, arrays=kept)) == result
    assert [problem.code for problem in result.problems] == ["narrow_band"]
    assert result.voice_measures.cape_v_severity is None


def test_an_aperiodic_voice_is_never_healthy_whatever_the_regressor_says(features):
    model = load_model()
    lenient = replace(model, voice=replace(model.voice, wide=replace(model.voice.wide, intercept=-50.0)))
    aperiodic = replace(features, measures=features.measures.model_copy(update={"signal_type": 3}))
    outcomes = [
        model.voice.thresholds.outcome(score_channel(lenient, f).score.probability)
        for f in (features, aperiodic)
    ]
    assert outcomes == ["healthy", "borderline"]


def test_a_nearly_voiceless_vowel_is_pathological():
    vowel = synthesise(hnr_db=-8, jitter_pct=4, shimmer_pct=15)
    assert voxscreen.analyze(wav_bytes(vowel.voice, vowel.rate_hz)).outcome == "pathological"


def test_stored_features_score_the_same_and_stale_ones_are_refused(features):
    model = load_model()
    assert score_channel(model, ChannelFeatures.from_bytes(features.to_bytes())) == score_channel(
        model, features
    )
    with pytest.raises(ModelError, match="lack the block low"):
        score_channel(model, replace(features, arrays={}))


def test_any_number_of_threads_gives_the_same_report_with_no_heavy_import(tmp_path):
    vowel = synthesise(duration_s=4, f0_hz=300)
    (tmp_path / "both.wav").write_bytes(wav_bytes(np.stack((vowel.voice, vowel.egg)), vowel.rate_hz))
    script = (
        "import sys, voxscreen; print(voxscreen.analyze(sys.argv[1]).model_dump_json());"
        "assert not {'scipy', 'sklearn'} & set(sys.modules)"
    )
    one, two = (
        subprocess.check_output(
            [sys.executable, "-c", script, tmp_path / "both.wav"],
            env=os.environ | {"OPENBLAS_NUM_THREADS": threads},
        )
        for threads in "12"
    )
    assert one == two


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (None, "nothing to screen"),
        ("absent.wav", "Cannot read absent"),
        (".", "Cannot read"),
        ("a\0b", "not a file name"),
    ],
)
def test_input_that_cannot_be_read_names_the_cause(source, cause):
    with pytest.raises(UnreadableAudio, match=cause):
        voxscreen.analyze(source)


@pytest.mark.parametrize(("folder", "tolerance"), [("same", 0.02), ("close", 0.1)])
def test_other_forms_of_a_real_recording_score_alike(shared, folder, tolerance):
    reference = voxscreen.analyze(shared / "samples/same/reference.wav")
    for path in (shared / "samples" / folder).iterdir():
        report = voxscreen.analyze(path)
        assert report.probability == pytest.approx(reference.probability, abs=tolerance), path.name
        assert report.outcome == reference.outcome or folder == "close", path.name


@pytest.mark.parametrize(
    ("row", "channels"),
    [("vowel and speech", ("voice", "speech")), ("speech alone", ("speech",)), ("vowel alone", ("voice",))],
)
def test_the_readme_gives_the_error_rates_that_reports_state(row, channels):
    readme = (Path(__file__).parents[2] / "README.md").read_text().replace("*", "")
    stated = re.findall(r"\d+%(?= of)", load_model().facts.for_channels(channels).error_rates)
    assert re.findall(r"\d+%", re.search(rf"(?m)^\| {row} \|.*", readme)[0]) == stated
