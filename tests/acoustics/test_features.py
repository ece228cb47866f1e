import pytest

from tests.support import sounds
from voxscreen.acoustics import blocks
from voxscreen.acoustics.extraction import extract
from voxscreen.acoustics.features import ChannelFeatures
from voxscreen.errors import ModelError


@pytest.fixture(scope="module")
def features():
    return extract(sounds.voice(), "voice")


def test_a_new_version_of_one_block_leaves_the_others_of_stored_features(features, monkeypatch):
    stored = features.to_bytes()
    monkeypatch.setitem(blocks.VERSIONS, "low.noise", 2)
    read = ChannelFeatures.from_bytes(stored)
    assert set(features.arrays) - set(read.arrays) == {"low.noise"}
    assert (read.block("high.noise") == features.block("high.noise")).all()
    with pytest.raises(ModelError, match=r"lack the block low\.noise"):
        read.block("low.noise")


def test_measures_of_another_version_are_not_read(features, monkeypatch):
    stored = features.to_bytes()
    monkeypatch.setitem(blocks.VERSIONS, blocks.MEASURES, 2)
    with pytest.raises(ModelError, match="measures"):
        ChannelFeatures.from_bytes(stored)
