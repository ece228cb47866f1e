"""Read speech through the real encoder and the bundled model. Synthetic voices test only the code."""

from dataclasses import replace

import numpy as np
import pytest

import voxscreen
from tests.support import sounds
from voxscreen.acoustics.audio.decoding import decode
from voxscreen.acoustics.audio.encoding import encode, wav_bytes
from voxscreen.acoustics.encoder import weights
from voxscreen.acoustics.extraction import extract
from voxscreen.acoustics.features import ChannelFeatures
from voxscreen.errors import ModelError
from voxscreen.results.report import ChannelResult
from voxscreen.screening.fusion import fuse
from voxscreen.screening.model import load_model
from voxscreen.screening.scoring import score_channel

RATE_HZ = 44_100
SAID = decode(sounds.speech()).sides[0]


def codes(report):
    return [problem.code for problem in report.problems]


@pytest.fixture(scope="module")
def clear(encoder):
    return voxscreen.analyze(sounds.voice(), speech=sounds.speech())


def test_a_clear_and_a_hoarse_sitting(clear):
    hoarse = voxscreen.analyze(sounds.voice(hoarse=True), speech=sounds.speech(hoarse=True))
    assert (clear.outcome, hoarse.outcome) == ("healthy", "pathological")
    assert clear.scores.speech.probability < 0.5 < hoarse.scores.speech.probability
    assert clear.scores.voice.weight + clear.scores.speech.weight == pytest.approx(1)
    for (_, mild), (_, severe) in zip(clear.cape_v, hoarse.cape_v, strict=True):
        assert 0 <= mild.low <= mild.estimate < severe.estimate < severe.high <= 100


def test_each_recording_alone_is_a_whole_screening_with_its_own_error_rates(clear):
    vowel, speech = voxscreen.analyze(sounds.voice()), voxscreen.analyze(speech=sounds.speech())
    assert vowel.probability == clear.scores.voice.probability
    assert speech.probability == clear.scores.speech.probability
    assert (vowel.speech_measures, vowel.indices, speech.indices) == (None, None, None)
    assert vowel.voice_measures.cape_v_severity == vowel.cape_v.severity.estimate
    assert len({load_model().facts.for_report(report).error_rates for report in (vowel, speech, clear)}) == 3


@pytest.mark.parametrize("later", ["voice", "speech"])
def test_the_services_way_gives_the_same_report_in_either_order(clear, later):
    files, model, results = {"voice": sounds.voice(), "speech": sounds.speech()}, load_model(), {}
    for channel, partner in zip(files, reversed(files.values()), strict=True):
        stored = extract(files[channel], channel, partner if channel == later else None).to_bytes()
        result = score_channel(model, ChannelFeatures.from_bytes(stored))
        results[channel] = ChannelResult.model_validate_json(result.model_dump_json())
    assert fuse(model, results) == clear


def test_gain_polarity_and_padding_do_not_move_it(clear):
    report = voxscreen.analyze(speech=encode(-0.01 * np.pad(SAID, 20_000), RATE_HZ, "wav-float"))
    # The encoder's whole numbers round another way after the least change.
    assert report.probability == pytest.approx(clear.scores.speech.probability, abs=0.01)


def test_a_failed_part_leaves_the_other_to_decide(clear):
    report = voxscreen.analyze(sounds.silence(), speech=sounds.speech())
    assert (report.probability, report.indices) == (clear.scores.speech.probability, None)
    assert codes(report) == ["silence"]


def test_speech_decides_when_the_vowel_is_a_voice_note(clear):
    note = encode(decode(sounds.voice()).sides[0], RATE_HZ, "ogg", bit_rate=16_000, application="voip")
    report = voxscreen.analyze(note, speech=sounds.speech())
    assert (report.scores.channels, report.outcome, codes(report)[0]) == (
        ("speech",),
        "healthy",
        "voice_note",
    )


def test_without_the_encoder_or_a_speech_part_it_is_measured_and_no_retake(clear, tmp_path, monkeypatch):
    model = load_model()
    unfitted = score_channel(replace(model, speech=None), extract(sounds.speech(), "speech"))
    monkeypatch.setenv(weights.FOLDER_VARIABLE, str(tmp_path))
    unencoded = score_channel(model, extract(sounds.speech(), "speech"))
    for result, code in ((unfitted, "no_speech_model"), (unencoded, "no_encoder")):
        assert (result.score, result.needs_retake, codes(result)) == (None, False, [code])
        assert result.speech_measures == clear.speech_measures
    report = voxscreen.analyze(sounds.voice(), speech=sounds.speech())
    assert (report.probability, report.indices) == (clear.scores.voice.probability, clear.indices)


def test_speech_stored_by_another_release_is_extracted_again(encoder):
    with pytest.raises(ModelError, match="lack the block"):
        score_channel(load_model(), replace(extract(sounds.speech(), "speech"), arrays={}))


def test_everyday_sounds_and_two_talkers_are_refused(encoder, shared):
    for path in sorted(shared.glob("corpora/sounds/*.ogg"))[::16]:
        assert voxscreen.analyze(speech=path).outcome == "retake"
    first, second = (decode((shared / f"corpora/svd/speech/svd-{n}.flac").read_bytes()) for n in (1, 1121))
    mixed = first.sides[0] + 0.3 * np.resize(np.roll(second.sides[0], 12_000), first.sides.shape[1])
    assert codes(voxscreen.analyze(speech=wav_bytes(0.5 * mixed, first.rate_hz))) == ["second_talker"]
