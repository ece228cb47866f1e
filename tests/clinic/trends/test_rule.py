import random
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

from voxscreen.clinic.trends.points import Point, Source, visits_of
from voxscreen.clinic.trends.recorders import Recorder
from voxscreen.clinic.trends.rule import Baseline, judge
from voxscreen.results.report import UNDECIDED
from voxscreen.screening.recalibration import Curve

START, WEEK = datetime(2026, 1, 5, 9, tzinfo=UTC), timedelta(weeks=1)
WELL, ILL = (0.06, 14.0), (0.93, 6.0)


def point(when, voice, *, device="phone", channels=("voice",), model="1", problem=None, **more):
    probability, cpps_db = voice
    report = {
        "probability": probability,
        "scores": {channel: {"probability": probability} for channel in channels},
        "voice_measures": {"cpps_db": cpps_db, "f0_hz": 200.0} if "voice" in channels else None,
        "problems": [{"channel": "voice", "code": problem}] if problem else [],
        "model_version": model,
    }
    return Point(str(when), when, report, dict.fromkeys(channels, Source(device, {})), **more)


def weekly(*voices, first=0, **how):
    return [point(START + (first + week) * WEEK, voice, **how) for week, voice in enumerate(voices)]


def judged(points, baseline=None):
    return judge(visits_of(points), baseline)


def changes(points, baseline=None):
    return [judged(points[: end + 1], baseline).change for end in range(len(points))]


def test_a_recovery_is_an_improvement_and_a_relapse_stays_a_worsening():
    points = weekly(*[ILL] * 3, *[WELL] * 3, *[ILL] * 6)
    assert changes(points) == [None, *["stable"] * 2, *["improved"] * 3, *["worsened"] * 6]
    for comparison in judged(points[:7]).comparisons[:2]:
        assert (comparison.telling.against, comparison.telling.points) == ("recent", points[3:6])
    assert judged(points).comparisons[0].telling.against == "best"


def test_a_slow_relapse_is_found_though_no_step_is_large():
    sinking = [(0.06 + 0.87 * step / 20, 14 - 8 * step / 20) for step in range(21)]
    assert judged(weekly(*[ILL] * 3, *[WELL] * 3, *sinking)).change == "worsened"


@pytest.mark.parametrize(("before", "after", "change"), [(0.75, 0.99, "worsened"), (0.001, 0.2, "stable")])
def test_a_high_probability_can_still_rise_and_a_low_one_may_wander(before, after, change):
    assert judged(weekly(*[(before, 10)] * 3, (after, 10))).change == change


WAYS = {
    "device": {"device": "new phone"},
    "bandwidth": {"problem": "narrow_band"},
    "compression": {"problem": "voice_note"},
    "doubt": {"problem": "possible_talk"},
    "channels": {"channels": ("speech",)},
}


@pytest.mark.parametrize(("difference", "how"), WAYS.items())
def test_another_way_of_recording_is_no_change_and_hides_no_relapse(difference, how):
    before = weekly(WELL, WELL, WELL)
    same_voice = judged(before + weekly((0.3, 6.0), first=3, **how))
    assert (same_voice.change, same_voice.worsening, same_voice.differences) == (None, None, [difference])
    for visits in range(1, 6):
        relapse = judged(before + weekly(*[ILL] * visits, first=3, **how))
        assert (relapse.change, relapse.worsening, relapse.differences) == (None, "possible", [difference])


@pytest.mark.parametrize("how", [{"model": "2"}, {"channels": ("voice", "egg")}])
def test_the_vowels_measures_outlast_another_model_or_an_egg(how):
    found = judged(weekly(WELL, WELL) + weekly(ILL, first=2, **how))
    assert (found.change, [each.measure for each in found.comparisons]) == ("worsened", ["cpps_db", "f0_hz"])


@pytest.mark.parametrize("how", [{"channels": ("egg",)}, {"sent_back": True}, {"date_uncertain": True}])
def test_what_is_left_out_neither_raises_an_alarm_nor_ends_one(how):
    assert judged(weekly(WELL, WELL) + weekly(ILL, first=2, **how)).change == "stable"
    assert judged(weekly(WELL, ILL) + weekly(WELL, first=2, **how)).change == "worsened"


def test_a_minor_is_judged_without_the_probability():
    assert changes(weekly(WELL, (0.99, 14), (0.06, 6), minor=True)) == [None, "stable", "worsened"]


