import json
import re

import pytest
from fhirclient.models.bundle import Bundle
from fhirclient.models.fhirabstractbase import FHIRValidationError
from ucumvert import PintUcumRegistry

from voxscreen.data_manager.exports.fhir import bundle
from voxscreen.results.measures import MEASURES, problem

RETAKE = dict.fromkeys(("probability", "voice_measures", "egg_measures", "subtype")) | {
    "outcome": "retake",
    "scores": {},
    "problems": [{"channel": "voice", "code": "hum", "message": "Unplug the charger."}],
}


def by_code(made):
    resources = (entry["resource"] for entry in made["entry"])
    return {each["code"]["coding"][0]["code"]: each for each in resources if "code" in each}


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"report": None},
        {"report": RETAKE},
        {"report": None, "status": "failed", "reviews": [{"verdict": "retake"}]},
        {"reviews": [{"message": "Come in.", "therapy": "Rest."}], "sex": "other"},
        {"answers": {"smoking": False, "vocal_effort": 0}},
    ],
)
def test_it_is_valid_r4_and_its_references_resolve(assessment, changes):
    made = bundle(assessment(**changes))
    text = json.dumps(made)
    # The library refuses unknown elements, wrong types and missing required ones.
    assert len(Bundle(json.loads(text), strict=True).entry) == len(made["entry"])
    assert not re.search(r'null|\[\]|\{\}|""', text)
    report, *others = (entry["fullUrl"] for entry in made["entry"])
    assert len({report, *others}) == len(made["entry"])
    assert set(re.findall(r'"reference": "(.*?)"', text)) == set(others)


def test_the_validator_does_refuse_a_faulty_bundle(assessment):
    made = bundle(assessment())
    del made["entry"][0]["resource"]["status"]
    with pytest.raises(FHIRValidationError):
        Bundle(made, strict=True)


def test_every_unit_is_ucum():
    registry = PintUcumRegistry()
    for measure in MEASURES:
        assert registry._ucum_parser.parse(measure.ucum)


@pytest.mark.parametrize(
    ("changes", "status"),
    [
        ({"report": None}, "registered"),
        ({"report": None, "status": "failed"}, "cancelled"),
        ({"status": "pending"}, "preliminary"),
        ({"report": None, "status": "decided", "channels": []}, "preliminary"),
        ({}, "preliminary"),
        ({"withdrawn_at": "2026-03-06T00:00Z"}, "entered-in-error"),
        ({"reviews": [{}]}, "final"),
        ({"reviews": [{}], "revision": 2}, "preliminary"),
        ({"reviews": [{}, {"message": "One more thing."}]}, "amended"),
        ({"reviews": [{}, {"verdict": "healthy"}]}, "corrected"),
    ],
)
def test_the_status_follows_the_review(assessment, changes, status):
    coded = by_code(bundle(assessment(**changes)))
    assert {resource["status"] for resource in coded.values()} == {status}
    reviewed = status in ("final", "amended", "corrected")
    assert ("verdict" in coded) == ("conclusionCode" in coded["voice-screening"]) == reviewed


def test_the_conclusion_is_the_clinicians_and_not_the_models(assessment):
    coded = by_code(bundle(assessment(reviews=[{"verdict": "healthy"}])))
    assert coded["voice-screening"]["conclusionCode"][0]["coding"][0]["code"] == "healthy"
    assert coded["outcome"]["valueCodeableConcept"]["coding"][0]["code"] == "pathological"


@pytest.mark.parametrize(
    ("sex", "low", "code"), [("female", 160, "L"), ("male", 85, "N"), ("other", 85, "N")]
)
def test_a_measure_is_judged_by_the_range_for_the_patients_sex(assessment, sex, low, code):
    f0 = by_code(bundle(assessment(sex=sex)))["voice.f0_hz"]
    assert f0["valueQuantity"] == {
        "value": 150.04,
        "unit": "Hz",
        "system": "http://unitsofmeasure.org",
        "code": "Hz",
    }
    assert f0["referenceRange"][0]["low"]["value"] == low
    assert f0["interpretation"][0]["coding"][0]["code"] == code


def test_what_cannot_be_judged_is_not_called_high_or_low(assessment):
    narrow = {"problems": [{"channel": "voice", "code": "narrow_band", "message": "Telephone quality."}]}
    coded = by_code(bundle(assessment(report=narrow)))
    assert coded["voice.jitter_local_pct"]["interpretation"] == [{"text": "Unreliable on this signal type"}]
    assert not {"interpretation", "referenceRange"} & coded["voice.cpps_db"].keys()
    assert "valueQuantity" not in coded["egg.speed_quotient"]
    assert "dataAbsentReason" in coded["egg.speed_quotient"]
    assert coded["voice.voice_breaks"]["valueQuantity"]["value"] == 0


def test_a_result_with_no_score_has_no_error_rates(assessment, facts):
    assert facts.error_rates in str(bundle(assessment()))
    assert facts.error_rates not in str(bundle(assessment(report=RETAKE)))


def test_the_subtype_is_given_only_when_asked_for(assessment):
    assert "edema" not in str(bundle(assessment()))
    assert "edema" in str(bundle(assessment(), subtype=True))


def test_a_doubted_recording_with_a_high_score_is_not_said_to_be_like_neither(assessment):
    doubted = {"outcome": "borderline", "problems": [problem("voice", "possible_talk")]}
    conclusion = bundle(assessment(report=doubted))["entry"][0]["resource"]["conclusion"]
    assert "in doubt, whatever its score" in conclusion and "not clearly like" not in conclusion
