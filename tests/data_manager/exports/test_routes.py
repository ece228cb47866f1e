"""Getting data out, through the public API."""

import csv
import hashlib
import io
import json
import zipfile
from datetime import UTC, datetime, timedelta
from uuid import uuid4

import pypdfium2
import pytest
import sqlalchemy as sa
from fhirclient.models.bundle import Bundle

from tests.support import sounds
from tests.support.clinic import ok, refused
from voxscreen.clinic import tables
from voxscreen.runtime.storage.columns import metadata
from voxscreen.training.dataset import extract_dataset
from voxscreen.training.manifests.reading import read_manifests

CSV, TRAINING = "/v1/exports/assessments.csv", "/v1/exports/training.zip"


def assess(clinician, patient, *, days_ago=0, verdict=None, **files):
    moment = datetime.now(UTC) - timedelta(days=days_ago)
    sent = clinician.upload(f"/v1/patients/{patient}/recordings", recorded_at=moment, **files)
    assessment = clinician.settled(sent)
    if verdict:
        ok(clinician.review(assessment, verdict), 201)
    return assessment


def download(clinician, path, media_type, **params):
    reply = clinician.get(path, params=params)
    assert reply.status_code == 200, reply.text
    assert reply.headers["content-type"] == media_type
    assert reply.headers["cache-control"] == "no-store"
    return reply.content


def rows_of(clinician, **filters):
    content = download(clinician, CSV, "text/csv; charset=utf-8", **filters)
    assert content.startswith(b"\xef\xbb\xbf")
    return list(csv.DictReader(io.StringIO(content.decode("utf-8-sig"), newline="")))


def archive_of(clinician, path):
    archive = zipfile.ZipFile(io.BytesIO(download(clinician, path, "application/zip")))
    assert archive.testzip() is None
    assert len(set(archive.namelist())) == len(archive.namelist())
    return archive


def printed(clinician, assessment):
    pdf = download(clinician, f"/v1/assessments/{assessment['id']}/report.pdf", "application/pdf")
    (page,) = pypdfium2.PdfDocument(pdf)
    return " ".join(page.get_textpage().get_text_range().split())


def set_object_keys(clinic, assessment, key):
    with clinic.deployment.engine().begin() as connection:
        theirs = sa.update(tables.recordings).filter_by(assessment_id=assessment["id"])
        connection.execute(theirs, {"object_key": key})


def test_the_report_and_the_bundle_follow_the_review(clinician):
    patient = clinician.enrol("Nguyễn Ánh 王小明")
    assessment = assess(clinician, patient, voice=sounds.stereo(hoarse=True), answers={"neck_lump": True})
    report = assessment["report"]
    model = ok(clinician.get(f"/v1/models/{report['model_version']}"))

    def resources():
        content = download(clinician, f"/v1/assessments/{assessment['id']}/fhir", "application/fhir+json")
        return [entry.resource for entry in Bundle(json.loads(content), strict=True).entry]

    words = printed(clinician, assessment)
    for expected in ("Nguyễn Ánh 王小明", report["outcome"].capitalize(), "Not yet reviewed", "neck Yes"):
        assert expected in words
    assert model["error_rates"] in words
    diagnostic_report, subject, *others = resources()
    assert (diagnostic_report.status, subject.name[0].text) == ("preliminary", "Nguyễn Ánh 王小明")
    (cpps,) = (each for each in others[1:] if each.code.coding[0].code == "voice.cpps_db")
    assert cpps.valueQuantity.value == pytest.approx(report["voice_measures"]["cpps_db"], abs=1e-4)
    assert cpps.referenceRange[0].low.value < cpps.referenceRange[0].high.value

    ok(clinician.review(assessment, "healthy", message="Rest well. " * 909), 201)
    words = printed(clinician, assessment)
    assert "verdict: healthy" in words
    assert "Shortened to fit" in words
    assert resources()[0].status == "final"
    ok(clinician.review(assessment, "pathological"), 201)
    assert resources()[0].status == "corrected"


def test_the_report_of_a_retake_gives_its_cause(clinician, patient):
    assessment = assess(clinician, patient, voice=sounds.silence())
    words = printed(clinician, assessment)
    assert "Retake" in words
    assert assessment["report"]["problems"][0]["message"] in words


