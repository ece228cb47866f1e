from datetime import timedelta

import sqlalchemy as sa

from tests.support import sounds
from tests.support.clinic import ok, refused
from voxscreen.clinic import tables
from voxscreen.clinic.corrections.merging import CARRIED, CHOICES, OTHERWISE_KEPT
from voxscreen.runtime.fields import new_id, now
from voxscreen.runtime.storage.columns import metadata


def merge(clinician, kept, duplicate, **more):
    return clinician.post(f"/v1/patients/{kept}/merge", json={"duplicate_id": duplicate} | more)


def naming_a_patient():
    return {
        table
        for table in metadata.tables.values()
        if "patient_id" in table.c or any(key.references(tables.patients) for key in table.foreign_keys)
    }


def test_a_merge_forgets_nothing_that_a_patient_has():
    assert naming_a_patient() == {*CARRIED, *OTHERWISE_KEPT}
    their_own = {"id", "name", "birth_date", "sex", "version", "created_at"}
    assert set(tables.patients.c.keys()) == {*their_own, *CHOICES}


def test_the_patient_who_is_kept_gets_everything(clinic, clinician, stored):
    before, number = stored(), {"system": "MRN", "value": new_id()}
    kept = clinician.enrol("Ann Kept")
    details = {"name": "Anne Gone", "birth_date": f"{now().year - 9}-01-01", "sex": "male"}
    gone = ok(clinician.post("/v1/patients", json=details | {"identifiers": [number]}))["id"]
    ok(clinician.put(f"/v1/patients/{gone}/tasks", json={"tasks": ["voice"]}))
    phone, sent = clinician.pair(gone), {"voice": sounds.voice(hoarse=True), "key": "once"}
    childs = clinician.settled(phone.upload(**sent))
    ok(clinician.review(childs, message="Rest"), 201)
    long_ago = {"voice": sounds.voice(), "key": "same", "recorded_at": now() - timedelta(days=9)}
    others = [clinician.upload(f"/v1/patients/{each}/recordings", **long_ago) for each in (kept, gone)]

    merged = ok(merge(clinician, kept, gone))
    assert ok(merge(clinician, kept, gone)) == merged
    assert (merged["name"], merged["identifiers"], merged["former_ids"]) == ("Ann Kept", [number], [gone])
    assert merged["tasks"] == ["voice"] and merged["version"] == 2
    listed = clinician.items("/v1/assessments", q=number["value"])
    assert {each["id"]: each["patient_id"] for each in listed} == dict.fromkeys([childs["id"], *others], kept)
    assert (childs["outcome"], clinician.settled(childs["id"])["outcome"]) == ("borderline", "pathological")
    assert clinician.items("/v1/patients", q="gone") == []
    assert {each["patient_id"] for each in clinician.items("/v1/notifications")} == {kept}

    assert phone.upload(**sent) == childs["id"]
    assert ok(phone.get("/v1/me"))["patient_name"] == "Ann Kept"
    assert [each["message"] for each in phone.items("/v1/me/messages")] == ["Rest"]
    assert refused(clinician.get(f"/v1/patients/{gone}"), 404, "not_found")["merged_into"] == kept
    assert "merged" not in str(refused(clinic.new_user().get(f"/v1/patients/{gone}"), 404))
    with clinic.deployment.engine().connect() as connection:
        for table in naming_a_patient() - {tables.audit}:
            assert not connection.execute(sa.select(table).filter_by(patient_id=gone)).all(), table

    # The ids of an earlier merge go along with a later one.
    last = clinician.enrol()
    assert ok(merge(clinician, last, kept))["former_ids"] == [gone, kept]
    trail = clinician.items(f"/v1/patients/{last}/audit", limit=200)
    assert {each["patient_id"] for each in trail if each["action"] == "enrol_patient"} == {gone, kept, last}
    ok(clinician.delete(f"/v1/patients/{last}"), 204)
    assert stored() == before
    assert "merged" not in str(refused(clinician.get(f"/v1/patients/{gone}"), 404))


def test_an_upload_in_flight_is_told_to_try_again(clinic, clinician, patient, phone, monkeypatch):
    kept, store = clinician.enrol(), clinic.deployment.context.store

    def put(key, data, write=store.put):
        write(key, data)
        ok(merge(clinician, kept, patient))

    monkeypatch.setattr(store, "put", put)
    refused(phone.send_recording(voice=sounds.voice(), key="once"), 503)
    assert clinician.settled(phone.upload(voice=sounds.voice(), key="once"))["patient_id"] == kept


def test_it_needs_both_care_teams_and_gives_nobody_access_unasked(clinic, clinician, patient, phone):
    one, other = clinic.new_user(), clinic.new_user()
    kept = other.enrol()
    both = {phone.upload(voice=sounds.voice(), recorded_at=now() - timedelta(days=9))}
    both.add(other.pair(kept).upload(voice=sounds.voice()))
    refused(merge(clinician, kept, patient), 404)
    refused(merge(other, kept, patient), 404)
    refused(merge(clinician, patient, patient), 422, "same_patient")
    refused(
        merge(clinician, clinician.enrol(birth_date=str(now().date())), patient), 422, "recorded_before_birth"
    )
    ok(other.put(f"/v1/patients/{kept}/care-team/{clinician.id}"))
    ok(clinician.put(f"/v1/patients/{patient}/care-team/{one.id}"))
    problem = refused(merge(clinician, kept, patient, share_with=[one.id]), 409, "care_teams_differ")
    assert set(problem["share_with"]) == {one.id, other.id}
    refused(one.get(f"/v1/patients/{kept}"), 404)
    ok(merge(clinician, kept, patient, share_with=[*problem["share_with"], clinic.admin.id]))
    assert len(ok(one.get(f"/v1/patients/{kept}"))["care_team"]) == 3
    for member in (clinician, one, other):
        assert {each["id"] for each in member.items("/v1/assessments", patient_id=kept)} == both
