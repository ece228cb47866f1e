import csv

import numpy as np
import parselmouth
import pytest

from benchmarks.indices import praat_abi
from tests.support import sounds
from voxscreen.acoustics.audio.decoding import decode
from voxscreen.acoustics.audio.encoding import wav_bytes
from voxscreen.acoustics.audio.resampling import resample
from voxscreen.acoustics.extraction import extract
from voxscreen.acoustics.features import ChannelFeatures
from voxscreen.results.measures import Indices

RATE_HZ = 44_100
VOWEL, SPEECH = sounds.voice(), sounds.speech()


def indices(vowel, speech):
    return extract(vowel, "voice", speech).indices


def samples(data):
    return decode(data).sides[0]


@pytest.mark.parametrize("hoarse", [False, True])
def test_abi_is_what_the_same_steps_give_in_praat(hoarse):
    vowel, speech = sounds.voice(hoarse), sounds.speech(hoarse)
    theirs = praat_abi(*(parselmouth.Sound(samples(data), RATE_HZ) for data in (speech, vowel)))
    assert indices(vowel, speech).abi == pytest.approx(theirs, abs=0.5)


def test_avqi_is_what_the_published_script_gave(shared):
    gaps = []
    with (shared / "corpora/avqi-reference.csv").open() as file:
        for row in list(csv.DictReader(file))[1::10]:
            folder, name = shared / "corpora" / row["recording"].partition("-")[0], f"{row['recording']}.flac"
            found = indices(*((folder / task / name).read_bytes() for task in ("voice", "speech")))
            gaps.append(abs(found.avqi - float(row["avqi"])))
    assert np.median(gaps) <= 0.15
    assert max(gaps) <= 0.6


def test_either_recording_carries_the_same_indices_through_storage():
    features = extract(SPEECH, "speech", VOWEL)
    assert ChannelFeatures.from_bytes(features.to_bytes()).indices == indices(VOWEL, SPEECH)
    assert features.indices.avqi < indices(sounds.voice(hoarse=True), sounds.speech(hoarse=True)).avqi - 4


def test_the_room_after_the_vowel_is_no_part_of_its_last_seconds():
    room = 2e-4 * np.random.default_rng(0).standard_normal(2 * RATE_HZ)
    at_home = wav_bytes(np.concatenate((room, samples(VOWEL), room)), RATE_HZ)
    assert indices(at_home, SPEECH).model_dump() == pytest.approx(
        indices(VOWEL, SPEECH).model_dump(), abs=0.2
    )


@pytest.mark.parametrize("saved_at_hz", [16_000, RATE_HZ])
def test_they_are_null_without_sound_up_to_10_khz(saved_at_hz):
    narrow = resample(resample(samples(SPEECH), RATE_HZ, 16_000), 16_000, saved_at_hz)
    assert indices(VOWEL, wav_bytes(narrow, saved_at_hz)) == Indices(avqi=None, abi=None)


def test_there_are_none_unless_both_recordings_are_usable():
    assert indices(VOWEL, sounds.silence()) is None
    assert extract(SPEECH, "speech", sounds.silence()).indices is None
