import csv
import io
import json
import zipfile

import pypdfium2
import pytest
from fhirclient.models.bundle import Bundle

from tests.support import sounds
from tests.support.clinic import ok, refused
from tests.support.fixtures import IN_PROCESS
from voxscreen.runtime.fields import new_id
from voxscreen.training.manifests.reading import read_manifests

pytestmark = IN_PROCESS
FOUND = {
    "diagnoses": ["Vocal nodules", "Reflux, mild"],
    "laryngoscopy": "=Two swellings",
    "confirmed": "pathological",
    "grbas": {"grade": 2, "asthenia": 0},
    "cape_v": {"severity": 48.5, "breathiness": 0},
    "vhi_10": 0,
    "note": "Suspect malingering",
}


def save(clinician, assessment_id, **found):
    return clinician.put(f"/v1/assessments/{assessment_id}/findings", json=found)


def unzipped(clinician, path, **params):
    archive = zipfile.ZipFile(io.BytesIO(clinician.get(path, params=params).content))
    return {name: archive.read(name) for name in archive.namelist()}


def test_findings_are_added_later_and_do_not_undo_a_colleagues(clinician, phone):
    sent = phone.upload(voice=sounds.voice())
    first = ok(save(clinician, sent, **FOUND, version=0, after_score=False))
    assert ok(save(clinician, sent, **FOUND, version=0, after_score=False)) == first
    refused(save(clinician, sent, vhi_10=3, version=0), 409, "stale_findings")
    assert not ok(save(clinician, sent, **FOUND | {"note": "No"}, version=1))["after_score"]
    latest = ok(save(clinician, sent, **FOUND | {"vhi_10": 9}))
    assessment = clinician.settled(sent)
    assert (latest["after_score"], latest["version"], assessment["findings"]) == (True, 3, latest)
    assert assessment["earlier_findings"][0] == first and not assessment["reviewed"]
    for wrong in (
        *({"vhi_10": 41}, {"vhi_10": True}, {"grbas": {"grade": 4}}, {"grbas": {"grde": 1}}),
        *({"cape_v": {"strain": -1}}, {"diagnoses": ["One; two"]}, {"diagnoses": [" "]}, {"confirmed": "no"}),
    ):
        refused(save(clinician, sent, **wrong), 422, "invalid")
    ok(clinician.post(f"/v1/assessments/{sent}/withdraw", json={"reason": "Not theirs"}))
    refused(save(clinician, sent, vhi_10=3), 409, "withdrawn")


@pytest.fixture
def examined(clinic):
    """A clinician, their patient's phone, and a reviewed assessment with findings and identifiers."""
    clinician, number = clinic.new_user(), new_id()[:8]
    identifiers = [{"system": system, "value": number} for system in ("https://clinic.example/mrn", "Ward")]
    details = {"name": "Ann", "birth_date": "1970-01-01", "sex": "female", "identifiers": identifiers}
    phone = clinician.pair(ok(clinician.post("/v1/patients", json=details))["id"])
    sent = phone.upload(voice=sounds.voice())
    ok(clinician.review(clinician.settled(sent), "healthy"), 201)
    ok(save(clinician, sent, **FOUND, after_score=False))
    return clinician, phone, clinician.settled(sent), number


