"""A client that openapi-python-client makes from the document drives the main path, with no other help."""

import importlib
import io
import json
from datetime import UTC, date, datetime
from types import SimpleNamespace

import jsonschema_rs
import pytest

from tests.support import sounds
from tests.support.clinic import PASSWORD, Clinic, ok
from tests.support.in_process import InProcess
from tests.support.receivers import webhook_receiver
from tests.support.release import UV, run
from tests.support.service_clients import add_client

# It runs in an environment of its own, since it pins older libraries than the product has.
GENERATOR = "openapi-python-client==0.29.1"
# It takes only this one type for a file.
FILES = dict.fromkeys(("application/pdf", "application/zip", "audio/wav", "*/*"), "application/octet-stream")
CONFIG = {"content_type_overrides": FILES, "literal_enums": True, "post_hooks": []}
pytestmark = pytest.mark.slow


@pytest.fixture
def clinic(tmp_path):
    with InProcess(tmp_path, webhook_allowed_hosts=["127.0.0.1"]) as deployment:
        yield Clinic(deployment)


@pytest.fixture
def generated(clinic, tmp_path, monkeypatch):
    document = ok(clinic.nobody.get("/openapi.json"))
    (tmp_path / "openapi.json").write_text(json.dumps(document))
    (tmp_path / "config.json").write_text(json.dumps(CONFIG))
    # It warns of whatever it has to leave out.
    options = "--path=openapi.json --config=config.json --meta=none --output-path=generated --fail-on-warning"
    run(
        UV,
        "tool",
        "run",
        "--from",
        GENERATOR,
        "openapi-python-client",
        "generate",
        *options.split(),
        cwd=tmp_path,
    )
    monkeypatch.syspath_prepend(tmp_path)
    package, models, types = (
        importlib.import_module(f"generated{name}") for name in ("", ".models", ".types")
    )

    def call(token, operation, *path, **options):
        (module,) = tmp_path.glob(f"generated/api/*/{operation}.py")
        route = importlib.import_module(f"generated.api.{module.parent.name}.{operation}")
        place = {"base_url": clinic.url, "httpx_args": {"transport": clinic.deployment}}
        client = package.AuthenticatedClient(token=token, **place) if token else package.Client(**place)
        return route.sync_detailed(*path, client=client, **options).parsed

    return SimpleNamespace(document=document, call=call, models=models, File=types.File)


def test_a_generated_client_drives_the_main_path(clinic, generated):
    call, m = generated.call, generated.models

    def token(**grant):
        return call(None, "get_token", body=m.Grant(**grant)).access_token

    def token_of(client_id, client_secret, **_):
        return token(grant_type="client_credentials", client_id=client_id, client_secret=client_secret)

    admin, record = token(username=clinic.admin.email, password=PASSWORD), token_of(**add_client(clinic))
    user = m.NewUser(email="one@clinic.example", name="One", role="clinician", password=PASSWORD)
    call(admin, "add_user", body=user)
    clinician = token(username=user.email, password=PASSWORD)

    enrolment = m.NewPatient(
        name="Ada Example",
        birth_date=date(1960, 4, 1),
        sex="female",
        identifiers=[m.Identifier(system="MRN", value="42")],
        clinician_id=call(record, "list_clinicians").items[0].id,
    )
    patient = call(record, "enrol_patient", body=enrolment)
    offer = call(clinician, "add_device", patient.id, body=m.NewDevice(kind="phone", name="At home"))
    paired = call(None, "pair_device", body=m.Pairing(pairing_code=offer.pairing_code, consent=True))
    phone = token_of(paired.client_id, paired.client_secret)

    with webhook_receiver() as receiver:
        call(admin, "add_webhook", body=m.NewWebhook(url=receiver.url, events=["assessment.review"]))
        upload = m.UploadFromDeviceBody(
            voice=generated.File(io.BytesIO(sounds.voice()), "ah.wav"),
            recorded_at=datetime.now(UTC),
            date_uncertain=False,
            answers=m.Answers(neck_lump=True, vocal_effort=6),
            recorder=m.Recorder(microphone="Headset"),
        )
        key = call(phone, "upload_from_device", body=upload, idempotency_key="first").assessment_id
        assert call(phone, "get_progress", key, wait=30).status == "decided"
        assert [entry.id for entry in call(clinician, "list_assessments", worrying=True).items] == [key]
        seen = call(clinician, "get_assessment", key)
        assert (seen.answers.vocal_effort, seen.recordings[0].recorder.microphone) == (6, "Headset")
        assert 60 < seen.report.voice_measures.f0_hz < 600 and seen.recorded_at == upload.recorded_at

        review = m.NewReview(revision=0, verdict="pathological", message="Please book a visit.")
        refusal = call(clinician, "review_assessment", key, body=review)
        assert isinstance(refusal, m.ProblemDocument) and refusal.code == "stale_revision"
        review.revision = seen.revision
        call(clinician, "review_assessment", key, body=review)
    assert [message.message for message in call(phone, "list_messages").items] == [review.message]

    (hook,) = receiver.calls
    described = generated.document["webhooks"][hook.payload["type"]]["post"]
    body = described["requestBody"]["content"]["application/json"]["schema"]
    jsonschema_rs.validate(body | {"components": generated.document["components"]}, hook.payload)
    assert {header["name"] for header in described["parameters"]} <= set(hook.headers)
    assert m.EventData.from_dict(hook.payload["data"]).patient_id == patient.id

    last = call(record, "list_changes").items[-1]
    assert (last.type_, last.assessment_id) == ("assessment.review", key)
    assert [found.id for found in call(record, "list_patients", identifier="MRN|42").items] == [patient.id]
    assert call(record, "get_assessment", key).review.verdict == "pathological"
    assert call(record, "export_fhir", key)["entry"][0]["resource"]["status"] == "final"
    assert call(record, "export_report", key).payload.read(5) == b"%PDF-"
