"""An EGG machine's stereo file is two recordings, and is searched once for both."""

from collections import Counter
from pkgutil import resolve_name

import pytest

import voxscreen
from tests.support import sounds
from tests.support.fixtures import IN_PROCESS
from voxscreen.acoustics import extraction, inspection
from voxscreen.acoustics.quality import sides
from voxscreen.runtime.sandbox import HelperLost, Sandbox

pytestmark = IN_PROCESS


@pytest.fixture
def calls(monkeypatch):
    """The helpers' work is done in this process, where it can be counted."""
    counted = Counter()

    def count(module, name):
        work = getattr(module, name)
        monkeypatch.setattr(module, name, lambda *given: counted.update([name]) or work(*given))

    monkeypatch.setattr(Sandbox, "call", lambda _, target, *given, bulky=False: resolve_name(target)(*given))
    for module, name in ((extraction, "decode"), (inspection, "decode"), (sides, "find_vowel")):
        count(module, name)
    return counted


def test_it_is_read_once_at_the_door_and_once_by_the_worker(clinician, phone, calls):
    report = clinician.settled(phone.upload(egg=sounds.stereo()))["report"]
    assert calls == {"decode": 2, "find_vowel": 4}
    assert report == voxscreen.analyze(egg=sounds.stereo()).model_dump(mode="json")


def test_the_door_seeks_no_vowel_in_a_file_that_can_supply_no_other_channel(
    clinic, phone, calls, monkeypatch
):
    monkeypatch.setattr(clinic.deployment, "paused", True)
    phone.upload(voice=sounds.stereo(), egg=sounds.egg(), phonation=sounds.stereo())
    assert calls == {"decode": 3}
    clinic.deployment.work()


def test_it_gives_the_indices_with_speech_that_came_before(clinician, phone):
    phone.upload(speech=sounds.speech(), sitting="one")
    report = clinician.settled(phone.upload(voice=sounds.stereo(), sitting="one"))["report"]
    assert report["indices"]["avqi"] and report["egg_measures"]


def test_a_side_that_crashes_its_helper_leaves_the_other_to_decide(clinician, phone, calls, monkeypatch):
    def crash(vowel):
        raise HelperLost("reading the file crashed the helper process")

    monkeypatch.setattr(extraction, "egg_measures", crash)
    assessment = clinician.settled(phone.upload(voice=sounds.stereo()))
    states = {recording["channel"]: recording["state"] for recording in assessment["recordings"]}
    assert (states, assessment["status"]) == ({"voice": "scored", "egg": "failed"}, "decided")
