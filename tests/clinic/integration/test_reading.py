"""What a health record does with its token."""

import io
import json
from uuid import uuid4
from zipfile import ZipFile

import pypdfium2
import pytest

from tests.support import sounds
from tests.support.clinic import ok, refused
from tests.support.fixtures import IN_PROCESS
from tests.support.service_clients import add_client, connect

pytestmark = IN_PROCESS


@pytest.fixture
def record(clinic):
    credentials = add_client(clinic)
    client = connect(clinic, credentials)
    client.name = credentials["name"]
    return client


def details(**more):
    identifiers = [{"system": "MRN", "value": uuid4().hex}]
    return {
        "name": "Ada Example",
        "birth_date": "1960-04-01",
        "sex": "female",
        "identifiers": identifiers,
    } | more


def test_it_enrols_a_patient_once_for_the_clinician_whom_it_names(clinic, clinician, record):
    body = details(clinician_id=clinician.id)
    patient = ok(record.post("/v1/patients", json=body), 201)
    assert [member["id"] for member in patient["care_team"]] == [clinician.id]
    assert (
        refused(record.post("/v1/patients", json=body), 409, "identifier_taken")["patient_id"]
        == patient["id"]
    )
    ok(clinician.get(f"/v1/patients/{patient['id']}"))

    token = f"mrn|{body['identifiers'][0]['value']}"
    assert [found["id"] for found in record.items("/v1/patients", identifier=token)] == [patient["id"]]
    assert record.items("/v1/patients", identifier=token[:-1]) == []
    for browsing in ({}, {"q": "Ada"}, {"q": "Other", "identifier": token}):
        refused(record.get("/v1/patients", params=browsing), 422, "invalid")


def test_a_patient_is_never_enrolled_for_nobody(clinic, clinician, record):
    for body in (details(), details(clinician_id=clinician.id, identifiers=[])):
        refused(record.post("/v1/patients", json=body), 422, "invalid")
    for nobody in (clinic.admin.id, record.id):
        refused(record.post("/v1/patients", json=details(clinician_id=nobody)), 422, "not_a_clinician")
    refused(clinician.post("/v1/patients", json=details(clinician_id=str(uuid4()))), 422, "invalid")


def test_it_reads_reports_under_its_own_name_and_never_a_private_word(clinician, patient, phone, record):
    assessment = clinician.settled(phone.upload(voice=sounds.voice()))
    path = f"/v1/assessments/{assessment['id']}"
    for note in ("Hush one", "Hush two"):
        ok(clinician.put(f"{path}/findings", json={"diagnoses": ["Granuloma"], "note": note}))
    ok(clinician.put(f"{path}/date", json={"recorded_at": "2026-06-01T10:00:00Z", "reason": "Hush three"}))
    assert clinician.get(path).text.count("Hush") == 3

    listed = record.get(f"/v1/patients/{patient}/assessments")
    assert [each["id"] for each in ok(listed)["items"]] == [assessment["id"]]
    pages = pypdfium2.PdfDocument(record.get(f"{path}/report.pdf").content)
    printed = " ".join(page.get_textpage().get_text_range() for page in pages)
    for text in (record.get(path).text, record.get(f"{path}/fhir").text, printed):
        assert "Granuloma" in text and "Hush" not in text
    ok(record.get("/v1/changes", params={"since": assessment["patient"]["created_at"]}))

    trail = [
        entry for entry in clinician.items(f"/v1/patients/{patient}/audit") if entry["actor_id"] == record.id
    ]
    assert {(entry["actor_kind"], entry["actor_name"]) for entry in trail} == {
        ("service_client", record.name)
    }
    assert {entry["action"] for entry in trail} == {
        "see_in_list",
        "read_assessment",
        "export_fhir",
        "export_pdf",
    }
    exported = ZipFile(io.BytesIO(clinician.get(f"/v1/patients/{patient}/export.zip").content))
    assert json.loads(exported.read("changes.json"))[0]["type"] == "patient.enrolment"


def test_a_missing_scope_is_named(clinic, patient):
    reply = connect(clinic, add_client(clinic, "changes:read")).get(f"/v1/patients/{patient}")
    assert "patients:read" in refused(reply, 403, "insufficient_scope")["detail"]
    assert 'scope="patients:read"' in reply.headers["www-authenticate"]
