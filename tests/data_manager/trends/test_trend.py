"""A trend's points, its milestones, and two assessments side by side."""

import io
import json
import zipfile
from uuid import uuid4

import pytest

from tests.support import sounds
from tests.support.clinic import ok, refused
from tests.support.fixtures import IN_PROCESS
from voxscreen.acoustics.audio.decoding import decode
from voxscreen.acoustics.audio.encoding import wav_bytes
from voxscreen.acoustics.audio.resampling import resample
from voxscreen.clinic.trends import history

pytestmark = IN_PROCESS


def at_8_khz(data):
    sound = decode(data)
    return wav_bytes(resample(sound.sides[0], sound.rate_hz, 8000), 8000)


def test_unlike_points_are_marked_and_not_compared(clinician, followed):
    first = followed.sends(30)
    followed.sends(20, files={"voice": sounds.stereo()})
    followed.sends(15, files={"egg": sounds.egg(hoarse=True)})
    narrow = followed.sends(10, files={"voice": at_8_khz(sounds.voice())})
    trend = followed.trend()
    assert (trend["change"], trend["possible_worsening"], followed.told()) == (None, None, [])
    assert [(point["left_out"], point["changes"]) for point in trend["points"]] == [
        (None, []),
        (None, ["channels"]),
        ("egg_only", []),
        (None, ["bandwidth", "channels"]),
    ]
    assert len({point["lines"]["result"] for point in trend["points"]}) == 4
    assert trend["points"][0]["lines"]["voice"] == trend["points"][1]["lines"]["voice"]
    assert {"hnr_db", "egg.contact_quotient"} < {measure["name"] for measure in trend["measures"]}

    pair = ok(clinician.get(f"{followed.path}/comparison"))
    assert (pair["first"]["id"], pair["second"]["id"], pair["differences"]) == (first, narrow, ["bandwidth"])
    assert {measure["difference"] for measure in pair["measures"]} == {None}


def test_the_recorder_is_kept_and_only_a_real_change_of_it_is_marked(clinician, followed):
    told = {"browser": "Safari 17.4", "microphone": "iPhone Microphone", "settings": {"sampleRate": 48000}}
    recorders = [
        None,
        told,
        {"browser": "Safari 18.0", "microphone": ""},
        told | {"microphone": "AirPods"},
        None,
    ]
    sent = [followed.sends(50 - 10 * n, recorder=recorder) for n, recorder in enumerate(recorders)]
    assert clinician.settled(sent[1])["recordings"][0]["recorder"] == told
    assert [point["changes"] for point in followed.trend()["points"]] == [[], [], [], ["recorder"], []]


@pytest.mark.parametrize(
    "recorder",
    [[], {"os": "x"}, {"browser": "x" * 501}, {"settings": {"a": {}}}, {"settings": {"a": float("nan")}}],
)
def test_a_recorder_of_another_shape_is_refused(followed, recorder):
    assert (
        "recorder" in refused(followed.post(1, {"voice": sounds.voice()}, recorder=recorder), 422)["detail"]
    )


def test_pages_hold_every_point_and_the_baseline_outlives_the_window(clinician, followed, monkeypatch):
    monkeypatch.setattr(history, "LATEST", 2)
    monkeypatch.setattr(history, "_LATEST", history._LATEST.limit(2))
    sent = [followed.sends(50 - 10 * n, hoarse=n > 1) for n in range(5)]
    pages = [followed.trend(limit=2)]
    while cursor := pages[-1]["next_cursor"]:
        pages.append(followed.trend(limit=2, cursor=cursor))
    assert [point["id"] for page in reversed(pages) for point in page["points"]] == sent
    assert [each["id"] for each in pages[0]["comparisons"][0]["baseline_assessments"]] == sent[:3]

    def polled():
        return clinician.get(f"{followed.path}/trend", headers={"If-None-Match": etag})

    etag = clinician.get(f"{followed.path}/trend").headers["ETag"]
    for change in (lambda: followed.milestone(3), lambda: clinician.review(clinician.settled(sent[0]))):
        assert polled().status_code == 304
        ok(change())
        assert polled().status_code == 200
        etag = polled().headers["ETag"]


def test_milestones_are_added_once_corrected_exported_and_the_patients_own(clinician, followed):
    added = ok(followed.milestone(9, note="Left fold"), 201)
    assert ok(followed.milestone(9, note="Left fold"), 201) == added
    refused(followed.milestone(0, day="1969-12-31"), 422)
    body = {"day": added["day"], "kind": "therapy_end", "baseline": "before"}
    refused(clinician.put(f"/v1/patients/{clinician.enrol()}/milestones/{added['id']}", json=body), 404)
    corrected = ok(clinician.put(f"{followed.path}/milestones/{added['id']}", json=body))
    one, seen = f"{followed.path}/milestones/{added['id']}", body | {"version": added["version"]}
    assert ok(clinician.put(one, json=seen)) == corrected
    refused(clinician.put(one, json=seen | {"note": "A colleague's"}), 409, "stale_details")
    assert followed.trend()["milestones"] == clinician.items(f"{followed.path}/milestones") == [corrected]
    archive = zipfile.ZipFile(io.BytesIO(clinician.get(f"{followed.path}/export.zip").content))
    assert json.loads(archive.read("milestones.json")) == [corrected]
    actions = {entry["action"] for entry in clinician.items(f"{followed.path}/audit")}
    assert {"add_milestone", "correct_milestone"} <= actions


def test_any_two_assessments_are_compared_the_earlier_first(clinician, followed):
    path = f"{followed.path}/comparison"
    ill = followed.sends(20, hoarse=True)
    refused(clinician.get(path), 422, "one_assessment")
    well = followed.sends(10)
    refused(clinician.get(path, params={"first": str(uuid4())}), 404)
    pair = ok(clinician.get(path, params={"first": well, "second": ill}))
    cpps = next(measure for measure in pair["measures"] if measure["name"] == "cpps_db")
    assert (pair["first"]["id"], cpps["difference"][0]) == (ill, "+")
    assert float(cpps["difference"]) == pytest.approx(float(cpps["second"]) - float(cpps["first"]))

    etag = clinician.get(f"{followed.path}/trend").headers["ETag"]
    for rated, total in ((ill, 12), (ill, 31), (well, 6)):
        ok(clinician.put(f"/v1/assessments/{rated}/findings", json={"vhi_10": total, "grbas": {"grade": 2}}))
    trend = ok(clinician.get(f"{followed.path}/trend", headers={"If-None-Match": etag}), 200)
    assert [point["values"]["findings.vhi_10"] for point in trend["points"]] == [31, 6]
    rows = {each["name"]: each for each in ok(clinician.get(path))["measures"]}
    assert (rows["findings.vhi_10"]["difference"], rows["findings.grbas.grade"]["first"]) == ("-25", "2")
    # The hoarse voice is aperiodic.
    assert "jitter_local_pct" in trend["points"][0]["unreliable"]
    assert (rows["jitter_local_pct"]["first"][0], rows["jitter_local_pct"]["difference"]) == ("(", None)
