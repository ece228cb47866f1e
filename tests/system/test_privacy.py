import json
import stat

import pytest
import sqlalchemy as sa

from tests.support import sounds
from tests.support.clinic import PASSWORD, Clinic, ok, refused
from tests.support.deployment import Embedded, eventually
from voxscreen.runtime.storage.columns import metadata


def test_logs_are_json_follow_one_id_and_hold_no_name_or_token(clinic, clinician):
    patient = clinician.enrol("Loggable Surname", "1931-07-19")
    offer, phone = clinician.offer_pairing(patient), clinician.pair(patient)
    reply = phone.send_recording(voice=sounds.voice())
    clinician.items("/v1/assessments", q="Loggable")
    clinician.get("/v1/patients/Loggable")
    clinician.post("/v1/patients", json={"name": "Loggable Surname", "birth_date": "never"})
    ok(clinician.review(clinician.settled(ok(reply)["assessment_id"]), message="Loggable advice"), 201)

    def hops():
        ours = [
            line for line in clinic.deployment.logs().splitlines() if reply.headers["x-request-id"] in line
        ]
        return {line.get("job") or line["logger"] for line in map(json.loads, ours)}

    eventually(
        lambda: hops() >= {"voxscreen.gateway", "voxscreen.data_manager", "extract", "score", "announce"}
    )
    private = (
        "Loggable",
        "1931-07-19",
        PASSWORD,
        clinician.email,
        clinician.token,
        phone.token,
        phone.secret,
    )
    logs = clinic.deployment.logs()
    assert [secret for secret in (*private, offer["pairing_code"]) if secret in logs] == []


def test_the_audit_trail_has_reads_and_changes(clinic, clinician, patient, phone):
    assessment = clinician.settled(phone.upload(voice=sounds.voice()))
    clinician.settled(assessment["id"])
    clinician.get(f"/v1/recordings/{assessment['recordings'][0]['id']}/original")
    ok(clinician.review(assessment), 201)
    trail = [
        (entry["action"], entry["actor_id"]) for entry in clinician.items(f"/v1/patients/{patient}/audit")
    ]
    assert trail[::-1] == [
        ("enrol_patient", clinician.id),
        ("add_device", clinician.id),
        ("pair_with_consent", phone.id),
        ("upload", phone.id),
        ("read_assessment", clinician.id),
        ("read_audio", clinician.id),
        ("review", clinician.id),
    ]
    assert len(clinic.admin.items("/v1/audit", patient_id=patient)) == len(trail)


def test_erasure_leaves_only_the_audit_trail(clinic, clinician):
    patient = clinician.enrol("Erasable Surname")
    phone, before = clinician.pair(patient), clinic.deployment.object_keys()
    assessment = clinician.settled(phone.upload(voice=sounds.voice(), egg=sounds.egg()))
    ok(clinician.review(assessment, message="Erasable advice"), 201)
    eventually(lambda: phone.items("/v1/me/messages"))
    assert len(clinic.deployment.object_keys() - before) == 2

    ok(clinician.delete(f"/v1/patients/{patient}"), 204)
    assert clinic.deployment.object_keys() <= before
    refused(phone.get("/v1/me/messages"), 401)
    with clinic.deployment.engine().connect() as connection:
        contents = {
            name: str(connection.execute(sa.select(table)).all()) for name, table in metadata.tables.items()
        }
    assert [name for name, text in contents.items() if patient in text or assessment["id"] in text] == [
        "audit"
    ]
    assert not any("Erasable" in text for text in contents.values())
    if clinic.deployment.shape == "embedded":
        files = clinic.deployment.data_dir.glob("voxscreen.sqlite*")
        assert not any(b"erasable" in path.read_bytes().lower() for path in files)


def test_the_data_folder_is_private_and_metrics_are_off_the_public_port(embedded):
    folder = embedded.deployment.data_dir
    assert [path for path in (folder, *folder.rglob("*")) if stat.S_IMODE(path.stat().st_mode) & 0o077] == []
    refused(embedded.nobody.get("/metrics"), 404)


@pytest.mark.slow
def test_audio_goes_after_the_retention_time_and_the_report_stays(tmp_path):
    with Embedded(tmp_path, audio_retention_days=1e-9, chore_interval_s=0.1) as deployment:
        clinician = Clinic(deployment).new_user()
        assessment = clinician.settled(clinician.pair(clinician.enrol()).upload(egg=sounds.stereo()))
        eventually(lambda: not deployment.object_keys())
        assert clinician.settled(assessment["id"])["report"] == assessment["report"]
        for recording in assessment["recordings"]:
            refused(clinician.get(f"/v1/recordings/{recording['id']}/original"), 410, "audio_expired")
