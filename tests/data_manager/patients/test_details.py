"""Identifiers, namesakes, and correcting a patient's details."""

import secrets
from datetime import timedelta

import sqlalchemy as sa

from tests.support import sounds
from tests.support.clinic import ok, refused
from tests.support.fixtures import IN_PROCESS
from voxscreen.clinic import tables
from voxscreen.runtime.fields import now

pytestmark = IN_PROCESS
ANN = {"name": "Ann Smith", "birth_date": "1970-01-01", "sex": "female"}


def enrol(clinician, *identifiers, **details):
    given = [dict(zip(("system", "value"), each, strict=True)) for each in identifiers]
    return clinician.post("/v1/patients", json=ANN | details | {"identifiers": given})


def test_an_identifier_is_one_patients_and_finds_them(clinic):
    clinician, stranger, system = clinic.new_user(), clinic.new_user(), f"urn:x:{secrets.token_hex(4)}"
    patient = ok(enrol(clinician, (system, "AB-943 476"), (system, "ab-943476")), 201)
    assert len(patient["identifiers"]) == 1
    other = ok(enrol(clinician, (f"{system}:other", "7"), name="Bea"), 201)["id"]
    assessment = clinician.pair(patient["id"]).upload(voice=sounds.voice())

    def found(by=clinician, **query):
        return [each["id"] for each in by.items("/v1/patients", **query)]

    for typed in ("AB-943 476", "ab943476", "ab-94", "smith 943"):
        assert found(q=typed) == [patient["id"]]
    assert [each["id"] for each in clinician.items("/v1/assessments", q="AB943476")] == [assessment]
    assert found(identifier=f"{system}|ab-943 476") == [patient["id"]]
    assert found(identifier=f"{system}|ab-943") == found(stranger, identifier=f"{system}|ab-943476") == []
    refused(clinician.get("/v1/patients", params={"identifier": "no system"}), 422)

    assert (
        refused(enrol(clinician, (system, "ab-943476")), 409, "identifier_taken")["patient_id"]
        == patient["id"]
    )
    told = str(refused(enrol(stranger, (system, "AB-943476"), name="Cy"), 409, "identifier_taken"))
    assert patient["id"] not in told and "Smith" not in told and found(stranger) == []
    taking = ANN | {"identifiers": patient["identifiers"]}
    refused(clinician.put(f"/v1/patients/{other}", json=taking), 409, "identifier_taken")
    assert found(identifier=f"{system}:other|7") == found(q="bea") == [other]

    path = f"/v1/patients/{patient['id']}"
    assert ok(clinician.put(path, json=ANN | {"name": "Ann Jones"}))["identifiers"] == patient["identifiers"]
    assert found(q="jones ab943") == [patient["id"]]
    assert ok(clinician.put(path, json=ANN | {"identifiers": []}))["identifiers"] == found(q="ab943") == []
    ok(clinician.put(f"/v1/patients/{other}", json=taking))
    ok(clinician.delete(f"/v1/patients/{other}"), 204)
    ok(enrol(stranger, (system, "AB-943476")), 201)


def test_the_same_name_and_birth_date_is_pointed_out_and_allowed(clinic):
    clinician, stranger = clinic.new_user(), clinic.new_user()
    first = ok(enrol(clinician), 201)
    assert first["namesakes"] == ok(enrol(stranger), 201)["namesakes"] == []
    assert ok(enrol(clinician, birth_date="1970-01-02"), 201)["namesakes"] == []
    asked = clinician.items("/v1/patients/namesakes", name="SMITH, Ánn", birth_date=ANN["birth_date"])
    assert [each["id"] for each in asked] == [first["id"]]
    assert ok(enrol(clinician, name="ann smith"), 201)["namesakes"] == asked


def test_a_correction_does_not_undo_a_colleagues(clinician, patient):
    path = f"/v1/patients/{patient}"
    seen = ANN | {"version": ok(clinician.get(path))["version"]}
    saved = ok(clinician.put(path, json=seen | {"name": "Anne Smith"}))
    refused(clinician.put(path, json=seen | {"sex": "other"}), 409, "stale_details")
    assert ok(clinician.put(path, json=seen | {"name": "Anne Smith"})) == saved
    assert ok(clinician.put(path, json=ANN))["version"] == saved["version"] + 1
    assert [each["action"] for each in clinician.items(f"{path}/audit")].count("correct_patient") == 2


def test_a_birth_date_cannot_follow_a_recording(clinic, clinician, patient, phone):
    path, today = f"/v1/patients/{patient}", now().date()
    sent = phone.upload(voice=sounds.voice(), recorded_at=now() - timedelta(days=30))
    late = ANN | {"birth_date": str(today)}
    problem = refused(clinician.put(path, json=late), 422, "recorded_before_birth")
    assert problem["errors"][0]["field"] == "birth_date"

    # Release 0.1.0 took such a date.
    with clinic.deployment.engine().begin() as connection:
        connection.execute(sa.update(tables.patients).filter_by(id=patient), {"birth_date": today})
    stored = clinician.settled(sent)
    assert stored["age_years"] == 0 and "before the patient's birth" in stored["cautions"][0]
    ok(clinician.put(path, json=late | {"name": "Only The Name"}))