def test_only_the_care_team_gets_an_export_and_each_one_is_audited(clinic):
    clinician, stranger = clinic.new_user(), clinic.new_user()
    patient = clinician.enrol()
    phone = clinician.pair(patient)
    assessment = assess(clinician, patient, voice=sounds.voice(), verdict="healthy")["id"]
    named = {
        "export_pdf": f"/v1/assessments/{assessment}/report.pdf",
        "export_fhir": f"/v1/assessments/{assessment}/fhir",
        "export_patient": f"/v1/patients/{patient}/export.zip",
        "export_progress": f"/v1/patients/{patient}/progress.pdf",
    }
    paths = named | {"export_csv": CSV, "export_training": TRAINING}
    for path in paths.values():
        refused(clinic.nobody.get(path), 401)
        refused(clinic.admin.get(path), 403)
        refused(phone.get(path), 403)
        assert clinician.get(path).is_success
    for path in named.values():
        refused(stranger.get(path), 404)
    assert rows_of(stranger) == rows_of(stranger, patient_id=patient) == []
    assert archive_of(stranger, TRAINING).namelist() == ["manifest.csv"]

    trail = clinician.items(f"/v1/patients/{patient}/audit")
    exported = [
        (entry["action"], entry["actor_id"]) for entry in trail if entry["action"].startswith("export")
    ]
    assert sorted(exported) == sorted((action, clinician.id) for action in paths)
    described = ok(clinic.nobody.get("/openapi.json"))["paths"]
    assert sum(item.get("get", {}).get("tags") == ["exports"] for item in described.values()) == len(paths)


def test_the_csv_is_safe_filtered_and_agrees_with_the_api(clinic):
    clinician = clinic.new_user(name="@Doctor")
    formula, other = clinician.enrol('=HYPERLINK("x"), Zoë'), clinician.enrol("王小明", "2020-01-01")
    first = assess(clinician, formula, days_ago=2, voice=sounds.stereo(), answers={"vocal_effort": 0})
    second = assess(clinician, formula, voice=sounds.silence())
    third = assess(clinician, other, voice=sounds.voice())
    ok(clinician.review(first, "healthy"), 201)
    ok(clinician.review(first, "pathological", message="One\n=2", therapy="-hum"), 201)

    rows = {row["assessment_id"]: row for row in rows_of(clinician)}
    assert rows.keys() == {first["id"], second["id"], third["id"]}
    row, report = rows[first["id"]], first["report"]
    texts = [row[name] for name in ("patient_name", "reviewed_by", "message", "therapy")]
    assert texts == ['\'=HYPERLINK("x"), Zoë', "'@Doctor", "One\n'=2", "'-hum"]
    assert (row["verdict"], row["outcome"], row["vocal_effort"]) == ("pathological", report["outcome"], "0")
    numbers = (
        report["voice_measures"]["spectral_tilt_db_per_octave"],
        report["egg_measures"]["contact_quotient"],
    )
    cells = row["voice_spectral_tilt_db_per_octave"], row["egg_contact_quotient"], row["probability"]
    assert list(map(float, cells)) == pytest.approx([*numbers, report["probability"]], abs=1e-4)
    retake = rows[second["id"]]
    assert (retake["probability"], retake["problems"], retake["verdict"]) == ("", "voice:silence", "")
    assert rows[third["id"]]["patient_name"] == "王小明"

    for filters in ({"q": "zoe"}, {"reviewed": False}, {"outcome": "retake"}, {"patient_id": other}):
        listed = {item["id"] for item in clinician.items("/v1/assessments", **filters)}
        assert 0 < len(listed) < 3
        assert {row["assessment_id"] for row in rows_of(clinician, **filters)} == listed
    refused(clinician.get(CSV, params={"outcome": "fine"}), 422)


def test_the_training_set_is_what_train_reads(clinic, tmp_path):
    clinician = clinic.new_user()
    patient = clinician.enrol("Secret Name", "1971-02-03")
    ageless = clinician.enrol("Secret Name", "1900-01-01", "unknown")
    days = iter(range(1, 99))

    def reviewed(verdict, of=patient, **files):
        return assess(clinician, of, days_ago=next(days), verdict=verdict, **files)

    overruled = reviewed("pathological", voice=sounds.voice(hoarse=True))
    stereo = reviewed("pathological", ageless, voice=sounds.stereo())
    half_usable = reviewed("healthy", voice=sounds.voice(seed=1), egg=sounds.silence())
    reviewed(None, voice=sounds.voice(seed=2))
    reviewed("retake", voice=sounds.voice(seed=3))
    reviewed("pathological", voice=sounds.silence())
    set_object_keys(clinic, reviewed("healthy", voice=sounds.voice(seed=4)), None)
    lost = reviewed("healthy", voice=sounds.voice(seed=5))
    set_object_keys(clinic, lost, f"recordings/00/{uuid4()}")
    disputed = [reviewed(verdict, voice=sounds.voice(seed=6)) for verdict in ("healthy", "pathological")]
    # Last, since the earlier visits have shown it to be a worsening, which needs another review.
    ok(clinician.review(overruled, "healthy"), 201)

    archive = archive_of(clinician, TRAINING)
    archive.extractall(tmp_path)
    entries = {entry.recording: entry for entry in read_manifests([tmp_path])}
    assert {name: (entry.speaker, entry.label, entry.sex, entry.age) for name, entry in entries.items()} == {
        overruled["id"]: (patient, "healthy", "female", overruled["age_years"]),
        stereo["id"]: (ageless, "pathological", None, None),
        half_usable["id"]: (patient, "healthy", "female", half_usable["age_years"]),
    }
    assert entries[overruled["id"]].voice.read_bytes() == sounds.voice(hoarse=True)
    assert entries[half_usable["id"]].egg is None
    (example,) = extract_dataset([entries[stereo["id"]]], augment=False)
    assert example.has("voice")
    assert example.has("egg")
    left_out = csv.DictReader(io.StringIO(archive.read("left-out.csv").decode()))
    assert {row["recording"] for row in left_out} == {each["id"] for each in (lost, *disputed)}
    manifest = archive.read("manifest.csv")
    assert b"Secret" not in manifest
    assert b"1971-02-03" not in manifest


