import io

import numpy as np
import pytest
import soundfile

import voxscreen
from tests.support import sounds
from voxscreen.errors import UnreadableAudio

MONO, STEREO = sounds.voice(duration_s=0.6), sounds.stereo(duration_s=0.6)
RATE_HZ = 44_100


def samples(data, kind="float64"):
    return soundfile.read(io.BytesIO(data), dtype=kind)[0]


@pytest.fixture(scope="module")
def mono():
    return voxscreen.analyze(MONO)


@pytest.mark.parametrize("kind", ["float64", "float32", "int16", "int32"])
def test_an_array_gives_the_report_of_its_file(mono, kind):
    assert voxscreen.analyze(samples(MONO, kind), rate_hz=RATE_HZ) == mono


def test_any_usual_way_to_hold_samples(mono):
    values = samples(MONO)
    for source in (
        (values, RATE_HZ),
        (np.int64(RATE_HZ), values),
        (values[:, None], 44_100.0),
        (values.tolist(), RATE_HZ),
    ):
        assert voxscreen.analyze(source) == mono
    unsigned = np.rint(values * 128 + 128).astype(np.uint8)
    assert voxscreen.analyze((unsigned, RATE_HZ)) == voxscreen.analyze((unsigned / 128 - 1, RATE_HZ))


def test_stereo_either_way_round_supplies_the_egg():
    expected, both = voxscreen.analyze(STEREO), samples(STEREO, "int16")
    assert expected.scores.egg
    assert voxscreen.analyze(both, rate_hz=RATE_HZ) == voxscreen.analyze(both.T, rate_hz=RATE_HZ) == expected


def test_an_open_file_is_read_from_its_start_and_left_open(mono):
    file = io.BytesIO()
    file.write(MONO)
    assert voxscreen.analyze(file) == mono and not file.closed
    file.close()
    with pytest.raises(UnreadableAudio, match="closed"):
        voxscreen.analyze(file)


@pytest.mark.parametrize(
    ("source", "rate_hz", "message"),
    [
        (np.zeros(9000), None, "needs its sample rate"),
        (np.zeros(9000), 44.1, "whole Hz"),
        (np.zeros(9000), 4000, "between 8000 and"),
        (np.zeros((5, 9000)), RATE_HZ, "neither mono nor stereo"),
        (np.zeros(0), RATE_HZ, "no samples"),
        (np.zeros((0, 2)), RATE_HZ, "no samples"),
        (np.full(9000, np.nan), RATE_HZ, "not a number"),
        (np.ones(9000, np.int64), RATE_HZ, "no usual full scale"),
        (np.ones(9000, np.uint16), RATE_HZ, "no usual full scale"),
        (np.ones(9000, np.int32), RATE_HZ, "16-bit ones or nearly silent"),
        (np.ones(9000, complex), RATE_HZ, "real numbers"),
        ([[0.0], [0.0, 1.0]], RATE_HZ, "not an array"),
        (["a.wav", "b.wav"], None, "Pass a path"),
        (io.StringIO("RIFF"), None, "'rb'"),
        (7, None, "Pass a path"),
    ],
)
def test_what_is_ambiguous_or_no_audio_names_the_cause(source, rate_hz, message):
    with pytest.raises(UnreadableAudio, match=message):
        voxscreen.analyze(source, rate_hz=rate_hz)


def test_a_rate_in_the_eggs_place_is_named():
    with pytest.raises(UnreadableAudio, match="rate_hz=44100"):
        voxscreen.analyze(samples(MONO), RATE_HZ)