def test_they_go_into_fhir_the_csv_and_the_report_with_the_identifiers(examined):
    clinician, _, assessment, number = examined
    bundle = ok(clinician.get(f"/v1/assessments/{assessment['id']}/fhir"))
    Bundle(bundle, strict=True)
    report, patient, *others = (entry["resource"] for entry in bundle["entry"])
    assert report["status"] == "amended"
    assert patient["identifier"][1:] == [
        {"system": "https://clinic.example/mrn", "value": number},
        {"type": {"text": "Ward"}, "value": number},
    ]
    coded = {each["code"]["coding"][0]["code"]: each for each in others if "code" in each}
    numbers = {
        code.removeprefix("findings."): each["valueQuantity"]["value"]
        for code, each in coded.items()
        if code.startswith("findings.") and "valueQuantity" in each
    }
    assert numbers == {
        "grbas.grade": 2,
        "grbas.asthenia": 0,
        "cape_v.severity": 48.5,
        "cape_v.breathiness": 0,
        "vhi_10": 0,
    }
    assert coded["findings.diagnoses"]["valueString"] == "Vocal nodules; Reflux, mild"
    assert coded["findings.note"]["meta"]["security"][0]["code"] == "NOPAT"
    assert [each["resourceType"] for each in others].count("Practitioner") == 1

    (row,) = csv.DictReader(io.StringIO(clinician.get("/v1/exports/assessments.csv").text))
    assert row["identifiers"] == f"https://clinic.example/mrn|{number}; Ward|{number}"
    names = (
        "laryngoscopy",
        "confirmed",
        "clinician_grbas_asthenia",
        "clinician_grbas_strain",
        "vhi_10",
        "note",
    )
    assert [row[name] for name in names] == ["'=Two swellings", "pathological", "0", "", "0", FOUND["note"]]

    (page,) = pypdfium2.PdfDocument(clinician.get(f"/v1/assessments/{assessment['id']}/report.pdf").content)
    words = " ".join(page.get_textpage().get_text_range().split())
    for expected in (f"Ward {number}", "Vocal nodules", "grade 2, asthenia 0", "severity 48.5", "VHI-10 0"):
        assert expected in words
    assert "malingering" not in words


def test_the_training_set_says_how_each_label_was_got(examined, tmp_path):
    clinician, phone, confirmed, _ = examined
    heard, unreviewed, unlabelled, withdrawn = (
        phone.upload(voice=sounds.voice(seed=seed)) for seed in range(1, 5)
    )
    for each in (heard, withdrawn):
        ok(clinician.review(clinician.settled(each), "healthy"), 201)
    ok(save(clinician, unreviewed, confirmed="healthy"))
    ok(save(clinician, unlabelled, vhi_10=5))
    ok(clinician.post(f"/v1/assessments/{withdrawn}/withdraw", json={"reason": "Not theirs"}))

    zipfile.ZipFile(io.BytesIO(clinician.get("/v1/exports/training.zip").content)).extractall(tmp_path)
    manifest = (tmp_path / "manifest.csv").read_text()
    how = "label", "confirmed_by_examination", "label_after_score"
    assert {
        row["recording"]: [row[name] for name in how] for row in csv.DictReader(io.StringIO(manifest))
    } == {
        confirmed["id"]: ["pathological", "True", "False"],
        heard: ["healthy", "False", "True"],
        unreviewed: ["healthy", "True", "True"],
    }
    assert "malingering" not in manifest and "swellings" not in manifest
    (entry,) = (each for each in read_manifests([tmp_path]) if each.pathological)
    assert entry.diagnoses == tuple(FOUND["diagnoses"])
    assert (entry.severity, entry.breathiness, entry.strain) == (48.5, 0, None)


def test_the_patient_gets_neither_the_note_nor_what_was_withdrawn(examined):
    clinician, phone, assessment, number = examined
    strangers = sounds.voice(seed=1)
    wrong = phone.upload(voice=strangers)
    ok(clinician.post(f"/v1/assessments/{wrong}/withdraw", json={"reason": "It is Bea's"}))
    for path in ("/v1/me", "/v1/me/messages", f"/v1/me/assessments/{assessment['id']}"):
        assert "malingering" not in json.dumps(ok(phone.get(path)))
    path = f"/v1/patients/{assessment['patient_id']}/export.zip"
    theirs, whole = unzipped(clinician, path), unzipped(clinician, path, confidential=True)
    assert [each["id"] for each in json.loads(theirs["withdrawn.json"])] == [wrong]
    for shown in (b"Vocal nodules", number.encode()):
        assert shown in b"".join(theirs.values())
    for private in (b"malingering", b"It is Bea", strangers):
        assert private in b"".join(whole.values()) and private not in b"".join(theirs.values())
