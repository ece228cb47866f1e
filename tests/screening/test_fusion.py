import pytest

import voxscreen
from tests.support import sounds
from voxscreen.acoustics.audio.encoding import wav_bytes
from voxscreen.acoustics.audio.synthesis import synthesise
from voxscreen.acoustics.extraction import extract
from voxscreen.results.measures import problem
from voxscreen.results.readings import cautions
from voxscreen.results.report import ChannelResult
from voxscreen.screening.fusion import fuse
from voxscreen.screening.model import load_model
from voxscreen.screening.scoring import score_channel


@pytest.mark.parametrize(("code", "decides"), [("no_vowel", False), ("silence", True), ("clipping", True)])
def test_an_egg_decides_alone_unless_the_microphone_heard_talk(code, decides):
    model = load_model()
    voice = ChannelResult(channel="voice", model_version="", score=None, problems=(problem("voice", code),))
    report = fuse(model, {"voice": voice, "egg": score_channel(model, extract(sounds.egg(), "egg"))})
    assert (report.outcome != "retake", report.egg_measures is not None) == (decides, decides)
    assert [p.code for p in report.problems if p.channel == "egg"] == ([] if decides else ["no_vowel"])


@pytest.mark.parametrize("seed", range(3))
def test_a_long_breath_reaches_the_clinician_with_no_definite_outcome(seed):
    breath = synthesise(hnr_db=-60, rate_hz=24_000, seed=seed)
    report = voxscreen.analyze(wav_bytes(breath.voice, breath.rate_hz))
    assert (report.outcome, [p.code for p in report.problems]) == ("borderline", ["voiceless"])
    assert "long breath" in cautions(report)[0]