def test_a_patients_export_holds_everything_but_secrets(clinic, clinician):
    patient, neighbour = clinician.enrol("Zoë Export"), clinician.enrol("Somebody Else")
    assess(clinician, neighbour, voice=sounds.voice())
    phone, machine = clinician.pair(patient), clinician.pair(patient, "egg")
    clinician.offer_pairing(patient)
    clinician.settled(phone.upload(voice=sounds.voice(), answers={"neck_lump": True}))
    fused = clinician.settled(machine.upload(egg=sounds.egg()))
    for verdict in ("pathological", "healthy"):
        ok(clinician.review(fused, verdict, message=f"It is {verdict}."), 201)
    expired = assess(clinician, patient, days_ago=3, voice=sounds.stereo())
    set_object_keys(clinic, expired, None)

    archive = archive_of(clinician, f"/v1/patients/{patient}/export.zip")
    files = {name: archive.read(name) for name in archive.namelist()}
    details = json.loads(files["patient.json"])
    assert (details["name"], details["care_team"][0]["id"]) == ("Zoë Export", clinician.id)
    assert [bool(device["consented_at"]) for device in json.loads(files["devices.json"])] == [
        True,
        True,
        False,
    ]
    old, new = (json.loads(files[name]) for name in sorted(files) if name.startswith("assessments/"))
    assert [(each["audio"], each["file"]) for each in old["recordings"]] == [("expired", None)] * 2
    assert [each["report"] for each in new["revisions"]] == [each["report"] for each in fused["revisions"]]
    assert [each["message"] for each in new["reviews"]] == ["It is pathological.", "It is healthy."]
    assert [each["answers"] for each in new["uploads"]] == [{"neck_lump": True}, None]
    assert "warning_sign" in {each["kind"] for each in new["notifications"]}
    assert [files[each["file"]] for each in new["recordings"]] == [sounds.voice(), sounds.egg()]
    assert new["recordings"][0]["sha256"] == hashlib.sha256(sounds.voice()).hexdigest()
    assert json.loads(files["models.json"])[0]["version"] == fused["report"]["model_version"]
    actions = {entry["action"] for entry in json.loads(files["audit.json"])}
    assert {"enrol_patient", "upload", "review", "export_patient"} <= actions

    with clinic.deployment.engine().connect() as connection:
        digests = sa.select(*tables.devices.c["secret_digest", "pairing_digest"]).filter_by(
            patient_id=patient
        )
        secrets = [digest for row in connection.execute(digests) for digest in row if digest]
    assert len(secrets) >= 3
    everything = b"".join(files.values())
    for private in (*secrets, phone.secret, "$argon2", neighbour, "Somebody Else"):
        assert private.encode() not in everything


def test_no_table_about_a_patient_is_forgotten_by_their_export():
    exported = {"care_teams", "devices", "assessments", "uploads", "recordings", "revisions", "reviews"}
    exported |= {"messages", "events", "inbox", "audit"}
    exported |= {"schedules"}
    exported |= {"identifiers", "former_ids", "findings", "corrections", "milestones"}
    indexes_and_work_in_hand = {"awaited", "changes", "name_words", "worklist", "deliveries", "loose_objects"}
    owners = {"patient_id", "assessment_id", "event_id", "review_id", "upload_id"}
    about_patients = {name for name, table in metadata.tables.items() if owners & set(table.c.keys())}
    assert about_patients == exported | indexes_and_work_in_hand