def test_tries_in_one_visit_count_as_one():
    def tries(start, *voices):
        return [point(start + timedelta(minutes=20 * n), voice) for n, voice in enumerate(voices)]

    assert judged(tries(START, WELL, WELL, ILL)).change is None
    assert judged(weekly(WELL) + tries(START + WEEK, WELL, WELL, ILL)).change == "stable"
    (baseline, *_) = (
        judged(tries(START, *[ILL] * 4) + weekly(WELL, WELL, WELL, first=1)).comparisons[1].levels
    )
    assert (baseline.value, len(baseline.points)) == (14, 6)


def test_with_enough_visits_a_patient_has_their_own_spread():
    def after(values, drop):
        found = judged(weekly(*((0.05, value) for value in values), (0.05, 14 - drop)))
        return found.change, found.comparisons[1].own_spread

    assert after([14] * 5, 4.5) == ("stable", False)
    assert after([14] * 8, 4.5) == ("worsened", True)
    assert after([14, 11, 17, 14, 10, 17, 11, 14], 6.5) == ("stable", True)
    assert after([14] * 5, 6.5) == ("worsened", False)


def test_a_milestone_sets_the_baseline_on_either_side_of_it():
    def milestone(side):
        return Baseline("", START + 5.5 * WEEK, side)

    treated = weekly(*[WELL] * 3, *[ILL] * 3, *[(0.4, 12)] * 5)
    assert changes(treated, milestone("before"))[6:] == ["improved"] * 5
    operated = weekly(*[WELL] * 6, *[ILL] * 3)
    assert changes(operated, milestone("after"))[6:] == ["worsened", "stable", "stable"]


def test_a_worse_latest_visit_never_reads_as_better():
    chance, order = random.Random(0), ["improved", "stable", "worsened"]
    for _ in range(100):
        voices = [(chance.random(), chance.uniform(4, 18)) for _ in range(chance.randint(2, 12))]
        probability, cpps_db = voices[-1]
        worse = (chance.uniform(probability, 1), cpps_db - chance.uniform(0, 4))
        one, other = (order.index(judged(weekly(*voices[:-1], last)).change) for last in (voices[-1], worse))
        assert one <= other


def test_a_browsers_update_or_another_port_is_no_new_recorder():
    agent = "Mozilla/5.0 (iPhone; CPU iPhone OS {} like Mac OS X) Version/{} Mobile/{} Safari/604.1"
    old = Recorder(
        browser=agent.format("16_7", "16.6", "15E148"),
        microphone="Microphone (Ann's USB Audio)",
        settings={"deviceId": "a", "sampleRate": 44100, "noiseSuppression": False},
    )
    new = Recorder(
        browser=agent.format("17_4_1", "17.4.1", "21A329"),
        microphone="Default - Microphone (2- Ann's USB Audio)",
        settings={"deviceId": "b", "sampleRate": 48000, "noiseSuppression": False},
    )
    assert old.setup == new.setup and "ann" not in str(new.setup).lower()
    for other in (
        {"browser": "Firefox 130"},
        {"microphone": "AirPods"},
        {"settings": {"noiseSuppression": True}},
    ):
        assert new.model_copy(update=other).setup != new.setup


def recalibrated(points, slope, offset):
    curve = Curve(channels=("voice",), slope=slope, offset=offset, fitted_thresholds=UNDECIDED)

    def moved(holder):
        return holder | {
            "probability": curve.apply(holder["probability"]),
            "rescaling": dict(curve.rescaling),
        }

    return [
        replace(
            each,
            report=moved(each.report)
            | {"scores": {"voice": moved(each.report["scores"]["voice"])}, "model_version": "recalibrated"},
        )
        for each in points
    ]


@pytest.mark.parametrize(("slope", "offset"), [(0.3, 0), (2.5, 1), (1, -3), (1, 3)])
def test_a_recalibration_neither_raises_an_alarm_nor_hides_one(slope, offset):
    for probability, change, across in ((0.6, "stable", None), (0.93, "worsened", "possible")):
        points = weekly(*[(0.3, 10)] * 3, (probability, 10))
        moved = recalibrated(points, slope, offset)
        assert (judged(moved).change, judged(points[:3] + moved[3:]).worsening) == (change, across)
        comparison = judged(moved).comparisons[0]
        assert [comparison.telling.value, comparison.latest.value] == pytest.approx(
            [each.value("probability") for each in moved[2:]]
        )
